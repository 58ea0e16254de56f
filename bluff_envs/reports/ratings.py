"""Ratings from who won: Luce's model, in which a seat wins in proportion to its agent's strength."""

import choix
import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.batch import Ints
from bluff_envs.reports.intervals import TAIL, Estimate

Reals = NDArray[np.float64]

POINTS = 400 / np.log(10)
"""Elo's scale: 400 points are a factor of ten."""
RESAMPLES = 500
PRIOR_WINS = 0.5
"""Each agent is lent this many wins over the others, so that one that never wins has a finite rating."""
_TOLERANCE, _MOST_STEPS = 1e-4, 200


def rate(lineups: Ints, wins: NDArray[np.int16], agents: int, rng: np.random.Generator) -> list[Estimate]:
    """Each agent's rating. `wins[d, p]` is how many games of deal d were won by the agent `lineups[d, p]`.

    0 is the mean strength of the field, which unlike the mean rating is not swayed by an agent that hardly ever wins.
    The intervals are from a Bayesian bootstrap, which reweights whole deals and the lent wins.
    """
    deals, places = np.nonzero(wins)
    counts = wins[deals, places]
    # Games with the same winner and the same agents are fitted as one.
    outcomes = np.column_stack([lineups[deals, places], np.sort(lineups[deals], axis=1)])
    kinds, kind_of = np.unique(outcomes, axis=0, return_inverse=True)
    winners, tables = kinds[:, 0], kinds[:, 1:]
    prior = np.full((agents, agents), PRIOR_WINS / (agents - 1))

    def fit(weights: Reals, lent: Reals, start: Reals) -> Reals:
        totals = np.bincount(kind_of.ravel(), weights[deals] * counts, len(kinds)).astype(np.float64)
        return _fit(winners, tables, totals, lent, start)

    best = fit(np.ones(len(lineups)), prior, np.zeros(agents))
    others = [
        _points(fit(rng.exponential(size=len(lineups)), np.maximum(rng.gamma(prior), prior / 1000), best))
        for _ in range(RESAMPLES)
    ]
    ratings, (low, high) = _points(best), np.quantile(others, [TAIL, 1 - TAIL], axis=0)
    columns = ratings, np.minimum(low, ratings), np.maximum(high, ratings)
    return [Estimate(*row) for row in np.column_stack(columns).tolist()]


def _fit(winners: Ints, tables: Ints, counts: Reals, lent: Reals, params: Reals) -> Reals:
    """The likeliest log-strengths, as `choix.ilsr_top1` gives them.

    That takes no weights and loops over the games in Python, which is too slow to resample. Each of its steps equals
    choix's step for pairs, once a win is split into one win over each seat, weighted by the pair's share of the table.
    """
    agents = len(params)
    pairs = (winners[:, None] * agents + tables).ravel()
    for _ in range(_MOST_STEPS):
        strengths = np.exp(params)
        seated = strengths[tables]
        shares = (strengths[winners, None] + seated) * (counts / seated.sum(axis=1))[:, None]
        beaten = np.bincount(pairs, shares.ravel(), agents**2).reshape(agents, agents) + lent
        np.fill_diagonal(beaten, 0)
        params, before = choix.lsr_pairwise_dense(beaten, initial_params=params), params
        if np.abs(params - before).max() < _TOLERANCE:
            break
    return params


def _points(params: Reals) -> Reals:
    return np.asarray(POINTS * (params - np.log(np.exp(params).mean())))
