"""The per-seat fields that the games' observations have."""

from typing import Any

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State


@rule
def has_place(s: State, observer: int, seat: int) -> bool:
    """Whether the fields show `seat`, which may be NOBODY."""
    return bool(seat != NOBODY and (s.alive[seat] or seat == observer))


@rule
def count_rivals(o: Any) -> int:
    """The living opponents. They fill the places from 1."""
    rivals = 1
    while rivals < MAX_SEATS - 1 and o.alive[rivals + 1]:
        rivals += 1
    return rivals
