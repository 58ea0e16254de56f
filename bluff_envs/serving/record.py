"""A table as it is stored: who sits where, the score, and the seed and moves of the present game."""

import hashlib
import secrets
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from bluff_envs.agents.agent import Request
from bluff_envs.engine.options import OptionValue
from bluff_envs.engine.randomness import MAX_SEED
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.errors import JOINERS
from bluff_envs.replays.format import Move

YOU = "you"
_NICKNAMES = ("Hare", "Fox", "Owl", "Bear", "Lynx", "Crow")
"""For the agents' seats, which are easier to tell apart by these than by copies of one long name."""


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Seat(_Part):
    """Who owns a seat and who plays it are separate.

    Its owner is the person whose token has the hash `key`, if there is one. Its player is `agent`, or else the owner.
    An agent in a seat that has an owner is a stand-in. A seat with neither is free.
    """

    name: str = ""
    key: str | None = None
    agent: str | None = None
    """The name that loaded it on the command line. It is only ever looked up, and never loaded from here."""
    label: str = ""
    wins: int = 0
    ready: bool = False
    """Whether its owner has asked for a rematch."""
    invitation: str | None = None
    """A code that makes whoever gives it the owner of this seat, once."""
    offered: bool = False
    """Whether the table's own link will do in place of that code."""

    @property
    def is_owned(self) -> bool:
        return self.key is not None

    @property
    def is_free(self) -> bool:
        return not self.is_owned and self.agent is None

    @property
    def is_invited(self) -> bool:
        return self.offered or self.invitation is not None

    def withdraw_invitation(self) -> None:
        self.invitation, self.offered = None, False

    def take(self, name: str) -> str:
        """Make a person its owner and its player, and return their token."""
        token = secrets.token_urlsafe(24)
        self.name, self.key, self.agent, self.ready = name, hashed(token), None, False
        self.withdraw_invitation()
        return token


class Played(_Part):
    move: str
    agent: str | None = None
    """None for a person."""
    note: str | None = None
    replaced: bool = False
    say: str | None = None
    requests: tuple[Request, ...] = ()

    def as_move(self, credit: str | None = None) -> Move:
        note = "; ".join(filter(None, (credit, self.note))) or None
        return Move(self.move, note, self.replaced, self.say, self.requests)


class Record(_Part):
    format: Literal["bluff_envs.table"] = "bluff_envs.table"
    version: Literal[1, 2] = 2
    id: str = Field(pattern=r"^[\w-]{8,64}$")
    game: str
    options: dict[str, OptionValue]
    seats: list[Seat]
    host: int
    number: int = 1
    """Of the present game at this table."""
    seed: int = Field(ge=0, le=MAX_SEED)
    moves: list[Played] = []
    scored: bool = False
    """Whether the game is over, counted in the score and saved as a replay."""

    @field_validator("version")
    @classmethod
    def _migrate(cls, version: int) -> int:
        """Version 2 added fields to a seat and a move, whose defaults are right for version 1."""
        return 2

    def names(self, viewer: int | None = None) -> list[str]:
        """Each seat's name, all different, with the viewer as "you"."""
        seats = zip(self.seats, SEAT_NAMES if self.options.get("talk") else _NICKNAMES, strict=False)  # as models say
        wanted = [each.name or (f"Seat {at + 1}" if each.is_free else own) for at, (each, own) in enumerate(seats)]
        looks, names = [name.lower().translate(dict.fromkeys(map(ord, JOINERS))) for name in wanted], []
        for at, name in enumerate(wanted):
            alike = looks.count(looks[at]) > 1 or looks[at] == YOU
            names.append(YOU if at == viewer else f"{name} #{at + 1}" if alike else name)
        return names


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()
