"""The decisions of a round of games, as the columns of a dataset."""

from collections.abc import Sequence

import numpy as np

from bluff_envs.agents.seating import Seating
from bluff_envs.arena.rounds import Watcher
from bluff_envs.engine import events
from bluff_envs.engine.batch import Ints, TableBatch

Columns = dict[str, np.ndarray]
NO_CLAIM = -1


class Decisions(Watcher):
    """`who[table, seat]` is the number of each seat's agent in the dataset."""

    def __init__(
        self, batch: TableBatch, who: Ints, history: int, secrets: bool, seating: Seating | None = None
    ) -> None:
        self._batch, self._who, self._history, self._secrets, self._seating = batch, who, history, secrets, seating
        self._steps: list[Columns] = []
        self._read = np.zeros(batch.size, np.int64)
        batch.stored_events_since(self._read)

    def before_moves(self, rows: Ints, actions: Ints, replaced: Sequence[bool] | None = None) -> None:
        batch, seats = self._batch, self._batch.to_act[rows]
        if replaced is None:
            remarks = self._seating.remarks if self._seating else {}
            replaced = np.isin(rows, [row for row, each in remarks.items() if each.replaced]).tolist()
        step: Columns = {
            "observation": batch.game.with_history(batch.observations[rows], self._history),
            "action_mask": batch.masks[rows],
            "action": np.asarray(actions, np.int64),
            "seat": seats.astype(np.int8),
            "game": rows.copy(),
            "bluff": np.full(len(rows), NO_CLAIM, np.int8),
            "agent": self._who[rows, seats].astype(np.int32),
            "replaced": np.array(replaced, np.bool_),
        }
        self._steps.append(step | ({"secrets": batch.secrets(rows, seats)} if self._secrets else {}))

    def after_moves(self) -> None:
        tables, stored = self._batch.stored_events_since(self._read)
        claims, step = stored[:, events.BLUFF] != events.NONE, self._steps[-1]
        places = np.searchsorted(step["game"], tables[claims])
        np.maximum.at(step["bluff"], places, stored[claims, events.BLUFF].astype(np.int8))

    def columns(self, first_game: int) -> Columns:
        """Game by game, in the order of play. Call this once, when all have ended."""
        if not self._steps:
            return {}
        order = np.concatenate([step["game"] for step in self._steps]).argsort(kind="stable")
        found = {name: np.concatenate([step.pop(name) for step in self._steps])[order] for name in list(self._steps[0])}
        tables = found["game"]
        found["return"] = self._batch.payouts[tables, found["seat"]].astype(np.float32)
        found["players"] = self._batch.num_players[tables].astype(np.int8)
        return found | {"game": tables + first_game}
