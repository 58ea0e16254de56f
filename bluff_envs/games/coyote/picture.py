"""A Coyote position as a scene."""

from collections.abc import Sequence
from typing import Any

from bluff_envs.engine.events import Card, Event
from bluff_envs.engine.game import HIDDEN, Position
from bluff_envs.engine.scene import Face, Place, Scene
from bluff_envs.games.coyote.text import QUESTIONS, standing

_MIDDLE = {"centre": "centre", "extra": "extra", "replacement": "for the ?"}
_SHOWN = {"show_centre": "centre", "show_extra": "extra", "replace": "replacement"}
_SPECIAL = {
    "?": "The ? stands for the top card of the deck.",
    "max0": "max0 counts as 0, and turns the highest card into 0.",
}
_HELP = {
    "bid": "say that all the cards, seen or not, total at least this",
    "challenge": "say that the standing bid is too high",
    "peek": "close an open peek card to see the centre card, then bid",
    "coyote": "add a card that only you see to the total, then bid",
    "discard open": "give up a peek card that you could still use",
    "discard closed": "give up a peek card that is already used",
}


def scene(position: Position, names: Sequence[str]) -> Scene:
    in_sight = [*position["cards"], *(position[key] for key in _MIDDLE)]
    return Scene(
        places=[_place(position, seat, names) for seat in range(len(position["cards"]))],
        centre=[_face(position[key], caption) for key, caption in _MIDDLE.items() if position[key] is not None],
        standing=standing(position, names),
        question=_question(position, names),
        stage=f"round {position['round']}",
        token_title="peek cards",
        reminders=tuple(text for card, text in _SPECIAL.items() if card in in_sight),
        bluff="bidding above the true total, knowingly or not",
        implied=("deal",),
        move_help=_HELP | _guess_help(position, names),
        numbered=False,
        outcome=() if position["total"] is None else _outcome(position, names),
        count=_count(in_sight) if position["total"] is None else "",
    )


def _question(position: Position, names: Sequence[str]) -> str:
    phase = position["phase"]
    if phase == "point":
        return f"{QUESTIONS[phase]}: {names[position['bidder']]} or {names[position['challenger']]}"
    cannot_peek = phase == "after_coyote" and not position["open"][position["to_act"]]
    return QUESTIONS.get("after_peek" if cannot_peek else phase, "")


def _guess_help(position: Position, names: Sequence[str]) -> dict[str, str]:
    if position["phase"] != "point":
        return {}
    return {
        "point bidder": f"guess that {names[position['bidder']]} wins: the total reaches the bid",
        "point challenger": f"guess that {names[position['challenger']]} wins: the bid is too high",
    }


def showdown(before: Position, after: Position, events: Sequence[Event]) -> tuple[Position, int] | None:
    kinds = [event.kind for event in events]
    if "total" not in kinds or "round" not in kinds:
        return None
    shown: dict[str, Any] = (
        before | {key: after[key] for key in ("open", "closed", "alive")} | {"to_act": None, "phase": None}
    )
    cards, guesses = dict[Any, Any](enumerate(before["cards"])), dict[Any, Any](enumerate(before["guesses"]))
    for event in events[: kinds.index("round")]:
        if event.kind in _SHOWN:
            shown[_SHOWN[event.kind]] = event.card
        elif event.kind == "show":
            cards[event.seat] = event.card
        elif event.kind == "guess":
            guesses[event.seat] = event.target
        elif event.kind == "challenge":
            shown["challenger"] = event.seat
        elif event.kind == "total":
            shown["total"] = event.number
    return shown | {"cards": list(cards.values()), "guesses": list(guesses.values())}, kinds.index("round")


def _outcome(position: Position, names: Sequence[str]) -> tuple[str, ...]:
    cards = [*position["cards"], *(position[key] for key in _MIDDLE)]
    terms = [card for card in cards if isinstance(card, int)]
    cancelled = [max(terms)] if "max0" in cards else []
    signed = "".join(f" {'-' if term < 0 else '+'} {abs(term)}" for term in terms[1:])
    counted = f"{terms[0]}{signed}" + "".join(f" - {each} for max0" for each in cancelled)
    stands = position["total"] >= position["bid"]
    verdict = f"that {'reaches' if stands else 'is below'} the bid of {position['bid']}"
    loser = names[position["challenger" if stands else "bidder"]]
    return f"the total is {counted} = {position['total']}", f"{verdict}, so {loser} lost the round"


def _count(in_sight: Sequence[Card | None]) -> str:
    if not (unseen := in_sight.count(HIDDEN)):
        return ""
    total = sum(card for card in in_sight if isinstance(card, int))
    return f"the numbers in sight add up to {total}, and {unseen} card{' is' if unseen == 1 else 's are'} face down"


def _place(position: Position, seat: int, names: Sequence[str]) -> Place:
    card, guess = position["cards"][seat], position["guesses"][seat]
    remarks = {
        f"bid {position['bid']}": position["bidder"] == seat,
        "challenger": position["challenger"] == seat,
        "peeked": position["peeked"][seat],
        "has the Coyote": position["coyote_holder"] == seat and position["extra"] is None,
        "played the Coyote": position["coyote_holder"] == seat and position["extra"] is not None,
        "has guessed" if guess in (HIDDEN, None) else f"points at {names[guess]}": guess is not None,
    }
    return Place(
        [] if card is None else [_face(card)],
        {kind: position[kind][seat] for kind in ("open", "closed")} if position["alive"][seat] else {},
        [remark for remark, applies in remarks.items() if applies],
    )


def _face(card: Card, caption: str = "") -> Face:
    if card == HIDDEN:
        return Face("", "hidden", caption)
    colour = "#7b3fa0" if isinstance(card, str) else "#b8324a" if card < 0 else "#1f66b0" if card <= 10 else "#8a4b12"
    return Face(str(card), "up", caption, colour)
