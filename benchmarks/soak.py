"""Play many decisions with Numba's bounds checks on, and check the invariants of every table after every step."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # read when Numba is imported
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numba
import numpy as np
from invariants import Invariants

from bluff_envs import TableBatch, get_game, load_agent
from bluff_envs.agents.bots import ladder

TABLES = 1024
MIXES: dict[str, dict[str, Any]] = {
    "coup": {"num_players": [2, 3, 4, 5, 6], "duel_handicap": [False, True], "max_turns": [500, 500, 12]},
    "coyote": {"num_players": [3, 4, 5, 6], "variant": ["base"] * 4 + ["trickster"] * 4},
}


def soak(label: str, batch: TableBatch, choose: Callable[[], Any], decisions: float) -> int:
    """Returns the number of decisions made."""
    invariants, steps, games, truncated = Invariants(batch), -int(-decisions // batch.size), 0, 0
    for step in range(steps):
        games += int(batch.step(choose())[1].sum())
        truncated += int(batch.truncated.sum())
        invariants.check()
        if step % 256 == 0 or step == steps - 1:
            invariants.check_counters()
            rows = np.arange(batch.size)
            seats = (rows + step) % batch.num_players  # also seats that are waiting, or out
            batch.observe(rows, seats)
            batch.secrets(rows, seats)
            batch.table(step % batch.size).resample(0, seed=step).describe(0)
    print(f"{label:<36}{steps * batch.size:>13,} decisions{games:>11,} games{truncated:>9,} truncated", flush=True)
    return steps * batch.size


def with_bot(game: str, bot: str, history: int, decisions: float, seed: int) -> int:
    batch = TableBatch(game, TABLES, seed=seed, history=history, **MIXES[game])
    agent = load_agent(bot, game=game, seed=seed)
    label = f"{game}, {bot}" + (f", history={history}" if history else "")
    made = soak(label, batch, lambda: agent.decide_rows(batch.observations, batch.masks), decisions)
    assert agent.corrections == 0, f"{bot} chose an illegal move"  # type: ignore[attr-defined]
    return made


def stalled(max_turns: int, seed: int) -> int:
    """A duel in which every foreign aid is blocked, so that counters climb until the game is truncated."""
    batch = TableBatch("coup", 1, 2, seed, max_turns=max_turns)
    turn = [batch.table(0).move_id(move) for move in ("foreign_aid", "block duke", "pass")]
    invariants, actions = Invariants(batch), [np.full(batch.size, action) for action in turn]
    for count in range(max_turns - 1):
        for action in actions:
            batch.step(action)
        if count % 1000 == 0:
            invariants.event_counts[:] = invariants.states["event_count"]
            invariants.check()
    invariants.check_counters()
    assert batch.table(0).snapshot()["turns"] == max_turns - 1
    for action in actions:
        batch.step(action)
    assert batch.truncated.all() and not batch.rewards.any(), "a stalled game was not truncated"
    print(f"{f'coup, stalled for {max_turns:,} turns':<36}{3 * max_turns:>13,} decisions, truncated as it should be")
    return 3 * max_turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=float, default=1e8, help="random ones; the bots add 2%% (default 1e8)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not (1 <= args.decisions <= 1e13 and 0 <= args.seed < 2**63):
        parser.error("--decisions must be from 1 to 1e13, and --seed must not be negative")
    if not (__debug__ and numba.config.BOUNDSCHECK):
        parser.error("the checks are off: run this without python -O")

    made, share = 0, args.decisions / len(MIXES)
    for game in MIXES:
        made += with_bot(game, "random", 0, 0.99 * share, args.seed)
        made += with_bot(game, "random", 16, 0.01 * share, args.seed + 1)
        scripts = [*ladder(get_game(game))[1:], "style"]
        made += sum(with_bot(game, bot, 0, 0.02 * share / len(scripts), args.seed + 2) for bot in scripts)
    made += stalled(
        int(min(max(args.decisions // 100, 500), get_game("coup").all_options["max_turns"].high)), args.seed
    )
    print(f"No fault in {made:,} decisions, in {time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    main()
