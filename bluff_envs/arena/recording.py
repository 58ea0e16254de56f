"""Saving the games of a batch as replays."""

from collections.abc import Sequence
from typing import Any

from bluff_envs.agents.seating import VACANT, Seating
from bluff_envs.arena.replays import Move, Replay, ReplayWriter
from bluff_envs.engine.batch import Ints


class Recorder:
    """Keeps each table's moves until its game ends."""

    def __init__(
        self,
        writer: ReplayWriter,
        seating: Seating,
        names: Sequence[str],
        options: dict[str, Any],
        seed: int,
        indices: Ints,
    ) -> None:
        self._writer, self._seating, self._names = writer, seating, names
        self._options, self._seed, self._indices = options, seed, indices
        self._moves: dict[int, list[Move | int]] = {row: [] for row in range(seating.batch.size)}

    def note(self, rows: Ints, actions: Ints) -> None:
        """Call this before the moves are made."""
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            remark = self._seating.remarks.get(row)
            if remark is None:
                self._moves[row].append(action)
            else:
                name = self._seating.batch.table(row).move_name(action)
                self._moves[row].append(Move(name, remark.note, remark.replaced))

    def save(self, rows: Ints) -> None:
        game = self._seating.batch.game
        for row in rows.tolist():
            names = [self._names[agent] for agent in self._seating.who[row] if agent != VACANT]
            index, moves = int(self._indices[row]), self._moves.pop(row)
            self._writer.write(Replay.from_moves(game, self._options, self._seed, index, names, moves))
