"""The record that holds a table, and the rules that every game shares: seats, going out and the end of a game."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.events import COLUMNS, FORFEITURE, NONE, OUT, RING_SIZE, TRUNCATION, WIN, emit

State = Any
"""One record of a game's `state_dtype`. Rules read and write its fields as attributes."""

MAX_SEATS = 6
NOBODY = -1

# The same in every game and at the same offsets, so that code compiled for one game's record fits all.
_SHARED = [
    ("ring", np.int16, (RING_SIZE, COLUMNS)),
    ("rng", np.uint64),
    ("event_count", np.int64),
    ("first_event", np.int64),
    ("payout", np.float64, (MAX_SEATS,)),
    ("num_players", np.int32),
    ("to_act", np.int32),
    ("winner", np.int32),
    ("truncated", np.int32),
    ("alive", np.int32, (MAX_SEATS,)),
]

# By the set of living seats, a bit each, and by seat. A table is faster than a search that stops at random.
_NEXT_LIVING = np.array(
    [
        [
            next((other for other in (*range(seat + 1, MAX_SEATS), *range(seat)) if living >> other & 1), seat)
            for seat in range(MAX_SEATS)
        ]
        for living in range(2**MAX_SEATS)
    ],
    np.int8,
)


def state_dtype(options: Sequence[str], actions: int, fields: Sequence[Any]) -> np.dtype[Any]:
    """The shared fields, the options, and after `legal` the game's own, which each new game clears."""
    kept = [(name, np.int32) for name in options]
    layout = np.dtype([*_SHARED, *kept, ("legal", np.int8, (actions,)), *fields], align=True)
    return np.dtype((np.record, layout))


@rule
def next_living(s: State, seat: int) -> int:
    """The first living seat clockwise from `seat`."""
    living = 0
    for other in range(MAX_SEATS):
        living |= int(s.alive[other]) << other
    return int(_NEXT_LIVING[living, seat])


@rule
def count_living(s: State) -> int:
    count = 0
    for seat in range(MAX_SEATS):
        count += s.alive[seat]
    return count


@rule
def place_of(s: State, observer: int, seat: int) -> int:
    """Where `seat` stands as `observer` counts: itself 0, then the living clockwise, then those who are out."""
    place, other = 0, int(observer)
    while other != seat:
        other = other + 1 if other + 1 < s.num_players else 0
        place += s.alive[other] == s.alive[seat]
    if seat != observer and not s.alive[seat]:
        place += count_living(s) - s.alive[observer]
    return place


@rule
def seat_at(s: State, observer: int, place: int) -> int:
    """The living seat that is `place` steps clockwise from `observer`."""
    seat = int(observer)
    for _ in range(place):
        seat = next_living(s, seat)
    return seat


@rule
def sit_out(s: State, seat: int) -> None:
    """Take a seat out and fix its payout, without an event: for a setup."""
    s.alive[seat] = 0
    s.payout[seat] = -1.0 / (s.num_players - 1)


@rule
def eliminate(s: State, seat: int) -> None:
    """Put a seat out. If one player is left, they win +1 and the game is over."""
    sit_out(s, seat)
    emit(s, OUT, seat)
    if count_living(s) == 1:
        winner = next_living(s, seat)
        s.payout[winner] = 1.0
        finish(s, winner)


@rule
def finish(s: State, winner: int) -> None:
    """End the game with the payouts that stand in `s.payout`. `winner` may be NOBODY."""
    s.winner = winner
    s.to_act = NOBODY
    if winner != NOBODY:
        emit(s, WIN, winner)


@rule
def truncate(s: State) -> None:
    """End the game at its turn limit. Those who are out keep their payout, and the survivors get 0."""
    s.truncated = 1
    emit(s, TRUNCATION, NONE)
    finish(s, NOBODY)


@rule
def forfeit(s: State) -> None:
    """End the game on an illegal move: the seat to act gets -1, and the others share +1."""
    for seat in range(s.num_players):
        s.payout[seat] = -1.0 if seat == s.to_act else 1.0 / (s.num_players - 1)
    emit(s, FORFEITURE, s.to_act)
    finish(s, NOBODY)


@rule
def seat_everyone(s: State) -> None:
    """Reset the shared fields for a new game."""
    s.first_event = s.event_count
    s.to_act = 0
    s.winner = NOBODY
    s.truncated = 0
    for seat in range(MAX_SEATS):
        s.alive[seat] = seat < s.num_players
        s.payout[seat] = 0.0
