"""Training a sweep's members side by side, each in a process that can die without harm to the others."""

import contextlib
import pickle
import re
import signal
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import cloudpickle

from bluff_envs.engine.game import get_game
from bluff_envs.errors import BadInput, TrainingFailed
from bluff_envs.experiments.plan import Member
from bluff_envs.processes import Worker, importable_name, interruptible, tell, unpickle
from bluff_envs.training.progress import Display, WinRates
from bluff_envs.training.request import Request
from bluff_envs.training.signals import StopRequest
from bluff_envs.training.train import run_request

Message = dict[str, Any]
_SECONDS_TO_STOP = 20.0


class _Progress(Display):
    def __init__(self, send: Callable[[Message], None]) -> None:
        super().__init__(quiet=True)
        self._send = send

    def show(self, share: float, steps: int, seconds: float, rates: WinRates) -> None:
        self._send({"share": share})


def train_member(request: Callable[[], Request], send: Callable[[Message], None]) -> Message:
    """The run's steps, seconds and whether it is finished, or else its error."""
    try:
        run = run_request(request(), resume=True, display=_Progress(send))
    except (BadInput, TrainingFailed, OSError) as error:
        return {"error": str(error)}
    except Exception as error:  # a fault in a user's code must not end the other runs
        return {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}
    return {"steps": run.steps, "seconds": run.seconds, "finished": run.finished}


def _train_sent(game: str, request: bytes) -> Message:
    return train_member(lambda: unpickle(game, request), tell)


def pickled(member: Member) -> tuple[str, bytes] | None:
    """What a worker needs to train this member, or None if that cannot be sent."""
    game = importable_name(get_game(member.config.game))
    try:
        return None if game is None else (game, cloudpickle.dumps(member.request))
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError):
        return None


def run_side_by_side(members: Sequence[Member], jobs: int, stop: StopRequest) -> Iterator[tuple[Member, Message]]:
    """Each member's messages: `share` as it trains, and `ended`. After a signal the runs save, and this returns."""
    waiting, told = deque(members), False
    idle: list[Worker] = []
    busy: dict[Future[Message], tuple[Worker, Member]] = {}
    with contextlib.ExitStack() as stack:
        while (waiting or busy) and not stop.older_than(_SECONDS_TO_STOP):
            if stop.signal is not None and not told:
                told = True
                waiting.clear()
                for worker, _ in busy.values():
                    worker.interrupt()
            while waiting and len(busy) < jobs:
                worker = idle.pop() if idle else stack.enter_context(contextlib.closing(Worker()))
                member = waiting.popleft()
                busy[worker.submit(interruptible, _train_sent, *pickled(member) or ())] = worker, member
            done = wait(busy, 0.2, FIRST_COMPLETED).done
            for worker, member in busy.values():
                while worker.pipe.poll():
                    yield member, worker.pipe.recv()
            for future in done:
                worker, member = busy.pop(future)
                if (error := future.exception()) is None:
                    idle.append(worker)
                    yield member, {"ended": future.result()}
                    continue
                worker.close()
                if stop.signal is None:
                    yield member, {"ended": {"error": _cause(error)}}


def _cause(error: BaseException) -> str:
    """Why a worker did not finish its run. A run that gets SIGINT or SIGTERM saves, and then raises."""
    if isinstance(error, KeyboardInterrupt):
        status: int = -signal.SIGINT
    elif isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM:
        status = -signal.SIGTERM
    elif found := re.search(r"exit codes .*\((-?\d+)\)", str(error)):  # only loky's message has it
        status = int(found[1])
    else:
        return f"Its process ended: {type(error).__name__}: {error}"
    if status >= 0:
        return f"Its process ended with status {status}."
    name = next((each.name for each in signal.Signals if each == -status), -status)
    hint = " If the system ran out of memory, lower --jobs." if name == "SIGKILL" else ""
    return f"Its process was stopped by the signal {name}.{hint}"
