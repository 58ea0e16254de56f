"""A worker process, for training, sweeps and evaluations.

It is loky's, which does not run the user's script again, and so needs no `__main__` guard and works from a notebook.
"""

import _thread
import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from joblib.externals import loky

from bluff_envs.agents.own_games import game_source, load_game
from bluff_envs.engine.game import Game


class Worker:
    """One process that runs calls in order. Its death harms no other worker, and it ends when its parent does."""

    def __init__(self, link: Any = None) -> None:
        """`link` is the end of a further pipe, which calls get from `linked`."""
        self.pipe, self._far_end = multiprocessing.Pipe()
        """What the running call gives to `tell` arrives here."""
        one_thread = {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1")}
        self._executor = loky.ProcessPoolExecutor(1, initializer=_start, initargs=(self._far_end, link), env=one_thread)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        future: Future[Any] = Future()
        try:
            future = self._executor.submit(function, *arguments)
        except loky.BrokenProcessPool as error:
            future.set_exception(error)
        return future

    def interrupt(self) -> None:
        """Press Ctrl-C in a call that is `interruptible`."""
        self.pipe.send(None)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self.pipe.close()
        self._far_end.close()


def can_start_workers() -> bool:
    """The processes of a `multiprocessing.Pool` may have no children."""
    return not multiprocessing.current_process().daemon


def importable_name(game: Game) -> str | None:
    """The text that `unpickle` needs for a game, or None if the game is only in the script that is running."""
    if source := game_source(game):
        return source
    for name, module in list(sys.modules.items()):
        if name not in ("__main__", "__mp_main__"):
            for key, value in list(getattr(module, "__dict__", {}).items()):
                if value is game and (file := getattr(module, "__file__", None)):
                    has_its_name = name.rpartition(".")[2] in (Path(file).stem, Path(file).parent.name)
                    return f"{name if has_its_name else file}:{key}"
    return None


# The rest runs in the worker.

_parent: Any = None
_link: Any = None
_interrupted = threading.Event()


def unpickle(game: str, data: bytes) -> Any:
    """A pickle holds only a game's id, so the game is imported first."""
    load_game(game)
    return pickle.loads(data)


def linked() -> Any:
    return _link


def tell(message: Any) -> None:
    _parent.send(message)


def interruptible(function: Callable[..., Any], *arguments: Any) -> Any:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if _interrupted.is_set():
            raise KeyboardInterrupt
        return function(*arguments)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _start(pipe: Any, link: Any) -> None:
    global _parent, _link
    _parent, _link = pipe, link
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal's Ctrl-C reaches workers too, but the parent decides
    multiprocessing.set_start_method(None, force=True)  # a user's own processes would not know loky's
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    with contextlib.suppress(EOFError, OSError):
        while True:
            _parent.recv()
            _interrupted.set()
            _thread.interrupt_main()
    os._exit(1)
