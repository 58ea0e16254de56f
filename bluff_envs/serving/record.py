"""A table as it is stored: who sits where, the score, and the seed and moves of the present game."""

import hashlib
import secrets
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from bluff_envs.engine.options import OptionValue
from bluff_envs.engine.randomness import MAX_SEED


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Seat(_Part):
    """A person's if it has a `key`, an agent's while it has an `agent`, and otherwise free."""

    name: str = ""
    key: str | None = None
    """A hash of the token that holds it."""
    agent: str | None = None
    """The name that loaded it on the command line. It is only ever looked up, and never loaded from here."""
    label: str = ""
    wins: int = 0
    offered: bool = False
    """Whether a newcomer may take it over."""

    @property
    def is_free(self) -> bool:
        return self.key is None and self.agent is None

    def take(self, name: str) -> str:
        """Give it to a person, and return their token."""
        token = secrets.token_urlsafe(24)
        self.name, self.key, self.agent, self.offered = name, hashed(token), None, False
        return token


class Played(_Part):
    move: str
    agent: str | None = None
    """None for a person."""
    note: str | None = None
    replaced: bool = False


class Record(_Part):
    format: Literal["bluff_envs.table"] = "bluff_envs.table"
    version: Literal[1] = 1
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


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()
