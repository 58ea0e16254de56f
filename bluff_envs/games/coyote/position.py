"""Coyote positions as plain data: setups in, snapshots out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.events import KIND, SEAT, Card, Rows
from bluff_envs.engine.game import HIDDEN, Limits, Position
from bluff_envs.engine.setup import (
    MAX_DRAWS,
    card_id,
    card_ids,
    check_keys,
    choose_start,
    living_seat,
    per_seat,
    take_any,
    unused_cards,
)
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State, sit_out
from bluff_envs.engine.table import copy_records
from bluff_envs.errors import BadInput, whole_number
from bluff_envs.games.coyote.rules import open_bidding, starting_open
from bluff_envs.games.coyote.state import (
    CARDS,
    DECK_SIZE,
    NEW_ROUND,
    NO_BID,
    NO_CARD,
    PEEK_CARDS,
    PEEKED,
    PHASES,
    QUESTION,
    RAISES,
    TRICKSTER,
)
from bluff_envs.games.coyote.totals import cards_in_play, holds, total_of


def limits(options: Mapping[str, Any]) -> Limits:
    seats = options["num_players"]
    round_ = RAISES + (PEEK_CARDS + 1) * seats + 2  # bids, peeks, guesses, the Coyote and a discard
    return Limits(PEEK_CARDS * seats * round_, -1 / (seats - 1), 1.0, zero_sum=True)


def arrange(s: State, setup: Mapping[str, Any]) -> None:
    check_keys(setup, ("start", "draws", "cards", "centre", "open", "closed", "coyote_holder"))
    given = per_seat(s, setup, "cards")
    _arrange_peek_cards(s, setup, given)

    draws = card_ids("draws", setup.get("draws"), CARDS, MAX_DRAWS)
    named = [None if isinstance(card, str) and card.strip().lower() == HIDDEN else card for card in given or []]
    cards = [None if card is None else card_id("cards", card, CARDS) for card in named or [None] * int(s.num_players)]
    centre = None if setup.get("centre") is None else card_id("centre", setup["centre"], CARDS)
    spare = unused_cards([card for card in (*draws, *cards, centre) if card is not None], CARDS, 1)
    for seat, card in enumerate(cards):
        s.cards[seat] = NO_CARD if not s.alive[seat] else take_any(s, spare) if card is None else card
    s.centre = take_any(s, spare) if centre is None else centre
    deck = draws + [take_any(s, spare) for _ in range(len(spare))]
    s.top = DECK_SIZE - len(deck)
    s.deck[s.top :] = deck

    s.to_act = choose_start(s, setup)
    if setup.get("coyote_holder") is not None:
        if s.variant != TRICKSTER:
            raise BadInput('setup has a coyote_holder, which only Trickster has. Pass variant="trickster".')
        s.coyote_holder = living_seat(s, "coyote_holder", setup["coyote_holder"])


def _arrange_peek_cards(s: State, setup: Mapping[str, Any], cards: list[Any] | None) -> None:
    opens, closeds = (
        None if counts is None else [whole_number(f"setup: {key}", count, 0, PEEK_CARDS) for count in counts]
        for key in ("open", "closed")
        for counts in [per_seat(s, setup, key)]
    )
    for seat in range(s.num_players):
        most = 0 if cards is not None and cards[seat] is None else PEEK_CARDS
        open_ = opens[seat] if opens else max(min(starting_open(s), most - (closeds[seat] if closeds else 0)), 0)
        closed = closeds[seat] if closeds else max(min(PEEK_CARDS - starting_open(s), most - open_), 0)
        if open_ + closed > PEEK_CARDS:
            raise BadInput(f"setup gives seat {seat} {open_ + closed} peek cards, open and closed. The most is 3.")
        if cards is not None and (cards[seat] is None) != (open_ + closed == 0):
            raise BadInput(
                f"setup gives seat {seat} the card {cards[seat]!r} and {open_ + closed} peek cards. "
                "A seat that is out has None in cards, and no open or closed peek cards."
            )
        s.open[seat], s.closed[seat] = open_, closed
        if open_ + closed == 0:
            sit_out(s, seat)


def snapshot(s: State) -> Position:
    seats = int(s["num_players"])
    shown = cards_in_play(s) if s["shown"] else 0
    return {
        "cards": [_card(card) for card in s["cards"][:seats]],
        "centre": _card(s["centre"]),
        "extra": _card(s["extra"]),
        "deck": [CARDS[card] for card in s["deck"][s["top"] :]],
        "open": s["open"][:seats].tolist(),
        "closed": s["closed"][:seats].tolist(),
        "coyote_holder": _seat(s["coyote_holder"]),
        "round": int(s["round_number"]),
        "phase": None if s["to_act"] == NOBODY else PHASES[s["phase"]],
        "bid": None if s["bid"] == NO_BID else int(s["bid"]),
        "bidder": _seat(s["bidder"]),
        "challenger": _seat(s["challenger"]),
        "peeked": [bool(flag) for flag in s["peeked"][:seats]],
        "guesses": [_seat(seat) for seat in s["guess"][:seats]],
        "total": int(total_of(shown)) if shown else None,
        "replacement": CARDS[s["deck"][s["top"]]] if holds(shown, QUESTION) else None,
    }


def conceal(position: Position, seat: int) -> Position:
    unseen = {"deck": [HIDDEN] * len(position["deck"])}
    if position["total"] is not None:
        return unseen

    def hide(value: Any, visible: bool) -> Any:
        return value if visible or value is None else HIDDEN

    return unseen | {
        "cards": [hide(card, owner != seat) for owner, card in enumerate(position["cards"])],
        "centre": hide(position["centre"], position["peeked"][seat]),
        "extra": hide(position["extra"], position["coyote_holder"] == seat),
        "guesses": [hide(guess, owner == seat) for owner, guess in enumerate(position["guesses"])],
    }


def hidden_facts(s: State, seat: int, names: Sequence[str]) -> dict[str, dict[str, bool]]:
    if s["shown"]:
        return {}
    facts = {}
    if s["bid"] != NO_BID:
        facts[f"the bid of {s['bid']}"] = {"stands": bool(total_of(cards_in_play(s)) >= s["bid"])}
    if (own := s["cards"][seat]) != NO_CARD:
        facts[f"the card in front of {names[seat]} is"] = {
            str(card): bool(own == index) for index, card in enumerate(CARDS)
        }
    return facts


def rewind(states: NDArray[Any], events: Rows) -> int | None:
    """Back to the start of the round, with the same cards. A showdown leaves nothing of earlier rounds hidden."""
    starts = np.flatnonzero(events[:, KIND] == NEW_ROUND)
    if states["shown"][0] or states["to_act"][0] == NOBODY or not len(starts):
        return None
    if states["extra"][0] != NO_CARD:
        states["top"] -= 1
        states["deck"][:, states["top"][0]] = states["extra"]
    round_ = events[starts[-1] :]
    peeks = np.bincount(round_[round_[:, KIND] == PEEKED, SEAT], minlength=MAX_SEATS)
    states["open"] += peeks
    states["closed"] -= peeks
    opened = copy_records(states[:1])
    open_bidding(opened[0], int(round_[0, SEAT]))
    for name in [name for name in states.dtype.names or () if np.any(opened[name] != states[name][:1])]:
        states[name] = opened[name]
    return int(starts[-1])


def _card(card: int) -> Card | None:
    return None if card == NO_CARD else CARDS[card]


def _seat(seat: int) -> int | None:
    return None if seat == NOBODY else int(seat)


def claim_facts(position: Position, seat: int) -> dict[str, Any]:
    lives = [sum(pair) for pair in zip(position["open"], position["closed"], strict=True)]
    return {
        "held": position["cards"][seat],
        "sees": " ".join(str(card) for at, card in enumerate(position["cards"]) if at != seat and card is not None),
        "standing_bid": position["bid"],
        "lives": lives[seat],
        "most_rival_lives": max(lives[:seat] + lives[seat + 1 :]),
    }
