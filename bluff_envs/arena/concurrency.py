"""Playing many games at once for agents that `choose`, each of whose replies may take long.

Only the waiting for those agents happens in other threads. The tables, the other agents and the files stay in this one.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from bluff_envs.agents.waiting import abandoned, in_daemon_thread
from bluff_envs.arena.rounds import Recorder, Round, Save
from bluff_envs.replays.format import Replay

MAX_CONCURRENCY = 1024


def play_apart(
    deal: Callable[[int], Round],
    count: int,
    concurrency: int,
    save: Save | None,
    names: Sequence[str],
) -> None:
    """Play the one-table rounds `deal(0)` to `deal(count - 1)`. They go to `save` in that order.

    After an error or Ctrl-C, the replays of all finished games are written.
    """
    given_up = threading.Event()
    waiting: dict[Future[Any], tuple[int, Round]] = {}
    finished: set[int] = set()
    replays: dict[int, list[Replay]] = {}

    def ask(game: Round) -> Any:
        abandoned.set(given_up)
        return game.decide()

    def advance(number: int, game: Round) -> None:
        while game.goes_on():
            seating = game.seating
            if concurrency > 1 and not game.script and seating.agents[seating.to_act(game.rows)[0]].needs_view:
                waiting[in_daemon_thread(ask, game)] = number, game
                return
            game.move(game.decide())
        finished.add(number)

    def write(number: int) -> None:
        for replay in replays.pop(number, []):
            save(replay)  # type: ignore[misc]

    dealt = taken = 0
    try:
        while taken < count:
            if taken in finished:
                write(taken)
                finished.remove(taken)
                taken += 1
            elif dealt < count and len(waiting) < concurrency:
                game = deal(dealt)
                if save is not None:
                    game.watchers.append(Recorder(replays.setdefault(dealt, []).append, game, names))
                advance(dealt, game)
                dealt += 1
            else:
                for reply in wait(waiting, 0.2, FIRST_COMPLETED).done:  # on Windows, an endless wait misses Ctrl-C
                    number, game = waiting.pop(reply)
                    game.move(reply.result())
                    advance(number, game)
    finally:
        given_up.set()
        for number in sorted(replays):
            write(number)
