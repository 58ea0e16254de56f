"""Some games that are played to their ends on one batch, while watchers count or record them."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.seating import VACANT, Seating, batch_needs
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.game import Game
from bluff_envs.replays.format import Move, Replay

Save = Callable[[Replay], None]


class Watcher:
    def before_moves(self, rows: Ints, actions: Ints) -> None:
        pass

    def after_moves(self) -> None:
        pass

    def ended(self, rows: Ints) -> None:
        pass

    def dealt(self) -> None:
        """The match's next game has begun at every table."""


class Round:
    """Table i plays `Table(game, seed=seed, index=indices[i], **options)`, with `agents[who[i, seat]]` in each seat.

    In a match each later game has the next index. It begins when all tables have finished the one before.
    """

    def __init__(
        self,
        game: Game,
        agents: Sequence[Agent],
        who: Ints,
        seed: int,
        indices: Ints,
        options: dict[str, Any],
        count_ended: Callable[[int], None],
        history: int = 0,
        match: int = 1,
    ) -> None:
        self.seed, self.indices, self.options, self._count_ended = seed, indices, options, count_ended
        keywords: dict[str, Any] = options | batch_needs(agents, history) | {"match": match}
        self.seating = Seating(TableBatch(game, len(indices), seed=seed, indices=indices, **keywords), agents)
        self.rows = np.arange(len(indices))
        """The tables that are still playing."""
        self.seating.seat(self.rows, who)
        self.watchers: list[Watcher] = []
        self.script: deque[Move] = deque()
        """For a round of one table: the moves of a saved game, which are made in place of asking the agents."""

    def goes_on(self) -> bool:
        """Drop the games that have ended, and say whether any are left."""
        over = self.seating.batch.to_act[self.rows] < 0
        if over.any():
            for watcher in self.watchers:
                watcher.ended(self.rows[over])
            self.rows = self.rows[~over]
        self._count_ended(int(over.sum()))
        batch = self.seating.batch
        if len(self.rows) or batch.game_numbers[0] == batch.match:
            return bool(len(self.rows))
        self.rows, self.indices = np.arange(batch.size), self.indices + 1
        batch.reseed(self.rows, self.seed, self.indices)
        batch.restart(self.rows)
        for watcher in self.watchers:
            watcher.dealt()
        return self.goes_on()

    def decide(self) -> Ints:
        if not self.script:
            return self.seating.decide(self.rows)
        decision = self.script.popleft().decision(self.seating.batch.table(0))
        self.seating.remarks = {0: decision}
        return np.array([decision.action])

    def names_at(self, row: int, names: Sequence[str]) -> list[str]:
        """Who sits in each seat, given the agents' names."""
        return [names[agent] for agent in self.seating.who[row] if agent != VACANT]

    def move(self, actions: Ints) -> None:
        for watcher in self.watchers:
            watcher.before_moves(self.rows, actions)
        self.seating.play(self.rows, actions)
        for watcher in self.watchers:
            watcher.after_moves()

    def finish(self) -> None:
        while self.goes_on():
            self.move(self.decide())


class Recorder(Watcher):
    """Keeps each table's moves until its game ends, and then gives `save` the replay."""

    def __init__(self, save: Save, played: Round, names: Sequence[str]) -> None:
        self._save, self._seating, self._names = save, played.seating, names
        self._played = played
        self._moves: dict[int, list[Move | int]] = defaultdict(list)

    def before_moves(self, rows: Ints, actions: Ints) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            remark = self._seating.remarks.get(row)
            self._moves[row].append(action if remark is None else Move.of(remark, self._seating.batch.table(row)))

    def ended(self, rows: Ints) -> None:
        game = self._seating.batch.game
        for row in rows.tolist():
            names = self._played.names_at(row, self._names)
            index, moves = int(self._played.indices[row]), self._moves.pop(row, [])
            self._save(Replay.from_moves(game, self._played.options, self._played.seed, index, names, moves))
