"""What an onlooker who sees no card guesses about a seat in Coyote: how high a total it sees.

A low total is among the lowest 30% for that many cards, and a high one among the highest 30%.
"""

import functools
import itertools
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.game import HandFacts
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.games.coyote.hands import LEVELS
from bluff_envs.games.coyote.state import DECK_SIZE, MAX0, NO_CARD, NUMBERS, QUESTION, RAISES, VALUE

_TOTALS = ("low", "middling", "high")
_SHARES = np.array([1, 2, 2, 2, 2, 1])
"""Of each level. The levels are evenly spaced quantiles, so those at the ends stand for half as many totals."""
_REACH = 5
_BELL = np.array([NormalDist(0, 2).pdf(gap) for gap in range(-_REACH, _REACH + 1)], np.float32)
_MIRRORED = np.pad(np.arange(RAISES), _REACH, "symmetric")


def probabilities(states: NDArray[Any], seats: Any, likelihoods: Any) -> Any:
    """The moves before and after a peek are taken to be made at the same level."""
    levels = (likelihoods.reshape(len(seats), -1, LEVELS).astype(np.float64).prod(axis=1) + 1e-12) * _SHARES
    weights = levels.reshape(len(seats), len(_TOTALS), -1).sum(axis=2)
    hidden = (states["alive"][np.arange(len(seats)), seats] != 0) & (states["shown"] == 0)
    return weights / np.where(hidden, weights.sum(axis=1), np.nan)[:, None]


def truth(states: NDArray[Any], seats: Any) -> Any:
    heads = np.where(np.arange(MAX_SEATS) == seats[:, None], NO_CARD, states["cards"])
    centre = np.where(states["peeked"][np.arange(len(seats)), seats], states["centre"], NO_CARD)
    cards = np.column_stack([heads, centre, np.where(states["coyote_holder"] == seats, states["extra"], NO_CARD)])
    edges = np.array([_edges(count) for count in (cards != NO_CARD).sum(axis=1).tolist()])
    return (_totals(cards)[:, None] > edges).sum(axis=1, keepdims=True) == np.arange(len(_TOTALS))


def _totals(cards: Any) -> Any:
    """The ? counts as an average card."""
    values = np.where(cards == QUESTION, np.mean(NUMBERS), VALUE[cards])
    return values.sum(axis=1) - values.max(axis=1, initial=0) * (cards == MAX0).any(axis=1)


@functools.cache
def _edges(count: int) -> Any:
    return np.quantile(_totals(np.array([*itertools.combinations(range(DECK_SIZE), count)], int)), (0.3, 0.7))


def blur(weights: Any) -> Any:
    """A level stands for the totals around it, with which a seat would bid a little more or less."""
    raises = weights.take(_MIRRORED, axis=1)
    blurred = np.convolve(raises.ravel(), _BELL / _BELL.sum(), "same").reshape(raises.shape)
    return np.hstack([blurred[:, _REACH:-_REACH], weights[:, RAISES:]])


HAND_FACTS = HandFacts("sees a total that is", _TOTALS, probabilities, truth, blur)
