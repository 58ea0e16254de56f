"""95% intervals. The games of one deal are not independent, so the unit is always the deal."""

from collections.abc import Sequence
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


def over_tables(scores: Sequence[np.ndarray], most: float) -> Estimate:
    """The mean of several tables' mean scores, each from 0 to `most`. The spread between the tables is no noise."""
    sizes = [len(each) for each in scores]
    mean, weights = np.mean([each.mean() for each in scores]), np.mean(sizes) / np.array(sizes)
    if min(sizes) > 1:
        deviations = [(each - each.mean()) * np.sqrt(len(each) / (len(each) - 1)) for each in scores]
    else:
        deviations = [each - mean for each in scores]
    found = over_deals(mean + np.concatenate(deviations) * weights.repeat(sizes), 0.0, most)
    return found._replace(mean=float(mean), low=min(found.low, float(mean)), high=max(found.high, float(mean)))


def paired(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The difference between two agents' shares of wins on the same deals."""
    return over_deals(np.subtract(first, second), -1.0, 1.0, doubt=0.5)


def linearised(parts: ArrayLike, wholes: ArrayLike) -> np.ndarray:
    """For a rate such as bluffs over claims, from both counts of each deal: scores with its mean and its variance.

    A deal counts for more the more claims it has. This is the delta method, so the intervals above serve rates too.
    """
    part, whole = np.asarray(parts, np.float64), np.asarray(wholes, np.float64)
    rate = part.sum() / whole.sum()
    return np.asarray(rate + (part - rate * whole) / whole.mean())


def student(scores: ArrayLike) -> Estimate:
    """The mean of scores that have no bound but 1, by Student's t."""
    values = np.asarray(scores, np.float64)
    mean, count = float(values.mean()), len(values)
    half = float(stdtrit(count - 1, 1 - TAIL) * values.std(ddof=1) / np.sqrt(count)) if count > 1 else 2.0
    return Estimate(mean, min(max(mean - half, -1.0), mean), min(mean + half, 1.0))


def over_seeds(scores: ArrayLike) -> Estimate:
    """The mean win rate of a recipe, from one row of deals for each of its runs.

    It counts the spread between the runs, by Student's t, and the luck of the deals that they share. One run says
    nothing of that spread, so its interval is everything.
    """
    table = np.asarray(scores, np.float64)
    deals = over_deals(table.mean(axis=0))
    if len(table) < 2:
        return Estimate(deals.mean, 0.0, 1.0)
    return _widened(deals, _half_width([table]), 0.0)


def between_recipes(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The difference between two recipes' mean win rates, on the same deals. Their runs are not paired by seed."""
    tables = [np.asarray(each, np.float64) for each in (first, second)]
    deals = paired(*(table.mean(axis=0) for table in tables))
    if min(map(len, tables)) < 2:
        return Estimate(deals.mean, -1.0, 1.0)
    return _widened(deals, _half_width([tables[0], -tables[1]]), -1.0)


def _half_width(tables: list[np.ndarray]) -> float:
    """Of the interval for the sum of the tables' means. Runs and deals are crossed random effects."""
    counts = np.array([len(table) for table in tables])
    variances = np.array([table.mean(axis=1).var(ddof=1) for table in tables]) / counts
    # Welch's degrees of freedom are too many when few runs happen to agree, so they are capped by the smaller group.
    welch = variances.sum() ** 2 / max((variances**2 / (counts - 1)).sum(), 1e-300)
    freedom = max(min(welch, 2 * counts.min() - 3 if len(tables) > 1 else welch), counts.min() - 1)
    # What one run gets from a deal and another does not is in the runs' variance already. The rest is shared.
    deals, shared = tables[0].shape[1], 0.0
    if deals > 1:
        centred = [table - table.mean(axis=1, keepdims=True) for table in tables]
        own = sum(each.var(axis=0, ddof=1).sum() / len(each) for each in centred)
        shared = max(np.square(sum(each.mean(axis=0) for each in centred)).sum() - own, 0.0) / (deals - 1) / deals
    by_runs = stdtrit(freedom, 1 - TAIL) ** 2 * variances.sum()
    return float(np.sqrt(by_runs + stdtrit(max(deals - 1, 1), 1 - TAIL) ** 2 * shared))


def _widened(deals: Estimate, half: float, least: float) -> Estimate:
    """An interval that also holds the one over deals, which stays sound where the runs happen to agree."""
    return Estimate(
        deals.mean, max(min(deals.mean - half, deals.low), least), min(max(deals.mean + half, deals.high), 1.0)
    )
