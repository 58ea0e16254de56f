"""Playing many games at once for agents that `choose`, each of whose replies may take long.

Only the waiting for those agents happens in other threads. The tables, the other agents and the files stay in this one.
"""

import contextvars
import functools
import queue
import threading
from collections.abc import Callable, Sequence
from typing import Any

from bluff_envs.agents.waiting import abandoned
from bluff_envs.arena.recording import Recorder
from bluff_envs.arena.rounds import Round
from bluff_envs.replays.format import Replay
from bluff_envs.replays.storage import ReplayWriter

MAX_CONCURRENCY = 1024


class _Askers:
    """Daemon threads, since a pool's would keep Ctrl-C waiting for every call that is under way."""

    def __init__(self) -> None:
        self.replies: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()
        self._questions: queue.SimpleQueue[tuple[int, Round] | None] = queue.SimpleQueue()
        self._given_up = threading.Event()
        self._threads = 0

    def ask(self, number: int, game: Round, waiting: int) -> None:
        if self._threads < waiting:
            threading.Thread(target=contextvars.copy_context().run, args=(self._work,), daemon=True).start()
            self._threads += 1
        self._questions.put((number, game))

    def _work(self) -> None:
        abandoned.set(self._given_up)
        while (question := self._questions.get()) is not None:
            try:
                self.replies.put((question[0], question[1].decide(), None))
            except BaseException as error:
                self.replies.put((question[0], None, error))

    def next_reply(self) -> tuple[int, Any]:
        while True:
            try:
                number, actions, error = self.replies.get(timeout=0.2)  # on Windows, an endless wait misses Ctrl-C
            except queue.Empty:
                continue
            if error is not None:
                raise error
            return number, actions

    def close(self) -> None:
        self._given_up.set()
        for _ in range(self._threads):
            self._questions.put(None)


def play_apart(
    deal: Callable[[int], Round],
    count: int,
    concurrency: int,
    writer: ReplayWriter | None,
    names: Sequence[str],
    take: Callable[[int, Round], None],
) -> None:
    """Play the one-table rounds `deal(0)` to `deal(count - 1)`. They go to `take` and to the writer in that order.

    After an error or Ctrl-C, the replays of all finished games are written.
    """
    askers = _Askers()
    waiting: dict[int, Round] = {}
    finished: dict[int, Round] = {}
    replays: dict[int, Replay] = {}

    def advance(number: int, game: Round) -> None:
        while game.goes_on():
            if concurrency > 1 and game.seating.agents[game.seating.to_act(game.rows)[0]].needs_view:
                waiting[number] = game
                askers.ask(number, game, len(waiting))
                return
            game.move(game.decide())
        finished[number] = game

    dealt = taken = 0
    try:
        while taken < count:
            if taken in finished:
                if writer is not None:
                    writer.write(replays.pop(taken))
                take(taken, finished.pop(taken))
                taken += 1
            elif dealt < count and len(waiting) < concurrency:
                game = deal(dealt)
                if writer is not None:
                    game.watchers.append(Recorder(functools.partial(replays.__setitem__, dealt), game, names))
                advance(dealt, game)
                dealt += 1
            else:
                number, actions = askers.next_reply()
                game = waiting.pop(number)
                game.move(actions)
                advance(number, game)
    finally:
        askers.close()
        for number in sorted(replays) if writer is not None else ():
            writer.write(replays[number])  # type: ignore[union-attr]
