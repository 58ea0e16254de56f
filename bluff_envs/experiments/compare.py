"""`compare`: which setting trains the better agent, over seeds."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from bluff_envs.agents.bots import ladder
from bluff_envs.agents.own_games import load_game
from bluff_envs.arena.behaviour import check_metric
from bluff_envs.arena.conditions import Conditions, check_conditions, network_name
from bluff_envs.arena.entrants import Entrant, checkpoints_of, listed, load_entrants
from bluff_envs.arena.giving_away import games_to_read
from bluff_envs.arena.pairings import Arena, Pairing, open_arena
from bluff_envs.arena.parts import Scores
from bluff_envs.engine.game import Game, get_game
from bluff_envs.errors import BadInput, brief, switch, unknown
from bluff_envs.experiments.comparison import Comparison, CurvePoint, Group, GroupDifference, verdict
from bluff_envs.experiments.groups import Setting, find_runs, group_runs
from bluff_envs.files import PathLike, pinned
from bluff_envs.networks.checkpoint import last_name, read_header
from bluff_envs.reports.intervals import between_recipes, over_seeds
from bluff_envs.reports.outputs import check_outputs
from bluff_envs.reports.rows import GIVES_AWAY, WIN_RATE

AXES = ("steps", "minutes")
MOST_POINTS = 20


class _Checkpoint(NamedTuple):
    file: Path
    steps: int
    minutes: float


def compare(
    runs: Any,
    *,
    game: str | Game | None = None,
    against: Any = None,
    players: int | Sequence[int] | None = None,
    variant: str | Sequence[str] | None = None,
    games: int = 2000,
    seed: int | None = 0,
    options: Mapping[str, Any] | None = None,
    network: Any = None,
    deterministic: bool = False,
    curves: bool = False,
    x: str = "steps",
    plot: PathLike | None = None,
    json: PathLike | None = None,
    csv: PathLike | None = None,
    html: PathLike | None = None,
    progress: bool = False,
    jobs: int | None = None,
    metric: str = WIN_RATE,
    match: int | None = None,
) -> Comparison:
    """Group the runs in some folders by their settings, and measure each group with intervals over its seeds.

    `runs` are run folders, or folders that hold them, such as sweeps. With `curves`, a `plot` or `html`, the runs'
    checkpoints are measured too, and drawn over `x`: "steps" or "minutes".
    `metric` is what is measured: the win rate, or a rate of behaviour such as "bluff_rate".
    `network` may list several classes. The other keywords mean what they do in `evaluate`.
    """
    if not isinstance(x, str) or x not in AXES:
        raise unknown("x", x, AXES)
    if not isinstance(options, Mapping | None):
        raise BadInput(f"options must be a dict of the game's options, not {brief(options)}.")
    curves = switch("curves", curves) or plot is not None or html is not None
    deterministic = switch("deterministic", deterministic)
    found, notes = find_runs(given := listed("runs", runs), None if game is None else load_game(game))
    settings, repeats = group_runs(found)
    described = get_game(settings[0].config.game)
    metric = check_metric(described, metric)
    own = _conditions(settings, described, players, variant, dict(options or {}), games, seed, match)
    if len({repr(each.options) for each in own}) > 1:
        notes.append("Each setting plays under the options that it trained with. --option sets one for all.")
    if players is None and not all(own[0].players[0] in each.config.players for each in settings):
        notes.append(f"Not every setting trained at {own[0].players[0]} players. --players picks the table sizes.")
    networks = [] if network is None else listed("network", network)
    rivals = ladder(described) if against is None else listed("against", against)
    opponents = load_entrants(rivals, described, networks[0] if networks else None)
    agents = [
        load_entrants([run.path], described, _network_of(each, networks))[0] for each in settings for run in each.runs
    ]
    if curves:
        notes += [note for each in settings if (note := _shortest_curve(each))]
    check_outputs([*agents, *opponents], json=json, csv=csv, html=html, plot=plot)
    json, csv, html, plot = map(pinned, (json, csv, html, plot))

    shared = {key: value for key, value in own[0].options.items() if all(c.options.get(key) == value for c in own)}
    conditions = dataclasses.replace(own[0], options=shared)
    record = conditions.record("compare", agents, opponents, None, deterministic=deterministic)
    record["network"] = " ".join(map(network_name, networks)) or None
    flags = {"against": [each.source for each in opponents], "deterministic": deterministic or [], "x": [x]}
    flags["metric"] = [metric] * (metric != WIN_RATE)
    flags["network"] = list(map(network_name, networks))
    asked = dataclasses.replace(conditions, options=shared | _others(options))
    record |= {
        "command": asked.command("compare", [str(Path(each)) for each in given], flags, None),
        "settings": [
            {"label": each.label, "values": each.values, "options": played.options}
            | {"runs": [str(run.path) for run in each.runs]}
            for each, played in zip(settings, own, strict=True)
        ],
        "notes": notes + repeats,
        "x": x,
        "metric": metric,
    }
    del agents  # a thousand networks need not stay in memory

    places = [_places(each, curves) for each in settings]
    a_file = len(opponents) * conditions.total_games
    total = a_file * sum(len(saved) for each in places for saved in each)
    groups, points = [], []
    finals: dict[tuple[str, int, str], dict[str, list[Scores]]] = {}
    with open_arena(total, None, progress, jobs) as arena:
        for setting, played, own_places in zip(settings, own, places, strict=True):
            own_network = _network_of(setting, networks)
            for saved in own_places:
                scores = _play(arena, played, saved, opponents, own_network, deterministic, metric)
                place = fmean(each.steps for each in saved), fmean(each.minutes for each in saved)
                for cell, rows in scores.items() if curves else ():
                    points.append(CurvePoint(setting.label, *cell, len(rows), *place, *over_seeds(rows)))
            for cell, rows in scores.items():
                finals.setdefault(cell, {})[setting.label] = rows
                seeds, rates = [run.config.seed for run in setting.runs], [float(row.mean()) for row in rows]
                size = cell[1]
                count, par = played.deals(size) * size * played.match, 1 / size if metric == WIN_RATE else None
                groups.append(Group(setting.label, *cell, seeds, rates, count, *over_seeds(rows), par, metric))

    if not groups:
        raise BadInput(
            f"These runs have no {metric}: they give nothing to count, or {described.name} does not mark it."
        )
    if len(groups) < len(settings) * len(opponents) * len(conditions.tables):
        record["notes"].append(f"A setting is left out where one of its runs has no {metric}.")
    report = Comparison(record, groups, _differences(finals), points)
    report.save(json=json, csv=csv, html=html)
    if plot is not None:
        report.plot(plot)
    return report


def _network_of(setting: Setting, networks: Sequence[Any]) -> Any:
    """Of the given classes, the one that this setting trained with. If there is none, loading says so."""
    wanted = last_name(setting.config.network or "")
    named = [each for each in networks if last_name(network_name(each)) == wanted]
    exact = [each for each in named if network_name(each) == setting.config.network]
    return (exact or named or networks or [None])[0]


def _shortest_curve(setting: Setting) -> str:
    counts = {run.path: len(checkpoints_of(run.path)) for run in setting.runs}
    shortest = min(counts, key=counts.__getitem__)
    if counts[shortest] > 1 and 2 * counts[shortest] > max(counts.values()):
        return ""
    return f"The curve of {setting.label} is short, since {shortest} has few checkpoints or none."


def _others(options: Mapping[str, Any] | None) -> dict[str, Any]:
    return {key: value for key, value in (options or {}).items() if key not in ("num_players", "variant")}


def _conditions(
    settings: Sequence[Setting],
    game: Game,
    players: Any,
    variant: Any,
    options: dict[str, Any],
    games: Any,
    seed: Any,
    match: Any,
) -> list[Conditions]:
    """For each setting. By default: a table that all trained at, its own options, and the longest of their matches."""
    match = max(each.config.match for each in settings) if match is None else match
    if players is None and "num_players" not in options:
        common = [n for n in (game.default_players, *game.players) if all(n in x.config.players for x in settings)]
        players = common[0] if common else None
    if variant is None and "variant" not in options:
        variant = [each for each in game.variants if all(each in x.config.variant for x in settings)] or None
    return [
        check_conditions(
            game, players, variant, each.config.options | options, games, seed, everywhere=False, match=match
        )
        for each in settings
    ]


def _places(setting: Setting, curves: bool) -> list[list[_Checkpoint]]:
    """For each point of the setting's curve, each run's checkpoint at that place. The last are the final agents."""
    runs = [[_checkpoint(file) for file in checkpoints_of(run.path)[0 if curves else -1 :]] for run in setting.runs]
    lead = min(runs, key=len)
    places = []
    for mark in lead[::-1][:: -(-len(lead) // MOST_POINTS)][::-1]:
        share = mark.steps / max(lead[-1].steps, 1)
        places.append([min(run, key=lambda each: abs(each.steps - share * run[-1].steps)) for run in runs])
    return places


def _checkpoint(file: Path) -> _Checkpoint:
    training = read_header(file).training
    steps, minutes = training.get("steps"), training.get("minutes")
    if not (isinstance(steps, int) and isinstance(minutes, int | float)):
        raise BadInput(f"The checkpoint {file} does not say how long it trained. Move it out of the run folder.")
    return _Checkpoint(file, steps, minutes)


def _play(
    arena: Arena,
    conditions: Conditions,
    saved: Sequence[_Checkpoint],
    opponents: Sequence[Entrant],
    network: Any,
    deterministic: bool,
    metric: str,
) -> dict[tuple[str, int, str], list[Scores]]:
    """By opponent and table, each run's score in each deal. A cell is left out if a run has none there."""
    scores: dict[tuple[str, int, str], list[Any]] = {}
    agents = (load_entrants([each.file], conditions.game, network, deterministic)[0] for each in saved)
    cells = list(itertools.product(conditions.tables, opponents))
    read = games_to_read(conditions.games, asked_for=True) * (metric == GIVES_AWAY)
    for pairing, played in arena.play(
        Pairing.of(conditions, x, [rival], *at, read) for x in agents for at, rival in cells
    ):
        own = pairing.result(played)[1] if metric == WIN_RATE else played.tally.scores(0, metric, slice(read or None))
        scores.setdefault((pairing.entrants[1].name, pairing.lineups.shape[1], pairing.variant), []).append(own)
    return {cell: rows for cell, rows in scores.items() if all(row is not None for row in rows)}


def _differences(finals: Mapping[tuple[str, int, str], Mapping[str, list[Scores]]]) -> list[GroupDifference]:
    found = []
    for cell, scores in finals.items():
        for baseline, label in itertools.combinations(scores, 2):
            apart = between_recipes(scores[label], scores[baseline])
            seeds = min(len(scores[label]), len(scores[baseline]))
            found.append(GroupDifference(label, baseline, *cell, *apart, verdict(apart.low, apart.high, seeds)))
    return found
