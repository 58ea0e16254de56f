"""A process that trains the runs of a sweep, one at a time.

It reads pickled orders from the sweep's own process on stdin, and writes lines of JSON to stdout.
"""

import _thread
import json
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

from bluff_envs.agents.own_games import load_game
from bluff_envs.errors import BadInput, TrainingFailed
from bluff_envs.training.progress import Display, WinRates
from bluff_envs.training.request import Request
from bluff_envs.training.train import run_request

Tell = Callable[[dict[str, Any]], None]
STOP = "stop"


class _Progress(Display):
    def __init__(self, tell: Tell) -> None:
        super().__init__(quiet=True)
        self._tell = tell

    def show(self, share: float, steps: int, seconds: float, rates: WinRates) -> None:
        self._tell({"share": share})


def train_member(request: Callable[[], Request], tell: Tell) -> dict[str, Any]:
    """The run's steps, seconds and whether it is finished, or else its error."""
    try:
        run = run_request(request(), resume=True, display=_Progress(tell))
    except (BadInput, TrainingFailed, OSError) as error:
        return {"error": str(error)}
    except Exception as error:  # a fault in a user's code must not end the other runs
        return {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}
    return {"steps": run.steps, "seconds": run.seconds, "finished": run.finished}


def _listen(stream: BinaryIO, orders: "queue.Queue[Any]") -> None:
    while True:
        try:
            order = pickle.load(stream)
        except (EOFError, pickle.UnpicklingError):
            os._exit(1)  # the sweep is gone. A run survives a kill, and its lock must be free for the next sweep.
        if order == STOP:
            _thread.interrupt_main(signal.SIGINT)
        orders.put(order)


def _unpack(games: list[str], request: bytes) -> Request:
    for game in games:
        load_game(game)
    unpacked: Request = pickle.loads(request)
    return unpacked


def main() -> None:
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a user's code prints must not be taken for a message
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.default_int_handler)
    orders: queue.Queue[Any] = queue.Queue()

    def tell(message: dict[str, Any]) -> None:
        try:
            outbox.write(json.dumps(message) + "\n")
        except OSError:
            os._exit(1)

    try:
        threading.Thread(target=_listen, args=(inbox, orders), daemon=True).start()
        while (order := orders.get()) != STOP:
            tell({"ended": train_member(lambda: _unpack(*order), tell)})
    finally:
        os._exit(0)  # the listener is still reading, which would block a normal exit
