"""What an onlooker guesses about a hand in Coup: which characters it holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.game import HandFacts
from bluff_envs.games.coup.hands import COUNTS
from bluff_envs.games.coup.state import ASK_RETURN, CARDS


def probabilities(states: NDArray[Any], seats: Any, likelihoods: Any) -> Any:
    influence = states["influence"][np.arange(len(seats)), seats]
    pool = (states["copies"][:, None] - states["face_up"])[:, None].astype(np.float64)
    ways = np.where(COUNTS == 2, pool * (pool - 1) / 2, np.where(COUNTS == 1, pool, 1)).prod(axis=2)
    weights = (likelihoods + 1e-12) * ways * (COUNTS.sum(axis=1) == influence[:, None])
    exchanging = (states["phase"] == ASK_RETURN) & (states["to_act"] == seats)
    return weights @ (COUNTS > 0) / np.where(exchanging | (influence == 0), np.nan, weights.sum(axis=1))[:, None]


def truth(states: NDArray[Any], seats: Any) -> Any:
    return states["hands"][np.arange(len(seats)), seats] > 0


HAND_FACTS = HandFacts("holds", CARDS, probabilities, truth)
