"""What a rollout keeps about each seat between its decisions, and the compiled loops that keep it.

In NumPy these loops would be dozens of small calls a step.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import array, compile_kernel
from bluff_envs.engine.state import MAX_SEATS

NO_SAMPLE = -1
RECENT_EPISODES = 100

TABLE = np.dtype(
    [
        ("players", np.int64),
        ("opponent", np.int64),  # the one agent in all other seats, or a negative number
        ("last", np.bool_),  # whether this game ends its match
        ("playing", np.int8, (MAX_SEATS,)),  # the learner's seats that are not yet paid
        ("latest", np.int64, (MAX_SEATS,)),  # the row of each one's latest sample
        ("decisions", np.int64, (MAX_SEATS,)),
    ],
    align=True,
)
SAMPLE = np.dtype(
    [
        ("actions", np.int64),
        ("players", np.int64),
        ("living", np.int64),  # the players who were still in
        ("owners", np.int64),  # a number for each seat of each table
        ("log_probs", np.float32),
        ("values", np.float32),
        ("rewards", np.float32),  # what the seat got before its next decision
        ("final", np.bool_),  # the seat's last decision of an episode
    ],
    align=True,
)
_INTS, _FLOATS, _INT = array(np.int64), array(np.float32), array(np.int64).dtype


def _compiled(*arguments: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function for these types of argument, on its first call."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        kernel = functools.cache(lambda: compile_kernel(function, f"rollout_{function.__name__}", arguments))
        return lambda *values: kernel()(*values)

    return decorate


@_compiled(array(TABLE), array(SAMPLE), _INT, _INTS, _INTS, _INTS, _FLOATS, _FLOATS, array(np.bool_, 2))
def record(
    tables: Any, samples: Any, first: int, rows: Any, seats: Any, actions: Any, log_probs: Any, values: Any, alive: Any
) -> None:
    """Store the decisions of these seats at the tables `rows`, from `samples[first]` on."""
    for index in range(len(rows)):
        table, seat, sample = tables[rows[index]], seats[index], samples[first + index]
        sample["actions"], sample["log_probs"], sample["values"] = actions[index], log_probs[index], values[index]
        sample["players"], sample["owners"] = table["players"], rows[index] * MAX_SEATS + seat
        sample["rewards"], sample["final"], sample["living"] = 0, False, 0
        for other in range(MAX_SEATS):
            sample["living"] += alive[rows[index], other]
        table["latest"][seat] = first + index
        table["decisions"][seat] += 1


@_compiled(array(TABLE), _INTS, array(np.bool_), array(np.bool_, 2))
def leaving(tables: Any, rows: Any, done: Any, alive: Any) -> tuple[Any, Any]:
    """The tables and seats at which the learner has just gone out or finished."""
    found, count = np.empty((2, len(rows) * MAX_SEATS), np.int64), 0
    for row in rows:
        for seat in range(MAX_SEATS):
            if (tables[row]["playing"][seat] != 0) & (done[row] | ~alive[row, seat]):
                found[0, count], found[1, count] = row, seat
                count += 1
    return found[0, :count], found[1, :count]


@_compiled(array(TABLE), array(SAMPLE), _INTS, _INTS, array(np.float64), *[array(np.float64, 2)] * 2, _INT)
def pay(tables: Any, samples: Any, rows: Any, seats: Any, payouts: Any, scores: Any, recent: Any, paid: int) -> Any:
    """Pay these seats, and return the tables where the learner has none left, and no game follows.

    `scores` gains games, wins and par by opponent. `recent` is a ring of payouts and lengths, with `paid` so far.
    """
    over, count = np.empty(len(rows), np.int64), 0
    for index in range(len(rows)):
        table, seat, payout = tables[rows[index]], seats[index], payouts[index]
        if table["latest"][seat] != NO_SAMPLE:
            samples[table["latest"][seat]]["rewards"] += payout
            samples[table["latest"][seat]]["final"] = table["last"]
        if table["opponent"] >= 0:
            scores[table["opponent"], 0] += 1
            scores[table["opponent"], 1] += payout > 0
            scores[table["opponent"], 2] += 1 / table["players"]
        slot = (paid + index) % RECENT_EPISODES
        recent[slot, 0], recent[slot, 1] = payout, table["decisions"][seat]
        table["playing"][seat], table["decisions"][seat] = False, 0
        if table["last"]:
            table["latest"][seat] = NO_SAMPLE
        if table["last"] and not table["playing"].any():
            over[count] = rows[index]
            count += 1
    return over[:count]
