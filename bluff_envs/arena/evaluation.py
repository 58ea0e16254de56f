"""`evaluate`: agents against tables of each opponent."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from bluff_envs.agents.bots import ladder
from bluff_envs.agents.loading import game_of
from bluff_envs.arena.conditions import check_conditions
from bluff_envs.arena.entrants import listed, load_entrants, seed_groups
from bluff_envs.arena.intervals import over_seeds, paired
from bluff_envs.arena.reports import Evaluation
from bluff_envs.arena.rows import Difference, Result, SeedMean
from bluff_envs.arena.running import check_outputs, open_arena
from bluff_envs.engine.game import Game, get_game
from bluff_envs.files import PathLike, pinned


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
) -> Evaluation:
    """Play each agent in one seat against copies of each opponent, on the same deals from every seat.

    `agents` and `against` are anything that `load_agent` takes, or lists of such. By default the opponents are the
    game's bots, at every table size and in every variant. `games` is for each result, rounded up to whole deals.
    """
    given = listed("agents", agents)
    rivals = [] if against is None else listed("against", against)
    described = game_of([*given, *rivals]) if game is None else get_game(game)
    conditions = check_conditions(described, players, variant, options, games, seed, everywhere=True)
    entrants = load_entrants(given, described, network)
    opponents = load_entrants(rivals or ladder(described), described, network)
    check_outputs([*entrants, *opponents], json=json, csv=csv, html=html, replays=replays)
    json, csv, html = map(pinned, (json, csv, html))
    record = conditions.record("evaluate", entrants, opponents, network)
    groups = seed_groups(entrants)

    results: dict[str, list[Result]] = {each.name: [] for each in entrants}
    differences, over_runs = [], []
    total = len(entrants) * len(opponents) * sum(conditions.deals(size) * size for size, _ in conditions.tables)
    with open_arena(conditions, total, replays, progress) as arena:
        for (size, kind), opponent in itertools.product(conditions.tables, opponents):
            cell, scores = (opponent.name, size, kind), {}
            for entrant in entrants:
                result, scores[entrant.name] = arena.match(entrant, opponent, size, kind)
                results[entrant.name].append(result)
            for baseline, name in itertools.combinations(scores, 2):
                differences.append(Difference(name, baseline, *cell, *paired(scores[name], scores[baseline])))
            for group in groups:
                names = [each.name for each in group.values()]
                mean = over_seeds([scores[name] for name in names])
                over_runs.append(SeedMean(names, list(group), *cell, *mean, 1 / size))

    report = Evaluation(record, list(itertools.chain(*results.values())), differences, over_runs)
    report.save(json=json, csv=csv, html=html)
    return report
