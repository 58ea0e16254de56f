"""A Coyote position as a scene."""

from collections.abc import Sequence

from bluff_envs.engine.events import Card
from bluff_envs.engine.game import HIDDEN, Position
from bluff_envs.engine.scene import Face, Place, Scene
from bluff_envs.games.coyote.text import QUESTIONS, standing

_MIDDLE = {"centre": "centre", "extra": "extra", "replacement": "for the ?"}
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
    "point bidder": "guess that the total reaches the bid",
    "point challenger": "guess that the bid is too high",
}


def scene(position: Position, names: Sequence[str]) -> Scene:
    in_sight = [*position["cards"], *(position[key] for key in _MIDDLE)]
    return Scene(
        places=[_place(position, seat, names) for seat in range(len(position["cards"]))],
        centre=[_face(position[key], caption) for key, caption in _MIDDLE.items() if position[key] is not None],
        standing=standing(position, names),
        question=QUESTIONS.get(position["phase"], ""),
        stage=f"round {position['round']}",
        token_title="peek cards",
        reminders=tuple(text for card, text in _SPECIAL.items() if card in in_sight),
        bluff="bidding above the true total, knowingly or not",
        implied=("deal",),
        move_help=_HELP,
        numbered=False,
    )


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
