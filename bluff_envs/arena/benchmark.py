"""`benchmark`: one score, from a suite that never changes."""

from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from bluff_envs.arena import suite
from bluff_envs.arena.behaviour import usage_of
from bluff_envs.arena.conditions import MAX_GAMES, Conditions, command_line, network_name, versions
from bluff_envs.arena.cost import announce_requests
from bluff_envs.arena.entrants import listed
from bluff_envs.arena.luck import Luck, Values, without_luck
from bluff_envs.arena.pairings import Pairing, open_arena
from bluff_envs.arena.parts import Outcomes
from bluff_envs.arena.resuming import should_resume
from bluff_envs.errors import BadInput, switch, truth, whole_number
from bluff_envs.files import PathLike, pinned
from bluff_envs.reports.benchmark import ALL, Benchmark
from bluff_envs.reports.intervals import over_tables
from bluff_envs.reports.outputs import check_outputs
from bluff_envs.reports.rows import Score, SuiteResult
from bluff_envs.reports.tables import grouped

GAMES_A_TABLE, GAMES_A_TABLE_IF_SLOW = 1000, 10


class Played(NamedTuple):
    """At one table. A game's points are its win over par."""

    result: SuiteResult
    points: Values
    luck: Values


def benchmark(
    agents: Any,
    *,
    game: Any = None,
    games: int | None = None,
    seed: int = 0,
    control_variate: bool | None = None,
    network: Any = None,
    json: PathLike | None = None,
    csv: PathLike | None = None,
    html: PathLike | None = None,
    replays: PathLike | None = None,
    resume: bool | None = None,
    progress: bool = False,
    concurrency: int = 1,
    jobs: int | None = None,
) -> Benchmark:
    """Score each agent in every game of the suite that it can play, or in those that `game` names.

    100 is winning one's share. Agents of one game each, in a list or a dict by game, get one score together.
    `games` is an agent's total: by default 1,000 a table, or 10 if it is slow, as a language model or search is.
    `control_variate` takes luck out of the score, by default for slow agents. The rest is as in `evaluate`.
    """
    named = [] if game is None else [suite.suite_game(each) for each in listed("game", game)]
    entries, typed = suite.load_entries(agents, [x for x in suite.GAMES if x in named or not named], network)
    seed = whole_number("seed", seed, 0, 2**53)
    games = None if games is None else whole_number("games", games, 1, MAX_GAMES)
    control = None if control_variate is None else switch("control_variate", control_variate)
    plans = [pairings_of(entry, games, seed, control) for entry in entries]
    entrants = [each for entry in entries for each in entry.agents.values()]
    check_outputs(entrants, json=json, csv=csv, html=html, replays=replays)
    json, csv, html = map(pinned, (json, csv, html))

    given = {"games": games, "seed": seed, "network": network and network_name(network)}
    flags: dict[str, Any] = {"game": [each.short_id for each in named]} | {key: [x] for key, x in given.items() if x}
    if control is not None:
        flags["control-variate" if control else "no-control-variate"] = True
    record: dict[str, Any] = {
        "suite_version": suite.VERSION,
        "versions": dict(versions()),
        "seed": seed,
        "command": command_line("benchmark", typed, flags),
        "agents": [x.record() | {"entry": e.name, "game": g.id} for e in entries for g, x in e.agents.items()],
        "notes": ["These are not the suite's own deals. To cite a score, leave out the seed."] if seed else [],
    }

    scores, results = [], []
    pairings = [each for plan in plans for each in plan]
    total = sum(each.conditions.total_games for each in pairings)
    resume = should_resume(resume, replays, entrants)
    if truth("progress", progress):
        announce_requests(entrants, pairings, resume)
    with open_arena(total, replays, progress, jobs, concurrency, resume=resume) as arena:
        outcomes = arena.play(pairings)
        for entry, plan in zip(entries, plans, strict=True):
            played = [played_at(entry.name, *next(outcomes)) for _ in plan]
            scores += scores_of(entry.name, played)
            results += [each.result for each in played]
    arena.add_notes(record)
    report = Benchmark(record, scores, results)
    report.save(json=json, csv=csv, html=html)
    return report


def pairings_of(entry: suite.Entry, games: int | None, seed: int, control: bool | None) -> list[Pairing]:
    """The first player is dealt too, so the agent plays each deal once, from seat 0. No two tables share deals."""
    slow, count = any(each.agent.is_slow for each in entry.agents.values()), len(entry.tables)
    total = games or count * (GAMES_A_TABLE_IF_SLOW if slow else GAMES_A_TABLE)
    if total < count:
        raise BadInput(f"{entry.name} plays at {count} tables, so games must be at least {count}. Or pick a --game.")
    made = []
    for place, number in enumerate(entry.tables):
        game, players, against = suite.TABLES[number]
        own = len(range(place, total, count)), seed * len(suite.TABLES) + number
        conditions = Conditions(game, [players], [game.variants[0]], {}, *own, every_seat=False)
        seated = entry.agents[game], [suite.opponent(against, game)]
        made.append(Pairing.of(conditions, *seated, players, game.variants[0], 0, slow if control is None else control))
    return made


def played_at(name: str, pairing: Pairing, outcomes: Outcomes) -> Played:
    game, (result, wins) = pairing.conditions.game, pairing.result(outcomes)
    luck = np.zeros(len(wins))
    if pairing.keeps_actions:
        critic = suite.opponent(suite.GAMES[game]["critic"], game).agent
        table = Luck(critic, pairing.entrants[1].agent, pairing.options, pairing.conditions.seed)
        luck = np.array([table.of(deal, outcomes.actions[deal]) for deal in range(len(wins))])
    fields: dict[str, Any] = dict(result) | {"agent": name, "game": game.short_id}
    return Played(SuiteResult(**fields), wins * result.players, luck * result.players)


def scores_of(name: str, played: list[Played]) -> list[Score]:
    """Over all its games, and then for each."""
    by_game: dict[str, list[tuple[Played, Values]]] = {}
    for game, own in grouped(played, lambda each: each.result.game).items():
        points = without_luck(np.concatenate([x.points for x in own]), np.concatenate([x.luck for x in own]))
        by_game[game] = list(zip(own, np.split(points, np.cumsum([len(x.points) for x in own])[:-1]), strict=True))
    scores = []
    for game, tables in ({ALL: [x for own in by_game.values() for x in own]} | by_game).items():
        results = [each.result for each, _ in tables]
        mean, low, high = over_tables([points for _, points in tables], max(each.players for each in results))
        plain = float(np.mean([each.points.mean() for each, _ in tables]))
        usage = usage_of([astuple(each.usage) if each.usage else [0] * 5 for each in results])
        games, replaced = (sum(each[key] for each in results) for key in ("games", "replaced"))
        scores.append(Score(name, game, games, 100 * mean, 100 * low, 100 * high, 100 * plain, replaced, usage))
    return scores
