"""What a picture of a position shows, as plain data. Games describe it, and `viewing` draws it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

_ONE = {"coins": "coin", "points": "point", "dice": "die", "discs": "disc"}


@dataclass(frozen=True)
class Face:
    """A card on the table. A hidden one has no label."""

    label: str
    state: Literal["up", "hidden", "lost"] = "up"
    caption: str = ""
    colour: str = "#3d5a80"
    """As #rrggbb, dark enough for white text."""
    emblem: tuple[tuple[float, float], ...] = ()
    """The corners of a shape, from (0, 0) at the top left to (10, 10)."""


@dataclass(frozen=True)
class Place:
    """What lies in front of one seat."""

    cards: list[Face]
    tokens: dict[str, int] = field(default_factory=dict)
    """How many it has of each kind: "coins", "open" and "closed" have art of their own."""
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Scene:
    places: list[Place]
    centre: list[Face] = field(default_factory=list)
    standing: str = ""
    """The claim or bid on the table."""
    question: str = ""
    """What the seat to act must do, to follow the word "must"."""
    stage: str = ""
    """How far the game is, such as "round 3"."""
    token_title: str = ""
    """What the tokens are called together."""
    reminders: tuple[str, ...] = ()
    """Sentences that a newcomer needs in order to read this position."""
    bluff: str = ""
    """What a claim that is marked as a bluff is, such as "a bid above the true total"."""
    implied: tuple[str, ...] = ()
    """Kinds of event that the table shows anyway, and that a list of events may leave out."""
    move_help: Mapping[str, str] = field(default_factory=dict)
    """What the moves do, by name or by first word, for a person who is to act."""
    numbered: bool = True
    """Whether a person may pick a move by its number in a list. Not where that could be taken for an amount."""
    outcome: tuple[str, ...] = ()
    """Sentences that work out a showdown: the count, and who lost."""
    count: str = ""
    """What the viewer can add up for itself, such as the cards that it sees."""


def token_text(kind: str, count: int) -> str:
    return f"{count} {_ONE.get(kind, kind) if count == 1 else kind}"


def described_by(
    scene: Callable[[dict[str, Any], Sequence[str]], Scene],
) -> Callable[[dict[str, Any], Sequence[str]], list[str]]:
    """A game's `describe`, which says in words what its `scene` shows."""

    def describe(position: dict[str, Any], names: Sequence[str]) -> list[str]:
        shown, lines = scene(position, names), []
        for name, place, alive in zip(names, shown.places, position["alive"], strict=False):
            cards = ", ".join(face.label or "hidden" for face in place.cards)
            facts = [cards, *(token_text(*each) for each in place.tokens.items()), *place.remarks]
            lines.append(
                f"{name}: {'; '.join(filter(None, facts)) if alive else '; '.join(filter(None, [cards, 'out']))}"
            )
        lines += [": ".join(filter(None, (shown.stage.capitalize(), shown.standing))) + ".", *shown.reminders]
        return lines + [f"{names[position['to_act'] or 0]} must {shown.question}."] * bool(shown.question)

    return describe
