import numpy as np
import pytest

import bluff_envs
from bluff_envs import BadInput
from bluff_envs.ppo.advantages import thinned
from bluff_envs.training.request import Request


def one_table(steps, **discounts):
    """Each step is (seat, value, payouts or None)."""
    seats = [[seat] for seat, _, _ in steps]
    values = [[value] for _, value, _ in steps]
    rewards = [[payouts or [0, 0, 0]] for _, _, payouts in steps]
    done = [[payouts is not None] for _, _, payouts in steps]
    result, known = bluff_envs.advantages(seats, values, rewards, done, **discounts)
    return result[:, 0].tolist(), known[:, 0].tolist()


def test_an_elimination_a_truncation_and_a_cut_worked_out_on_paper():
    steps = [
        # Seat 1 goes out after its only decision, and is paid when seat 0 wins.
        (0, 0.1, None),
        (1, -0.2, None),
        (2, 0.3, None),
        (0, 0.4, None),
        (2, -0.1, [1, -0.5, -0.5]),
        # A truncated game: seat 2 is out, and the survivors get 0.
        (2, 0.2, None),
        (0, 0.6, None),
        (1, -0.3, [0, 0, -0.5]),
        # The rollout ends in the middle of this game.
        (0, 0.2, None),
        (1, 0.1, None),
        (0, 0.5, None),
        (0, 0.3, None),
    ]
    expected = [
        (0.4 - 0.1) + 0.5 * 0.6,
        -0.5 + 0.2,
        (-0.1 - 0.3) + 0.5 * -0.4,
        1 - 0.4,
        -0.5 + 0.1,
        -0.5 - 0.2,
        0 - 0.6,
        0 + 0.3,
        (0.5 - 0.2) + 0.5 * -0.2,
        0,
        0.3 - 0.5,
        0,
    ]
    result, known = one_table(steps, gae_lambda=0.5)
    assert result == pytest.approx(expected, abs=1e-6)
    assert known == [True] * 9 + [False, True, False]


def test_gamma_discounts_by_own_decisions_and_other_seats_are_skipped():
    steps = [(0, 0.0, None), (-1, 9.0, None), (-1, 9.0, None), (0, 0.0, None), (-1, 9.0, [1, -1, 0])]
    assert one_table(steps, gamma=0.5, gae_lambda=1) == ([0.5, 0, 0, 1, 0], [True, False, False, True, False])


def test_tables_do_not_mix():
    rewards = np.zeros((2, 2, 2))
    rewards[1] = [[1, -1], [-1, 1]]
    result, _ = bluff_envs.advantages([[0, 0], [1, 1]], np.zeros((2, 2)), rewards, [[0, 0], [1, 1]])
    assert result.tolist() == [[1, -1], [-1, 1]]


@pytest.mark.parametrize("seats", [[[7]], [[0.5]], [[0, 0]], [0]])
def test_bad_seats_are_refused(seats):
    with pytest.raises(BadInput, match="seats"):
        bluff_envs.advantages(seats, [[0.0]], np.zeros((1, 1, 6)), [[False]])


def test_thinning_keeps_its_share_and_every_advantages_mean():
    rng, known = np.random.default_rng(0), np.arange(2, 10)
    given = np.array([9, 9, 0.1, -0.2, 0.3, -0.5, 1, -1, 2, -6], np.float32)
    sums, kept = np.zeros(10), np.zeros(10)
    for _ in range(8000):
        weighted, rows = thinned(given, known, 0.5, rng)
        assert len(set(rows)) == 4
        sums[rows], kept[rows] = sums[rows] + weighted[rows], kept[rows] + 1
    assert sums[known] / (8000 * 4) == pytest.approx(given[known] / 8, rel=0.12)
    assert kept[0] == kept[1] == 0 < kept[2] < kept[5] < kept[8] < kept[9]


@pytest.mark.parametrize(
    ("config", "share"),
    [
        ({}, 0.5),
        ({"format_version": 2}, 1),
        ({"steps": 10**6}, 1),
        ({"memory": "gru"}, 1),
        ({"beliefs": True, "sample_share": 0.25}, 0.25),
    ],
)
def test_only_a_new_run_of_a_plain_network_is_thinned_by_default(config, share):
    assert Request.of(config, [], {}).resolve().sample_share == share
