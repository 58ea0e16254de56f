"""Events: the history of a game, and the one filter that decides what a seat sees of it.

That an event happened, its kind and its seat are always public. Its details (target, card and number) are seen only
by its audience, and its bluff mark only in the full view.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.compiling import rule

Card = str | int
Rows = NDArray[np.int16]
"""Stored events, along the last axis but one."""

NONE = -32768
"""In a stored event: no seat, target, card, number or bluff mark."""
EVERYONE = 0b111111
"""An audience is a bit a seat."""
RING_SIZE = 128
"""A table's record keeps this many events."""
MOST_EVENTS_A_MOVE = RING_SIZE // 2

# The columns of a stored event.
KIND, SEAT, TARGET, CARD, NUMBER, BLUFF, AUDIENCE = range(7)
COLUMNS = 8

# The kinds that every game shares. A game numbers its own from FIRST_GAME_EVENT.
OUT, WIN, TRUNCATION, FORFEITURE, CHALLENGED, CAUGHT, UPHELD, FIRST_GAME_EVENT = range(8)


@dataclass(frozen=True)
class EventKind:
    """A kind of event and its sentence, with `{seat}`, `{target}`, `{card}`, `{number}` and any option to fill in.

    Sentences are in the past tense, so that a seat may be called "you". `unseen` is for an event without details, as
    those outside its audience see it.
    """

    name: str
    text: str
    unseen: str = ""
    any_order: bool = False
    """Whether the order tells nothing when one seat has several in a row, as with the cards of a hand."""


SHARED_EVENTS = (
    EventKind("out", "{seat} went out"),
    EventKind("win", "{seat} won"),
    EventKind("truncation", "the game reached its turn limit and ended without a winner"),
    EventKind("forfeit", "{seat} made an illegal move and forfeited"),
    EventKind("challenge", "{seat} challenged {target}", "{seat} challenged"),
    EventKind("caught", "{seat} lost the challenge to {target}", "{seat} lost the challenge"),
    EventKind("upheld", "{seat} won the challenge against {target}", "{seat} won the challenge"),
)


class Event(NamedTuple):
    """One thing that happened. What does not apply, or may not be seen, is None."""

    kind: str
    seat: int | None = None
    target: int | None = None
    card: Card | None = None
    number: int | None = None
    bluff: bool | None = None


@rule
def emit(
    s: Any, kind: int, seat: int, target: int = NONE, card: int = NONE, number: int = NONE, audience: int = EVERYONE
) -> None:
    """Record an event. `seat` and `target` may be NOBODY."""
    slot = s.event_count % RING_SIZE
    s.ring[slot, KIND] = kind
    s.ring[slot, SEAT] = seat if seat >= 0 else NONE
    s.ring[slot, TARGET] = target if target >= 0 else NONE
    s.ring[slot, CARD] = card
    s.ring[slot, NUMBER] = number
    s.ring[slot, BLUFF] = NONE
    s.ring[slot, AUDIENCE] = audience
    s.event_count += 1


@rule
def mark_claim(s: Any, bluff: bool) -> None:
    """Mark the latest event as a claim, true or bluffed."""
    s.ring[(s.event_count - 1) % RING_SIZE, BLUFF] = 1 if bluff else 0


@rule
def only(seat: int) -> int:
    """The audience of one seat."""
    return 1 << int(seat)


@rule
def all_but(seat: int) -> int:
    """The audience of every other seat."""
    return EVERYONE ^ only(seat)


@rule
def sees_details(audience: int, viewer: int) -> bool:
    """The visibility filter."""
    return (audience >> viewer) & 1 == 1


def seen_by(row: Sequence[int], viewer: int) -> list[int]:
    """A stored event with all that `viewer` may not see struck out."""
    seen = list(row)
    seen[BLUFF] = NONE
    if not sees_details(row[AUDIENCE], viewer):
        seen[TARGET] = seen[CARD] = seen[NUMBER] = NONE
        seen[AUDIENCE] = 0
    return seen


def in_order(rows: Sequence[list[int]], kinds: Sequence[EventKind]) -> list[list[int]]:
    """The same stored events, with each run whose order tells nothing sorted."""
    runs = itertools.groupby(rows, lambda row: (row[KIND], row[SEAT]))
    return [row for (kind, _), run in runs for row in (sorted(run) if kinds[kind].any_order else run)]


def as_rows(rows: Sequence[Sequence[int]]) -> Rows:
    return np.array(rows, np.int16).reshape(-1, COLUMNS)


def decode(row: Sequence[int], kinds: Sequence[EventKind], cards: Sequence[Card]) -> Event:
    """A stored event in the game's words."""
    seat, target, card, number, bluff = (None if value == NONE else value for value in row[SEAT:AUDIENCE])
    return Event(
        kinds[row[KIND]].name,
        seat,
        target,
        None if card is None else cards[card],
        number,
        None if bluff is None else bool(bluff),
    )


def stored_since(s: Any, count: int) -> list[list[int]]:
    """The events of the present game that the ring still holds, from the `count`th that the table ever emitted."""
    return _still_held(s, max(count, int(s["first_event"])), int(s["event_count"]))


def stored_earlier(s: Any) -> list[list[int]]:
    """Those of the match's earlier games."""
    return _still_held(s, int(s["first_event"] - s["earlier_events"]), int(s["first_event"]))


def _still_held(s: Any, start: int, stop: int) -> list[list[int]]:
    numbers = np.arange(max(start, int(s["event_count"]) - RING_SIZE), stop)
    return list(s["ring"].take(numbers % RING_SIZE, axis=0).tolist())


def stored_at(states: NDArray[Any], rows: NDArray[Any], counts: NDArray[Any]) -> tuple[NDArray[Any], Rows]:
    """The events of the tables `rows` after each one's `counts`th, with the place in `rows` of each one's table."""
    now = states["event_count"][rows]
    places = np.repeat(np.arange(len(rows)), fresh := now - counts)
    numbers = np.arange(len(places)) - np.repeat(np.cumsum(fresh) - now, fresh)
    return places, states["ring"][rows[places], numbers % RING_SIZE]


def refill_ring(s: Any, rows: Sequence[Sequence[int]] | Rows) -> None:
    """Make the ring hold the last of these events, which end at the present one, and nothing else."""
    kept = rows[-RING_SIZE:]
    stop = int(s["event_count"])
    s["ring"][:] = 0
    s["earlier_events"] = min(s["earlier_events"], max(len(rows) - (stop - s["first_event"]), 0))
    if len(kept):
        s["ring"][np.arange(stop - len(kept), stop) % RING_SIZE] = kept
