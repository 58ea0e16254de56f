"""95% intervals. The games of one deal are not independent, so the unit is always the deal."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

TAIL = 0.025


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def over_deals(scores: ArrayLike, least: float = 0.0, most: float = 1.0, *, doubt: float = 1.0) -> Estimate:
    """The mean of one score a deal, each from `least` to `most`.

    This is the Clopper-Pearson interval for the number of independent wins and losses that would have the scores'
    variance. `doubt` is added to their squared deviations, which draws that variance towards the largest possible:
    a few deals that happen to agree, or a rate of 0 or 1, are not taken for certainty.
    """
    values = np.asarray(scores, np.float64)
    if most <= least:
        return Estimate(least, least, least)
    shares = (values - least) / (most - least)
    share = min(max(float(shares.mean()), 0.0), 1.0)
    spread, largest = float(np.square(shares - share).sum()), len(shares) * share * (1 - share)
    trials = len(shares) * (largest + doubt) / (spread + doubt)
    wins, losses = trials * share, trials * (1 - share)
    low = float(betaincinv(wins, losses + 1, TAIL)) if wins > 1e-9 else 0.0
    high = float(betaincinv(wins + 1, losses, 1 - TAIL)) if losses > 1e-9 else 1.0
    mean = float(values.mean())
    return Estimate(mean, min(least + low * (most - least), mean), max(least + high * (most - least), mean))


def paired(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The difference between two agents' shares of wins on the same deals."""
    return over_deals(np.subtract(first, second), -1.0, 1.0, doubt=0.5)


def over_seeds(scores: ArrayLike) -> Estimate:
    """The mean win rate of two or more runs, from one row of deals a run.

    Student's t over the runs' win rates. They share the luck of the deals, so it is widened where needed to hold the
    interval over deals as well.
    """
    table = np.asarray(scores, np.float64)
    rates, deals = table.mean(axis=1), over_deals(table.mean(axis=0))
    half = float(stdtrit(len(rates) - 1, 1 - TAIL) * rates.std(ddof=1) / np.sqrt(len(rates)))
    return Estimate(
        deals.mean, max(min(deals.mean - half, deals.low), 0.0), min(max(deals.mean + half, deals.high), 1.0)
    )
