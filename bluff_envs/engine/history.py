"""The `history=N` part of an observation: the seat's last N events, oldest first, with zeros before the first.

In a match they reach back into its earlier games.

Each event is one-hot kind, one-hot seat, one-hot target, one-hot card, and its number divided by NUMBER_UNIT.
Seats are counted from the observer, as everywhere in an observation.
"""

from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.events import AUDIENCE, CARD, KIND, NONE, NUMBER, RING_SIZE, SEAT, TARGET, sees_details
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.state import MAX_SEATS, State, place_of
from bluff_envs.errors import whole_number

MAX_HISTORY = RING_SIZE
NUMBER_UNIT = 128


def check_history(history: object) -> int:
    return whole_number("history", history, 0, MAX_HISTORY)


def event_size(kinds: int, cards: int) -> int:
    return kinds + 2 * MAX_SEATS + cards + 1


def bounds(size: int, history: int) -> tuple[Floats, Floats]:
    low = np.zeros((history, size), np.float32)
    low[:, -1] = -1
    return low.ravel(), np.ones(history * size, np.float32)


@rule
def write_history(s: State, seat: int, out: Any, start: int, kinds: int, size: int) -> None:
    """Fill `out[start:]` with events of `size` numbers each."""
    for column in range(start, len(out)):
        out[column] = 0
    if seat < 0:
        return
    for age in range(1, min((len(out) - start) // size, s.event_count - s.first_event + s.earlier_events) + 1):
        event = s.ring[(s.event_count - age) % RING_SIZE]
        at = len(out) - age * size
        out[at + int(event[KIND])] = 1
        if event[SEAT] != NONE:
            out[at + kinds + place_of(s, seat, int(event[SEAT]))] = 1
        if sees_details(int(event[AUDIENCE]), seat):
            if event[TARGET] != NONE:
                out[at + kinds + MAX_SEATS + place_of(s, seat, int(event[TARGET]))] = 1
            if event[CARD] != NONE:
                out[at + kinds + 2 * MAX_SEATS + int(event[CARD])] = 1
            if event[NUMBER] != NONE:
                out[at + size - 1] = min(max(event[NUMBER] / NUMBER_UNIT, -1.0), 1.0)
