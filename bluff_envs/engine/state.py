"""The record that holds a table, and the rules that every game shares: seats, going out and the end of a game."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.events import COLUMNS, EVERYONE, FORFEITURE, NONE, OUT, RING_SIZE, TRUNCATION, WIN, emit, only
from bluff_envs.errors import BadInput, whole_number

State = Any
"""One record of a game's `state_dtype`. Rules read and write its fields as attributes."""

MAX_SEATS = 6
NOBODY = -1
MAX_MATCH = 1000

# The same in every game and at the same offsets, so that code compiled for one game's record fits all.
_SHARED = [
    ("ring", np.int16, (RING_SIZE, COLUMNS)),
    ("rng", np.uint64),
    ("event_count", np.int64),
    ("first_event", np.int64),
    ("earlier_events", np.int64),  # how many the match's earlier games had
    ("later_games", np.int32),  # how many games of the match follow this one
    ("earlier_games", np.int32),
    ("payout", np.float64, (MAX_SEATS,)),
    ("num_players", np.int32),
    ("to_act", np.int32),
    ("winner", np.int32),
    ("truncated", np.int32),
    ("alive", np.int32, (MAX_SEATS,)),
    ("living", np.uint8),  # the same, a bit a seat. Only `seat_everyone` and `sit_out` may change the two.
    ("talk", np.uint8),
]


def _in_order(size: int, living: int, observer: int) -> list[int]:
    """The seats as an observer counts them. Those that the table lacks come last."""
    clockwise = [(observer + step) % size for step in range(1, size)]
    return [observer, *sorted(clockwise, key=lambda seat: not living >> seat & 1), *range(size, MAX_SEATS)]


# By table size less one, the set of living seats (a bit each) and observer. A search that stops at random is slower.
_SEAT_AT = np.zeros((MAX_SEATS, 2**MAX_SEATS, MAX_SEATS, MAX_SEATS), np.int8)
for _size in range(1, MAX_SEATS + 1):
    for _living_seats, _observer in np.ndindex(2**_size, _size):
        _SEAT_AT[_size - 1, _living_seats, _observer] = _in_order(_size, _living_seats, _observer)
_PLACE_OF = _SEAT_AT.argsort().astype(np.int8)
_COUNT = np.array([seats.bit_count() for seats in range(2**MAX_SEATS)], np.uint8)


def state_dtype(options: Sequence[str], actions: int, fields: Sequence[Any]) -> np.dtype[Any]:
    """The shared fields, the options, and after `legal` the game's own, which each new game clears."""
    kept = [(name, np.int32) for name in options]
    every = [*_SHARED, *kept, ("legal", np.int8, (actions,)), *fields]
    names = [each[0] for each in every]
    for name in names:
        if names.count(name) > 1:
            raise BadInput(f"A field or option cannot be called {name!r}: the record has that already. Rename it.")
    return np.dtype((np.record, np.dtype(every, align=True)))


@rule
def next_living(s: State, seat: int) -> int:
    """The first living seat clockwise from `seat`, or that seat if there is no other."""
    other = seat_at(s, seat, 1)
    return other if s.alive[other] else int(seat)


@rule
def count_living(s: State) -> int:
    return int(_COUNT[s.living])


@rule
def place_of(s: State, observer: int, seat: int) -> int:
    """Where `seat` stands as `observer` counts: itself 0, then the living clockwise, then those who are out."""
    return int(_PLACE_OF[s.num_players - 1, s.living, observer, seat])


@rule
def seat_at(s: State, observer: int, place: int) -> int:
    """The seat that stands at `place` as `observer` counts."""
    return int(_SEAT_AT[s.num_players - 1, s.living, observer, place])


@rule
def sit_out(s: State, seat: int) -> None:
    """Take a seat out and fix its payout, without an event: for a setup."""
    s.alive[seat] = 0
    s.living &= EVERYONE ^ only(seat)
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
def win(s: State, winner: int) -> None:
    """End the game with +1 for this seat. The others share -1."""
    for seat in range(s.num_players):
        s.payout[seat] = 1.0 if seat == winner else -1.0 / (s.num_players - 1)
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
    """End the game on an illegal move. The seat to act gets -1, and those who are out keep their payouts.

    The others share what makes the sum zero.
    """
    s.payout[s.to_act] = -1.0
    lost = 1.0
    for seat in range(s.num_players):
        if not s.alive[seat]:
            lost -= s.payout[seat]
    for seat in range(s.num_players):
        if s.alive[seat] and seat != s.to_act:
            s.payout[seat] = lost / (count_living(s) - 1)
    emit(s, FORFEITURE, s.to_act)
    finish(s, NOBODY)


def check_match(match: object) -> int:
    return whole_number("match", match, 1, MAX_MATCH)


@rule
def start_match(s: State) -> None:
    s.later_games += s.earlier_games
    s.earlier_games = s.earlier_events = 0


@rule
def seat_everyone(s: State) -> None:
    """Reset the shared fields for a new game. It is the match's next if the last one was played to its end."""
    if s.to_act == NOBODY and s.later_games:
        s.earlier_events += s.event_count - s.first_event
        s.earlier_games += 1
        s.later_games -= 1
    else:
        start_match(s)
    s.first_event = s.event_count
    s.to_act = 0
    s.winner = NOBODY
    s.truncated = 0
    s.living = only(s.num_players) - 1
    for seat in range(MAX_SEATS):
        s.alive[seat] = seat < s.num_players
        s.payout[seat] = 0.0
