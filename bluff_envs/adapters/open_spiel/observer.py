"""What a seat knows, as OpenSpiel's strings and tensors."""

import json
from typing import Any

import numpy as np

from bluff_envs.engine.events import decode, in_order, refill_ring, seen_by
from bluff_envs.engine.game import Game
from bluff_envs.engine.table import Observation, Table


def _seen(table: Table, seat: int) -> list[list[int]]:
    return in_order([seen_by(row, seat) for row in table.stored_events()], table.game.event_kinds)


def observation_string(table: Table, seat: int) -> str:
    return f"seat {seat}: {json.dumps(table.snapshot(seat), separators=(',', ':'))}"


def information_string(table: Table, seat: int) -> str:
    """The position, and then every event as the seat saw it."""
    events = (decode(row, table.game.event_kinds, table.game.cards)[:-1] for row in _seen(table, seat))
    told = (" ".join("-" if part is None else str(part) for part in event).rstrip(" -") for event in events)
    return f"{observation_string(table, seat)}\n{'; '.join(told)}"


def observe(table: Table, seat: int, history: int) -> Observation:
    """`table.observe`, but the same for all tables with one information string."""
    if history:
        table = table.clone()
        refill_ring(table.record, _seen(table, seat))
    return table.observe(seat, history)


class Observer:
    """In the form that `make_py_observer` must return."""

    def __init__(self, game: Game, perfect_recall: bool, history: int) -> None:
        self._history = history if perfect_recall else 0
        self._string = information_string if perfect_recall else observation_string
        self.tensor = np.zeros(game.observation_size(self._history), np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: Any, player: int) -> None:
        table = state.node.shared_table
        self.tensor[:] = 0 if table is None else observe(table, player, self._history)["observation"]

    def string_from(self, state: Any, player: int) -> str:
        table = state.node.shared_table
        return f"seat {player}" if table is None else self._string(table, player)
