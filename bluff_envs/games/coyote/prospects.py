"""A seat's prospects between two rounds, for playouts that stop there."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.game import Horizon

# The winner's odds as a softmax over the seats. Fitted by maximum likelihood to the rounds of 3,000 games that
# `pretrained` played against itself, at every table size and variant.
_BY_PEEK_CARDS = np.array([-np.inf, 0.0, 1.12, 1.85])
_AN_OPEN_ONE = 0.09


def _prospects(states: NDArray[Any], seat: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    odds = np.exp(_BY_PEEK_CARDS[states["open"] + states["closed"]] + _AN_OPEN_ONE * states["open"])
    wins = odds[:, seat] / odds.sum(axis=1)
    return wins - (1 - wins) / (states["num_players"] - 1), wins


HORIZON = Horizon("round_number", _prospects)
