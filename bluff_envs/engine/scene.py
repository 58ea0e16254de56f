"""What a picture of a position shows, as plain data. Games describe it, and `viewing` draws it."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Face:
    """A card on the table. A hidden one has no label."""

    label: str
    state: Literal["up", "hidden", "lost"] = "up"
    caption: str = ""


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
