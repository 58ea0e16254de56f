"""Saving the games of a round as replays."""

from collections.abc import Callable, Sequence

from bluff_envs.agents.seating import VACANT
from bluff_envs.arena.rounds import Round, Watcher
from bluff_envs.engine.batch import Ints
from bluff_envs.replays.format import Move, Replay


class Recorder(Watcher):
    """Keeps each table's moves until its game ends, and then gives `save` the replay."""

    def __init__(self, save: Callable[[Replay], None], played: Round, names: Sequence[str]) -> None:
        self._save, self._seating, self._names = save, played.seating, names
        self._options, self._seed, self._indices = played.options, played.seed, played.indices
        self._moves: dict[int, list[Move | int]] = {row: [] for row in played.rows.tolist()}

    def before_moves(self, rows: Ints, actions: Ints) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            remark = self._seating.remarks.get(row)
            if remark is None:
                self._moves[row].append(action)
            else:
                name = self._seating.batch.table(row).move_name(action)
                self._moves[row].append(Move(name, remark.note, remark.replaced))

    def ended(self, rows: Ints) -> None:
        game = self._seating.batch.game
        for row in rows.tolist():
            names = [self._names[agent] for agent in self._seating.who[row] if agent != VACANT]
            index, moves = int(self._indices[row]), self._moves.pop(row)
            self._save(Replay.from_moves(game, self._options, self._seed, index, names, moves))
