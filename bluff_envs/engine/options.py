"""A game's options: their ranges, and how a table's record stores them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bluff_envs.errors import BadInput, brief, unknown, whole_number

OptionValue = int | bool | str


@dataclass(frozen=True)
class Option:
    """A switch, a whole number from `low` to `high`, or one of `choices`. Rules read it as an int field."""

    name: str
    default: OptionValue
    doc: str
    choices: tuple[str, ...] = ()
    low: int = 0
    high: int = 1
    listed: bool = True
    """If False, a table's `options` have it only where it is not the default.

    Use that for an option that is added to a released game, so that the game's texts and files stay as they were.
    """

    def is_listed(self, value: OptionValue) -> bool:
        return self.listed or value != self.default

    def encode(self, value: Any) -> int:
        """Check a user's value, and give the int that stands for it."""
        if self.choices:
            if not isinstance(value, str) or value.strip().lower() not in self.choices:
                raise unknown(self.name, value, self.choices)
            return self.choices.index(value.strip().lower())
        if isinstance(self.default, bool):
            if not isinstance(value, bool | np.bool_):
                raise BadInput(f"{self.name} must be true or false, not {brief(value)}.")
            return int(value)
        return whole_number(self.name, value, self.low, self.high)

    def decode(self, stored: int) -> OptionValue:
        if self.choices:
            return self.choices[stored]
        return bool(stored) if isinstance(self.default, bool) else int(stored)
