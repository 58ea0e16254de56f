"""One seat's window on a table, for agents that `choose`."""

from typing import Any

from bluff_envs.engine.events import Event
from bluff_envs.engine.game import Game, Position
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.options import OptionValue
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.table import Observation, Table
from bluff_envs.engine.talk import Speech
from bluff_envs.errors import BadInput, brief


class View:
    """What one seat knows at one moment. It holds a copy from which all hidden cards have been removed."""

    def __init__(self, table: Table, seat: int, seed: int = 0) -> None:
        if not isinstance(table, Table):
            raise BadInput(f"table must be a Table, not {brief(table)}.")
        self._table = table._concealed(seat)
        self.seat = seat
        self.seed = check_seed(seed)
        """A seed for the agent's own random choices at this decision. Using it makes evaluations repeat."""
        self.error: str | None = None
        """When a move is asked for again: why the last reply was refused."""
        self.note: str | None = None
        """An agent may set this to keep a remark with its move in a replay."""
        self.say: str | None = None
        """At a table with `talk`, an agent may set this to say it aloud with its move."""
        self.requests: list[Any] = []
        """A `Request` for each time that a language model has been asked for this move."""

    @property
    def game(self) -> Game:
        return self._table.game

    @property
    def options(self) -> dict[str, OptionValue]:
        return self._table.options

    @property
    def talk(self) -> bool:
        return self._table.talk

    @property
    def speech(self) -> tuple[Speech, ...]:
        return self._table.speech

    @property
    def match(self) -> int:
        return self._table.match

    @property
    def game_number(self) -> int:
        return self._table.game_number

    @property
    def rules(self) -> str:
        """The game's rules as text, with any changes that this table's options make."""
        return self.game.rules_with(self.options)

    @property
    def observation(self) -> Observation:
        return self._table.observe(self.seat)

    @property
    def fields(self) -> dict[str, Floats]:
        """The observation's named fields, in the game's units."""
        return self.game.fields(self.observation)

    def legal_moves(self) -> list[str]:
        return self._table.legal_moves() if self._table.to_act == self.seat else []

    def events(self) -> list[Event]:
        return self._table.events(self.seat)

    def earlier_events(self) -> list[Event]:
        """Those of the match's earlier games."""
        return self._table.earlier_events(self.seat)

    def snapshot(self) -> Position:
        return self._table.snapshot(self.seat)

    def describe(self) -> str:
        return self._table.describe(self.seat)

    def resample(self, seed: int | None = None) -> Table:
        """A table that looks the same from this seat, with the hidden cards dealt at random."""
        return self._table.resample(self.seat, seed)


def table_and_seat(table: Table | View, seat: int | None) -> tuple[Table, int]:
    """The checked arguments of a function that takes a View, or else a Table and a seat."""
    if isinstance(table, View):
        if seat is not None and table._table._seat(seat) != table.seat:
            raise BadInput(f"This is the view of seat {table.seat}, so seat cannot be {seat}.")
        return table._table, table.seat
    if not isinstance(table, Table):
        raise BadInput(f"table must be a Table or a View, not {brief(table)}.")
    return table, table._seat(seat)  # type: ignore[arg-type]
