"""Running a sweep's members side by side, each in a process that can die without harm to the others."""

import contextlib
import json
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from bluff_envs.agents.own_games import game_source
from bluff_envs.engine.game import Game, get_game
from bluff_envs.experiments.plan import Member
from bluff_envs.experiments.worker import STOP
from bluff_envs.training.signals import StopRequest

Message = dict[str, Any]
_SECONDS_TO_STOP = 20.0
# Not multiprocessing: it would run the user's script again in every process.
_START = "import json, sys; sys.path[:] = json.loads(sys.argv[1]); import bluff_envs.experiments.worker as w; w.main()"


def order_for(member: Member) -> tuple[list[str], bytes] | None:
    """What another process needs to train this member, or None if that cannot be sent."""
    game = get_game(member.config.game)
    source = game_source(game) or _holder(game)
    try:
        return None if source is None else ([source], cloudpickle.dumps(member.request))
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError):
        return None


def _holder(game: Game) -> str | None:
    """`module:name` of a game, unless it is only in the script that is running."""
    for name, module in list(sys.modules.items()):
        if name not in ("__main__", "__mp_main__"):
            for key, value in list(getattr(module, "__dict__", {}).items()):
                if value is game and (file := getattr(module, "__file__", None)):
                    has_its_name = name.rpartition(".")[2] in (Path(file).stem, Path(file).parent.name)
                    return f"{name if has_its_name else file}:{key}"
    return None


class _Process:
    def __init__(self, messages: "queue.Queue[tuple[_Process, Message | None]]") -> None:
        self.member: Member | None = None
        # In a group of its own, so that Ctrl-C reaches only the sweep, which passes it on once.
        self._popen = subprocess.Popen(
            [sys.executable, "-c", _START, json.dumps([os.fspath(each) for each in sys.path])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OMP_NUM_THREADS": "1"} | dict(os.environ),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        threading.Thread(target=self._read, args=(messages,), daemon=True).start()

    def _read(self, messages: "queue.Queue[tuple[_Process, Message | None]]") -> None:
        assert self._popen.stdout is not None
        with self._popen.stdout as lines:
            for line in lines:
                with contextlib.suppress(ValueError):  # a library may print while it is imported
                    if isinstance(message := json.loads(line), dict):
                        messages.put((self, message))
        messages.put((self, None))

    def send(self, order: Any) -> None:
        assert self._popen.stdin is not None
        with contextlib.suppress(OSError):  # the reader reports its death
            pickle.dump(order, self._popen.stdin)
            self._popen.stdin.flush()

    def end(self) -> int:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._popen.wait(0.05)
        self._popen.kill()
        with contextlib.suppress(OSError):
            self._popen.stdin.close()  # type: ignore[union-attr]
        return self._popen.wait()


def run_side_by_side(members: Sequence[Member], jobs: int, stop: StopRequest) -> Iterator[tuple[Member, Message]]:
    """Each member's messages: `share` as it trains, and `ended`. After a signal the runs save, and this returns."""
    waiting, told = deque(members), False
    messages: queue.Queue[tuple[_Process, Message | None]] = queue.Queue()
    processes: list[_Process] = []
    try:
        while not stop.older_than(_SECONDS_TO_STOP):
            if stop.signal is not None and not told:
                told = True
                waiting.clear()
                for process in processes:
                    process.send(STOP)
            while waiting and len(processes) < min(jobs, len(waiting) + sum(bool(x.member) for x in processes)):
                processes.append(_Process(messages))
            for process in processes:
                if process.member is None and waiting:
                    process.member = waiting.popleft()
                    process.send(order_for(process.member))
            if not any(process.member for process in processes):
                return
            try:
                process, message = messages.get(timeout=0.2)
            except queue.Empty:
                continue
            member = process.member
            if message is None:
                processes.remove(process)
                cause = f"Its process ended with status {process.end()}. If memory ran out, lower --jobs."
                message = {} if told else {"ended": {"error": cause}}
            if "ended" in message:
                process.member = None
            if member is not None and message:
                yield member, message
    finally:
        for process in processes:
            process.end()
