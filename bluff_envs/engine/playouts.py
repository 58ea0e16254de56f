"""Records that are played on from where they stand, by the batch's kernels. Nothing here is checked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.kernels import REFRESH
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.state import MAX_SEATS


def fresh_streams(states: NDArray[Any], rng: np.random.Generator) -> None:
    states["rng"] = rng.bit_generator.random_raw(len(states))


class Playouts:
    """Takes over an array of records. Its arrays are TableBatch's, and hold a row only once `advance` has run it."""

    def __init__(self, game: Game, states: NDArray[Any], history: int = 0) -> None:
        self.game, self.states, self.history = game, states, history
        size = len(states)
        self.observations = np.empty((size, game.observation_size(history)), np.float32)
        self.masks = np.empty((size, game.num_actions), np.int8)
        self.to_act = np.empty(size, np.int64)
        self.alive = np.empty((size, MAX_SEATS), np.bool_)
        unread = (np.empty((size, MAX_SEATS)), np.empty(size, np.bool_), np.empty(size, np.bool_))
        self._outputs = (self.observations, self.masks, self.to_act, self.alive, *unread)

    def advance(self, rows: Ints, commands: Ints) -> None:
        rows, commands = np.ascontiguousarray(rows, np.int64), np.ascontiguousarray(commands, np.int64)
        self.game.kernels.advance(self.states, rows, commands, False, *self._outputs)
        if self.history:
            self.game.kernels.history(self.states, rows, self.to_act[rows], rows, self.observations)

    def refresh(self) -> "Playouts":
        """Work out every record's legal moves and observation."""
        self.advance(np.arange(len(self.states)), np.full(len(self.states), REFRESH))
        return self

    def observe(self, rows: Ints, seat: int) -> Floats:
        """A seat's default observations."""
        out = np.empty((len(rows), self.game.observation.size), np.float32)
        self.game.kernels.observe(self.states, rows.astype(np.int64), np.full(len(rows), seat, np.int64), out)
        return out
