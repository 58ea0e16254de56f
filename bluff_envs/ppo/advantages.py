"""Advantages along each seat's own decisions."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.compiling import array, compile_kernel
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.table import as_array
from bluff_envs.errors import BadInput, brief, real_number

Flags = NDArray[np.bool_]


def advantages(
    seats: ArrayLike,
    values: ArrayLike,
    rewards: ArrayLike,
    done: ArrayLike,
    gamma: float = 1.0,
    gae_lambda: float = 0.9,
) -> tuple[Floats, Flags]:
    """Generalised advantages for a rollout of a TableBatch, and which of them are known.

    All arguments have a row a step and a column a table. `seats` is who moved (-1 for a seat that is not learning),
    `values` the critic's value for that seat, and `rewards` (with a last axis by seat) and `done` what `step` returned.
    A seat's next state is its own next decision, and it is paid when the game ends, finished or truncated. Its last
    decision in a game that the rollout cuts short only lends its value to the earlier ones: it is marked as not known.
    """
    movers, ends = _numbers("seats", seats), _numbers("done", done).astype(np.bool_)
    estimates, payouts = _numbers("values", values).astype(np.float32), _numbers("rewards", rewards).astype(np.float32)
    if not (payouts.ndim == 3 and movers.shape == estimates.shape == ends.shape == payouts.shape[:2]):
        raise BadInput(
            "seats, values and done must have the shape (steps, tables), and rewards (steps, tables, seats), not "
            f"{movers.shape}, {estimates.shape}, {ends.shape} and {payouts.shape}."
        )
    steps, tables, width = payouts.shape
    if movers.dtype.kind not in "iu" or (movers >= width).any():
        raise BadInput(f"seats must be whole numbers below {width}, with -1 for a seat that is not learning.")

    learning = movers >= 0
    owners = (np.arange(tables) * width + movers.astype(np.int64))[learning]
    numbers = np.cumsum(learning).reshape(learning.shape) - 1
    earned, final = np.zeros(len(owners), np.float32), np.zeros(len(owners), np.bool_)
    latest = np.full((tables, width), -1)
    for step in range(steps):
        latest[learning[step], movers[step, learning[step]]] = numbers[step, learning[step]]
        earned[latest[latest >= 0]] += payouts[step][latest >= 0]
        final[latest[(latest >= 0) & ends[step, :, None]]] = True
        latest[ends[step]] = -1

    result, known = np.zeros(movers.shape, np.float32), np.zeros(movers.shape, np.bool_)
    discounts = real_number("gamma", gamma, 0, 1), real_number("gae_lambda", gae_lambda, 0, 1)
    result[learning], known[learning] = advantages_by_owner(owners, estimates[learning], earned, final, *discounts)
    return result, known


def _numbers(what: str, given: Any) -> np.ndarray:
    with contextlib.suppress(ValueError, TypeError, RuntimeError):
        if (found := as_array(given)).dtype.kind in "fiub":
            return found
    raise BadInput(f"{what} must be an array of numbers, not {brief(given)}.")


def advantages_by_owner(
    owners: Ints, values: Floats, rewards: Floats, final: Flags, gamma: float, gae_lambda: float
) -> tuple[Floats, Flags]:
    """The same for a flat list of decisions in the order of play, with a number for each table's seat in `owners`.

    `rewards` is what the seat got before its next decision, and `final` marks its last decision of a game.
    """
    result, known = np.zeros(len(owners), np.float32), np.zeros(len(owners), np.bool_)
    following = np.full(owners.max(initial=0) + 1, -1, np.int64)
    _kernel()(owners, values, rewards, final, gamma, gae_lambda, following, result, known)
    return result, known


def _look_back(
    owners: Any,
    values: Any,
    rewards: Any,
    final: Any,
    gamma: float,
    gae_lambda: float,
    following: Any,
    result: Any,
    known: Any,
) -> None:
    for index in range(len(owners) - 1, -1, -1):
        later = following[owners[index]]
        following[owners[index]] = index
        known[index] = final[index] or later >= 0
        if known[index]:
            future = 0.0 if final[index] else values[later] + gae_lambda * result[later]
            result[index] = rewards[index] + gamma * future - values[index]


@functools.cache
def _kernel() -> Callable[..., None]:
    ints, floats, flags = array(np.int64), array(np.float32), array(np.bool_)
    arguments = (ints, floats, floats, flags, floats.dtype, floats.dtype, ints, floats, flags)
    return compile_kernel(_look_back, "advantages", arguments)


def thinned(advantages: Floats, known: Ints, share: float, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Keep this share of the `known` rows, each with a probability that grows with the size of its advantage.

    A small advantage teaches little, and costs as much as a large one. Each that is kept is divided by its probability,
    as in priority sampling (Duffield and others, 2007), so the gradients of the policy and the critic keep their mean.
    """
    sizes, count = np.abs(advantages[known]) + 1e-8, max(round(share * len(known)), 1)
    if count == len(known):
        return advantages, known
    priorities = sizes / (1 - rng.random(len(known)))
    order = np.argpartition(-priorities, count)
    weighted = advantages.copy()
    weighted[known] *= np.maximum(priorities[order[count]] / sizes, 1) * (count / len(known))
    return weighted, known[order[:count]]
