"""Is the benchmark's control variate unbiased, do its intervals cover, and how many games does it save?

    python benchmarks/control_variate.py expert --games 2400

The agent plays that many games. Their mean luck must be zero. Small benchmarks are then drawn from them with
replacement. The truth for those is the score of all the games by wins alone, so each table's luck is centred first.
"""

import argparse

import numpy as np

from bluff_envs.arena import suite
from bluff_envs.arena.benchmark import pairings_of, played_at, scores_of
from bluff_envs.arena.pairings import open_arena


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agent")
    parser.add_argument("--games", type=int, default=2400)
    parser.add_argument("--a-table", type=int, default=10, help="games at each table of a small benchmark")
    parser.add_argument("--repeats", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=7)
    args = parser.parse_args()

    (entry,), _ = suite.load_entries(args.agent, list(suite.GAMES), None)
    with open_arena(args.games, None, False, 1) as arena:
        pool = [played_at(entry.name, *each) for each in arena.play(pairings_of(entry, args.games, args.seed, True))]

    def drawn(table):
        games = rng.integers(len(table.points), size=args.a_table)
        return table._replace(points=table.points[games], luck=table.luck[games] - table.luck.mean())

    rng = np.random.default_rng(args.seed)
    repeats = [scores_of(entry.name, [drawn(table) for table in pool]) for _ in range(args.repeats)]
    for truth, rows in zip(scores_of(entry.name, pool), zip(*repeats, strict=True), strict=True):
        luck = 100 * np.concatenate([each.luck for each in pool if truth.game in ("all", each.result.game)])
        scores, plain = (np.array([row[key] for row in rows]) for key in ("score", "plain_score"))
        covered = np.mean([row.low <= truth.plain_score <= row.high for row in rows])
        print(
            f"{truth.game:<11} mean luck {luck.mean():+.1f} (standard error {luck.std() / len(luck) ** 0.5:.1f}), "
            f"covered {covered:.1%}, games saved {1 - scores.var() / plain.var():.0%}"
        )


if __name__ == "__main__":
    main()
