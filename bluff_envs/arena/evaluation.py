"""`evaluate`: agents against tables of each opponent."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bluff_envs.agents.bots import ladder
from bluff_envs.arena.behaviour import Tally, check_metric
from bluff_envs.arena.conditions import MAX_GAMES, Conditions, check_conditions
from bluff_envs.arena.cost import announce_requests
from bluff_envs.arena.entrants import Entrant, lineup_name, listed, load_checkpoints, load_entrants
from bluff_envs.arena.giving_away import check_readable, games_to_read
from bluff_envs.arena.pairings import Pairing, open_arena
from bluff_envs.arena.resuming import should_resume
from bluff_envs.arena.seeds import seed_groups
from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput, switch, truth, whole_number
from bluff_envs.files import PathLike, pinned
from bluff_envs.loading import game_for
from bluff_envs.networks.checkpoint import steps_of
from bluff_envs.reports.intervals import over_seeds, paired
from bluff_envs.reports.outputs import check_outputs
from bluff_envs.reports.report import Evaluation
from bluff_envs.reports.rows import GIVES_AWAY, WIN_RATE, Difference, PooledBehaviour, Result, SeedMean


def evaluate(
    agents: Any,
    *,
    game: str | Game | None = None,
    against: Any = None,
    players: int | Sequence[int] | None = None,
    variant: str | Sequence[str] | None = None,
    games: int = 2000,
    seed: int | None = 0,
    options: Mapping[str, Any] | None = None,
    network: Any = None,
    json: PathLike | None = None,
    csv: PathLike | None = None,
    html: PathLike | None = None,
    replays: PathLike | None = None,
    progress: bool = False,
    lineup: Any = None,
    checkpoints: bool = False,
    deterministic: bool = False,
    plot: PathLike | None = None,
    concurrency: int = 1,
    jobs: int | None = None,
    read_games: int | None = None,
    match: int = 1,
    claims: PathLike | None = None,
    metric: str = WIN_RATE,
    talk: bool = False,
    resume: bool | None = None,
) -> Evaluation:
    """Play each agent in one seat against copies of each opponent, on the same deals from every seat.

    `agents` and `against` are anything that `load_agent` takes, or lists of such. By default the opponents are the
    game's bots, at every table size and in every variant. `games` is for each result, rounded up to whole deals.
    `lineup` fills one table with different opponents, clockwise from the agent. With `checkpoints`, a run folder stands
    for all of its checkpoints, and `plot` draws their curve. `deterministic` is for the agents, not their opponents.
    With a slow `choose` agent, `concurrency` plays that many games at once, and gives the same results.
    So does any number of `jobs`, the processes that play. By default a long evaluation uses every core.
    What an agent gives away is measured in `read_games` games of each result, by default a small share of them.
    With `match`, the same agents play so many games in a row. `claims` is a CSV file for a row about each claim.
    `metric` is what the curves of `checkpoints` show, such as "bluff_rate". `talk` allows table talk.
    With `resume`, the games that `replays` holds already are not played again. That is the default for `llm:MODEL`.
    """
    given = listed("agents", agents)
    rivals = [] if against is None else listed("against", against)
    mixed = [] if lineup is None else listed("lineup", lineup)
    described = game_for(game, [*given, *rivals, *mixed])
    if mixed and players is None and "num_players" not in (options if isinstance(options, Mapping) else {}):
        players = len(mixed) + 1 if len(mixed) + 1 in described.players else None
    conditions = check_conditions(
        described, players, variant, options, games, seed, everywhere=True, match=match, talk=talk
    )
    if mixed and conditions.players != [len(mixed) + 1]:
        raise BadInput(
            f"A lineup of {len(mixed)} makes a table of {len(mixed) + 1}, not of "
            f"{' to '.join(map(str, sorted({min(conditions.players), max(conditions.players)})))}. "
            "Name one opponent for each seat but the agent's."
        )
    if (metric := check_metric(described, metric)) != WIN_RATE and not checkpoints:
        raise BadInput("metric picks the curve of a run's checkpoints. Add --checkpoints, or leave it out.")
    read = games_to_read(conditions.games, metric == GIVES_AWAY)
    read = read if read_games is None else whole_number("read_games", read_games, 0, MAX_GAMES)
    deterministic = switch("deterministic", deterministic)
    load = load_checkpoints if switch("checkpoints", checkpoints) else load_entrants
    entrants = load(given, described, network, deterministic)
    if checkpoints and not any(each.run for each in entrants):
        raise BadInput("checkpoints needs a run folder among the agents. Give one, or leave checkpoints out.")
    if metric == GIVES_AWAY:
        check_readable([each.agent for each in entrants if each.run])
    opponents = load_entrants(rivals or ([] if mixed else ladder(described)), described, network)
    seated = load_entrants(mixed, described, network)
    paths = {"json": json, "csv": csv, "html": html, "plot": plot, "replays": replays, "claims": claims}
    check_outputs(everyone := [*entrants, *opponents, *seated], **paths)  # type: ignore[arg-type]
    if plot is not None and not checkpoints:
        raise BadInput("plot draws the curve of a run's checkpoints. Add --checkpoints, or use --html for other plots.")
    json, csv, html, plot = map(pinned, (json, csv, html, plot))
    record = conditions.record("evaluate", entrants, opponents, network, lineup=seated, deterministic=deterministic)
    if read_games and record["command"]:
        record["command"] += f" --read-games {read}"
    if checkpoints:
        record["curves"] = _curves(entrants)
        record |= {} if metric == WIN_RATE else {"metric": metric}
    if notes := unlike_training(entrants, conditions):
        record["notes"] = notes
    lineups = [[each] for each in opponents] + ([seated] if seated else [])
    groups = seed_groups(entrants)
    latest = {each.run or each.name: each.name for each in entrants}.values()

    results: dict[str, list[Result]] = {each.name: [] for each in entrants}
    tallies = {each.name: Tally(described, 1, conditions.deals(min(conditions.players))) for each in entrants}
    differences, over_runs = [], []
    total = len(entrants) * len(lineups) * conditions.total_games
    cells = list(itertools.product(conditions.tables, lineups))

    def pairings() -> Iterator[Pairing]:
        return (Pairing.of(conditions, each, others, *at, read) for at, others in cells for each in entrants)

    resume = should_resume(resume, replays, everyone)
    if truth("progress", progress):
        announce_requests(everyone, pairings(), resume)
    with open_arena(total, replays, progress, jobs, concurrency, claims, resume) as arena:
        played = arena.play(pairings())
        for (size, kind), others in cells:
            cell, scores = (lineup_name(others), size, kind), {}
            for entrant in entrants:
                pairing, outcomes = next(played)
                result, scores[entrant.name] = pairing.result(outcomes)
                tallies[entrant.name].merge(outcomes.tally.of_first_agent())
                results[entrant.name].append(result)
            for baseline, name in itertools.combinations(latest, 2):
                differences.append(Difference(name, baseline, *cell, *paired(scores[name], scores[baseline])))
            for group in groups:
                names = [each.name for each in group.values()]
                mean = over_seeds([scores[name] for name in names])
                over_runs.append(SeedMean(names, list(group), *cell, *mean, 1 / size))
    arena.add_notes(record)

    pooled = [PooledBehaviour(name, tally.behaviour(0)) for name, tally in tallies.items()]
    report = Evaluation(record, list(itertools.chain(*results.values())), differences, over_runs, pooled)
    report.save(json=json, csv=csv, html=html)
    if plot is not None:
        report.plot(plot)
    return report


def unlike_training(entrants: Sequence[Entrant], conditions: Conditions) -> list[str]:
    """A note for each run that trained under options, or with beliefs, that these games do not have."""
    played, notes = conditions.game.option_values(conditions.options), []
    for each in entrants:
        config = each.agent.training_config
        if config.get("beliefs") == "opponent" and not getattr(each.agent, "others", None):
            notes.append(
                f"{each.run or each.name} learned to read an opponent that its file does not hold, so here it takes "
                "the others to play like itself. In Python, load that agent and set `others` to it"
            )
        trained = config.get("options")
        for key, value in trained.items() if isinstance(trained, dict) else ():
            if played.get(key, value) != value:
                setting = f"{key}={str(value).lower()}"
                notes.append(f"{each.run or each.name} trained with {setting}. To play so, add --option {setting}")
    return list(dict.fromkeys(notes))


def _curves(entrants: Sequence[Entrant]) -> dict[str, dict[str, int]]:
    """For each run, the steps of each of its checkpoints, by name."""
    curves: dict[str, dict[str, int]] = {}
    for each in entrants:
        if each.run is not None and each.file is not None:
            curves.setdefault(each.run, {})[each.name] = steps_of(each.file)
    return curves
