"""Checks that the games' `arrange` functions share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from bluff_envs.engine.events import Card
from bluff_envs.engine.randomness import any_place, below
from bluff_envs.engine.state import State, count_living
from bluff_envs.errors import BadInput, as_list, brief, is_sequence, unknown, whole_number

MAX_DRAWS = 8


def check_keys(setup: object, keys: Sequence[str]) -> None:
    if not isinstance(setup, Mapping):
        raise BadInput(f"setup must be a dict with any of {', '.join(keys)}, not {brief(setup)}.")
    for key in setup:
        if key not in keys:
            raise unknown("setup key", key, keys)


def listed(what: str, value: Any, shortest: int, longest: int) -> list[Any]:
    """`value` as a list of an allowed length."""
    entries = as_list(f"setup: {what}", value) if is_sequence(value) else None
    if entries is None or not shortest <= len(entries) <= longest:
        length = f"{longest}" if shortest == longest else f"{shortest} to {longest}"
        raise BadInput(f"setup: {what} must be a list of {length} entries, not {brief(value)}.")
    return entries


def per_seat(s: State, setup: Mapping[str, Any], key: str) -> list[Any] | None:
    """The setup's list with one entry a seat, if it has one."""
    if setup.get(key) is None:
        return None
    return listed(f"{key} (one entry a seat)", setup[key], int(s.num_players), int(s.num_players))


def card_id(what: str, card: Any, cards: Sequence[Card]) -> int:
    spelled = card.strip().lower() if isinstance(card, str) else card
    if isinstance(card, bool) or not isinstance(card, str | int | np.integer) or spelled not in cards:
        raise unknown(f"card in setup {what}:", card, cards)
    return cards.index(spelled)  # type: ignore[arg-type]


def card_ids(what: str, value: Any, cards: Sequence[Card], most: int) -> list[int]:
    return [] if value is None else [card_id(what, card, cards) for card in listed(what, value, 0, most)]


def unused_cards(used: Iterable[int], cards: Sequence[Card], copies: int) -> list[int]:
    """The cards that the setup leaves to be dealt."""
    counts = Counter(used)
    for card, count in counts.items():
        if count > copies:
            raise BadInput(f"setup uses the card {cards[card]!r} {count} times, but the game has only {copies}.")
    return [card for card in range(len(cards)) for _ in range(copies - counts[card])]


def take_any(s: State, cards: list[int]) -> int:
    """Remove and return a random one of `cards`."""
    if not cards:
        raise BadInput("setup has more draws than the deck holds after the deal. Give fewer draws.")
    return cards.pop(any_place(s, cards))


def living_seat(s: State, what: str, seat: Any) -> int:
    number = whole_number(f"setup: {what}", seat, 0, int(s.num_players) - 1)
    if not s.alive[number]:
        raise BadInput(f"setup: {what} is seat {number}, which is out. Name a living seat.")
    return number


def choose_start(s: State, setup: Mapping[str, Any]) -> int:
    """The first player: the setup's, or a random living one."""
    if count_living(s) < 2:
        raise BadInput("setup leaves fewer than two living seats. A game needs at least two.")
    if setup.get("start") is not None:
        return living_seat(s, "start", setup["start"])
    return int(np.flatnonzero(s.alive)[below(s, count_living(s))])
