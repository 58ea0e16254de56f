import itertools

import numpy as np
import pytest

from bluff_envs import get_game
from bluff_envs.engine.state import count_living, next_living, place_of, seat_at, seat_everyone, sit_out


def table_of(size, out):
    s = np.zeros(1, get_game("coup").dtype)[0]
    s.num_players = size
    seat_everyone(s)
    for seat in out:
        sit_out(s, seat)
    return s


def test_an_observer_counts_itself_then_the_living_then_those_who_are_out():
    s = table_of(5, out=[0, 3])
    assert [seat_at(s, 2, place) for place in range(5)] == [2, 4, 1, 3, 0]
    assert [seat_at(s, 3, place) for place in range(5)] == [3, 4, 1, 2, 0]


@pytest.mark.parametrize("size", range(2, 7))
def test_places_agree_with_the_living_seats(size):
    for out in itertools.chain.from_iterable(itertools.combinations(range(size), count) for count in range(size)):
        s, living = table_of(size, out), [seat for seat in range(size) if seat not in out]
        assert count_living(s) == len(living)
        for seat in range(size):
            assert next_living(s, seat) == next((other for other in living if other > seat), living[0])
            assert [place_of(s, seat, seat_at(s, seat, place)) for place in range(size)] == list(range(size))
