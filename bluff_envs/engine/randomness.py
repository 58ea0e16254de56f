"""Random numbers for compiled code: SplitMix64, kept in the `rng` field of a record."""

import contextvars
import functools
import secrets
from typing import Any, cast

import numpy as np
from numba.extending import overload
from numpy.typing import ArrayLike, NDArray

from bluff_envs.engine.compiling import Function, rule
from bluff_envs.errors import whole_number

MAX_SEED = 2**64 - 1
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)

DICE = np.dtype((np.record, [("rng", np.uint64)]))
"""A record that holds only a random stream."""
explicit: contextvars.ContextVar[Any] = contextvars.ContextVar("explicit", default=None)
"""While this is set, plain Python takes each draw from its method of the same name. See `tree.py`."""


def _draws(function: Function) -> Function:
    """As `rule`, for a draw that `explicit` can take over. Compiled code gets the function as it is written."""

    @functools.wraps(function)
    def either(record: Any, *arguments: Any, **keywords: Any) -> Any:
        if (given := explicit.get()) is None:
            return function(record, *arguments, **keywords)
        return getattr(given, function.__name__)(*arguments, **keywords)

    overload(either, jit_options={"error_model": "numpy"}, strict=False)(lambda *arguments, **keywords: function)
    return cast(Function, either)


def check_seed(seed: object) -> int:
    """A user's seed, checked, or a fresh one for None."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def streams(seed: int, indices: ArrayLike) -> NDArray[np.uint64]:
    """The starting points of the streams of these tables: a hash of the seed and each index."""
    numbers = np.atleast_1d(np.asarray(indices, dtype=np.uint64))
    return np.asarray(_mix(_mix(np.array([seed], dtype=np.uint64) + _STEP) + _mix(numbers * _STEP + _FIRST)))


@rule
def _mix(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@_draws
def uniform(record: Any) -> float:
    """A number from 0 up to, but not including, 1."""
    record.rng += _STEP
    return float(np.int64(_mix(record.rng) >> np.uint64(11))) * 2.0**-53


@_draws
def below(record: Any, count: int) -> int:
    """A whole number from 0 to `count` - 1."""
    return int(uniform(record) * count)


@_draws
def chance(record: Any, probability: float) -> bool:
    """True with the given probability."""
    return uniform(record) < probability


@_draws
def shuffle(record: Any, cards: Any, start: int, stop: int) -> None:
    """Shuffle `cards[start:stop]` in place."""
    for place in range(start, stop - 1):
        other = place + below(record, stop - place)
        cards[place], cards[other] = cards[other], cards[place]


@_draws
def draw_card(record: Any, counts: Any) -> int:
    """Any card of a pile that holds `counts[card]` of each. The caller takes it out."""
    size = card = 0
    for each in range(len(counts)):
        size += counts[each]
    place = below(record, size)
    for each in range(len(counts)):
        place -= counts[each]
        card += int(place >= 0)
    return card


@_draws
def any_place(record: Any, cards: Any) -> int:
    """The place of any one of these cards."""
    return below(record, len(cards))


@rule
def any_legal(record: Any, mask: Any) -> int:
    """One of the legal actions, uniformly. The mask must hold one."""
    count = 0
    for action in range(len(mask)):
        count += mask[action] != 0
    skip = below(record, count)
    for action in range(len(mask)):
        if mask[action]:
            if skip == 0:
                return action
            skip -= 1
    return len(mask) - 1
