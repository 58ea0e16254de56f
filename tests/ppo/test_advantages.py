import numpy as np
import pytest

import bluff_envs
from bluff_envs import BadInput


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
