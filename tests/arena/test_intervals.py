"""The intervals against known values, and their coverage by simulation."""

import numpy as np
import pytest
from scipy import stats

from bluff_envs.reports.intervals import between_recipes, over_deals, over_seeds, paired

TRIALS = 1000
FLOOR = 0.93  # 95% less three standard errors of that many trials


def shares(rng, rate, likeness, deals, seats=4):
    """Each deal's share of wins. With the chance `likeness`, a deal's games all end the same way."""
    apart = rng.binomial(seats, rate, (TRIALS, deals)) / seats
    return np.where(rng.random(apart.shape) < likeness, rng.random(apart.shape) < rate, apart)


def coverage(estimates, truth):
    return np.mean([each.low <= truth <= each.high for each in estimates])


@pytest.mark.parametrize("likeness", [0, 0.3, 1])
@pytest.mark.parametrize("deals", [1, 5, 30, 500])
@pytest.mark.parametrize("rate", [0.005, 0.25, 0.9])
def test_win_rate_intervals_cover(rate, deals, likeness):
    assert coverage(map(over_deals, shares(np.random.default_rng(1), rate, likeness, deals)), rate) >= FLOOR


@pytest.mark.parametrize("likeness", [0, 0.3, 1])
def test_with_many_deals_the_interval_is_no_wider_than_it_must_be(likeness):
    scores = shares(np.random.default_rng(2), 0.25, likeness, 2500)[0]
    _, low, high = over_deals(scores)
    assert (high - low) / 2 == pytest.approx(1.96 * stats.sem(scores), rel=0.03)


@pytest.mark.parametrize("wins", [0, 1, 7, 20])
def test_deals_won_or_lost_whole_give_the_exact_binomial_interval(wins):
    exact = stats.binomtest(wins, 20).proportion_ci()
    assert over_deals([1] * wins + [0] * (20 - wins)) == pytest.approx((wins / 20, exact.low, exact.high))


def test_deals_that_all_agree_are_not_taken_for_certainty():
    few, many = over_deals([0.25] * 3), over_deals([0.25] * 300)
    assert few.low < 0.05 and few.high > 0.6
    assert 0.24 < many.low < 0.25 < many.high < 0.26


@pytest.mark.parametrize("deals", [2, 30, 500])
@pytest.mark.parametrize(("changed", "rate"), [(0.01, 1.0), (0.3, 0.5), (1.0, 0.25)])
def test_paired_intervals_cover(deals, changed, rate):
    rng = np.random.default_rng(3)
    first = shares(rng, 0.25, 0.3, deals)
    second = np.where(rng.random(first.shape) < changed, shares(rng, rate, 0.3, deals), first)
    assert coverage(map(paired, second, first), changed * (rate - 0.25)) >= FLOOR


def test_pairing_cancels_the_luck_of_the_deals():
    scores = shares(np.random.default_rng(4), 0.5, 1, 500)[0]
    same, alone = paired(scores, scores), over_deals(scores)
    assert same.low < same.mean == 0 < same.high < (alone.high - alone.low) / 10


@pytest.mark.parametrize("spread", [0, 0.05])
def test_intervals_over_seeds_cover(spread):
    rng = np.random.default_rng(5)
    rates = 0.4 + rng.normal(0, spread, (TRIALS, 3, 1)) + rng.uniform(-0.2, 0.2, (TRIALS, 1, 200))
    assert coverage(map(over_seeds, rng.binomial(4, rates.clip(0, 1)) / 4), 0.4) >= FLOOR


def recipe_scores(rng, luck, seeds, rate, spread):
    """Shares of four games a deal. A deal's `luck` helps every run, and a seed's luck every deal."""
    chances = rate + luck + rng.normal(0, spread, (seeds, 1))
    return rng.binomial(4, chances.clip(0, 1)) / 4


@pytest.mark.parametrize(
    ("seeds", "spreads", "shared"),
    [
        ((2, 2), (0.01, 0.06), 0.0),
        ((3, 3), (0.04, 0.04), 0.1),
        ((3, 3), (0.005, 0.06), 0.0),
        ((2, 10), (0.06, 0.03), 0.0),
        ((3, 8), (0.06, 0.03), 0.0),
        ((12, 12), (0.06, 0.06), 0.2),
        ((12, 12), (0.0, 0.0), 0.2),
    ],
)
def test_intervals_of_settings_and_their_differences_cover(seeds, spreads, shared):
    rng, trials, hits = np.random.default_rng(1), 1000, np.zeros(2)
    for _ in range(trials):
        first, second = (
            recipe_scores(rng, rng.choice([-shared, shared], 120), count, rate, spread)
            for count, rate, spread in zip(seeds, (0.5, 0.45), spreads, strict=True)
        )
        mean, apart = over_seeds(first), between_recipes(first, second)
        hits += mean.low <= 0.5 <= mean.high, apart.low <= 0.05 <= apart.high
    assert (hits / trials >= 0.935).all(), hits
    assert hits[1] / trials < 0.995 or min(seeds) == 2, "the interval is far wider than it must be"


def test_one_seed_tells_nothing_of_a_setting():
    runs = np.random.default_rng(0).integers(2, size=(4, 50))
    assert over_seeds(runs[:1])[1:] == (0, 1)
    assert between_recipes(runs[:1], runs[1:])[1:] == (-1, 1)


def test_runs_that_agree_still_have_an_interval():
    assert over_seeds(np.ones((3, 50))) == over_deals(np.ones(50))
