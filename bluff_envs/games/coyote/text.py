"""Coyote in words: the names of moves, events and positions."""

import functools
from collections.abc import Sequence

from bluff_envs.engine.events import EventKind
from bluff_envs.engine.game import HIDDEN, Position
from bluff_envs.engine.state import State
from bluff_envs.games.coyote.state import HIGHEST_BID, RAISES

MOVES = (
    *(f"bid +{step}" for step in range(1, RAISES + 1)),
    *("challenge", "peek", "coyote", "discard open", "discard closed", "point bidder", "point challenger"),
)

EVENTS = (
    EventKind("round", "round {number} began, with {seat} to open"),
    EventKind("deal", "{seat} got the card {card}", "{seat} got a card that only the others see"),
    EventKind("bid", "{seat} bid {number}"),
    EventKind("peek", "{seat} peeked at the centre card and saw {card}", "{seat} peeked at the centre card"),
    EventKind(
        "coyote", "{seat} played the Coyote and added the card {card}", "{seat} played the Coyote and added a card"
    ),
    EventKind("point", "{seat} secretly pointed at {target}", "{seat} made a secret guess"),
    EventKind("show", "{seat} had the card {card}"),
    EventKind("show_centre", "the centre card was {card}"),
    EventKind("show_extra", "the card that {seat} added was {card}"),
    EventKind("replace", "the ? was replaced by {card}"),
    EventKind("total", "the total was {number}"),
    EventKind("guess", "{seat} had pointed at {target}"),
    EventKind("open", "{seat} opened a peek card"),
    EventKind("close", "{seat} closed a peek card"),
    EventKind("discard_open", "{seat} gave up an open peek card"),
    EventKind("discard_closed", "{seat} gave up a closed peek card"),
    EventKind("take_coyote", "{seat} took the Coyote card"),
)

QUESTIONS = {
    "opening": "make the first bid",
    "turn": "bid higher or challenge",
    "after_coyote": "bid higher, and may peek first with an open peek card",
    "after_peek": "bid higher",
    "point": "guess who wins the challenge",
    "discard": "give up a peek card",
}


def name_moves(s: State) -> Sequence[str]:
    return _names(int(s["bid"]))


@functools.cache
def _names(standing_bid: int) -> tuple[str, ...]:
    bids = [f"bid {amount}" for amount in range(standing_bid + 1, HIGHEST_BID + 1)]
    return (*bids, *MOVES[len(bids) :])


def standing(position: Position, names: Sequence[str]) -> str:
    """The bid on the table and what became of it, or nothing before the first."""
    if position["bid"] is None:
        return ""
    text = f"{names[position['bidder']]} bid {position['bid']}"
    if position["challenger"] is not None:
        text += f"; {names[position['challenger']]} challenged"
    if position["total"] is not None:
        text += f"; the total was {position['total']}"
    return text


def describe(position: Position, names: Sequence[str]) -> list[str]:
    lines = []
    for seat, card in enumerate(position["cards"]):
        if not position["alive"][seat]:
            lines.append(f"{names[seat]}: out")
            continue
        facts = [f"card: {card}", f"peek cards: {position['open'][seat]} open, {position['closed'][seat]} closed"]
        if position["peeked"][seat]:
            facts.append("has seen the centre card")
        if position["coyote_holder"] == seat:
            facts.append("holds the Coyote card" if position["extra"] is None else "has played the Coyote card")
        if (guess := position["guesses"][seat]) is not None:
            facts.append("has guessed" if guess == HIDDEN else f"points at {names[guess]}")
        lines.append(f"{names[seat]}: {'; '.join(facts)}")
    lines.append(f"Centre card: {position['centre']}.")
    if position["extra"] is not None:
        lines.append(f"Extra card: {position['extra']}.")
    lines.append(f"Round {position['round']}: {standing(position, names) or 'no bid yet'}.")
    if position["phase"] is not None:
        lines.append(f"{names[position['to_act']]} must {QUESTIONS[position['phase']]}.")
    return lines
