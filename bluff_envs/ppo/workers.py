"""Worker processes, which let one run use every core. They are ranks that share out its tables and minibatches."""

import contextlib
import multiprocessing
import pickle
import signal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import torch

from bluff_envs import processes
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.learner import Hooks, Learner
from bluff_envs.ppo.ranks import RankLost, Ranks, Value

_TABLES_A_WORKER, _SAMPLES_A_WORKER = 128, 256  # fewer are not worth a process
_SHORT_STEPS, _SHORT_MINUTES = 300_000, 0.1  # such a run is over before workers have paid for their start
_MOST_WORKERS = 32  # each takes memory of its own
_CHUNK = 2**18
"""How many numbers a rank can put in the shared memory at once."""


class WorkersFailed(RuntimeError):
    """The run cannot be built in another process."""


class Workers(Ranks):
    """Rank 0 has a pipe to each of the others. Gradients pass through a mapped file, which needs no /dev/shm."""

    def __init__(self, size: int, rank: int, pipes: Sequence[Connection], file: Path) -> None:
        self.size, self.rank, self._pipes = size, rank, pipes
        self._shared = torch.from_numpy(np.memmap(file, np.float32, "r+", shape=(2, size, _CHUNK)))
        self._turn = 0  # the two halves take turns, so that no rank overwrites what a slower one still reads

    def gather(self, value: Value) -> list[Value]:
        try:
            if not self.leads:
                self._pipes[0].send([value])
                return list(self._pipes[0].recv())
            values = [value, *(each for pipe in self._pipes for each in _received(pipe))]
            message = pickle.dumps(values)
            for pipe in self._pipes:
                pipe.send_bytes(message)
            return values
        except (EOFError, ConnectionError) as error:
            raise RankLost("A worker process died. If memory ran out, use fewer with --set threads=N.") from error

    def sum(self, values: torch.Tensor) -> torch.Tensor:
        for chunk in values.split(_CHUNK):
            self._turn = 1 - self._turn
            rows = self._shared[self._turn, :, : len(chunk)]
            rows[self.rank] = chunk
            self.gather(None)
            torch.add(rows[0], rows[1], out=chunk)
            for row in rows[2:]:
                chunk += row
        return values

    def share(self, count: int) -> int:
        return (count + self.rank) // self.size


def count_workers(config: Config, cores: int) -> int:
    """How many processes a run on a CPU gets, its own included."""
    is_short = config.steps < _SHORT_STEPS if config.steps else (config.minutes or 0) < _SHORT_MINUTES
    if is_short and config.threads is None:
        return 1
    if config.per_process:
        return min(cores, _MOST_WORKERS)
    return max(1, min(cores, config.n_envs // _TABLES_A_WORKER, config.batch_size // _SAMPLES_A_WORKER))


@contextlib.contextmanager
def started_workers(size: int, learner: Learner, build: Callable[[Ranks], Learner]) -> Iterator[None]:
    """Within the block, `learner` is rank 0, and each other rank runs `learn` on a learner that it has built."""
    with contextlib.ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="bluff_envs-", ignore_cleanup_errors=True)
        file = Path(stack.enter_context(folder)) / "gradients"
        try:
            if (game := processes.importable_name(learner.game)) is None:
                raise WorkersFailed("its game is defined in the running script")
            job = game, cloudpickle.dumps(build), file, size
            file.write_bytes(bytes(2 * size * _CHUNK * 4))
            workers = Workers(size, 0, [_start(stack, *job, rank) for rank in range(1, size)], file)
            workers.gather(None)
        except Exception as error:
            raise WorkersFailed(error) from error
        folder.cleanup()  # at once, where the system allows it, so that a killed run leaves nothing
        learner.ranks = workers
        yield


def _start(stack: contextlib.ExitStack, *arguments: Any) -> Connection:
    ours, theirs = multiprocessing.Pipe()

    def pass_on_failure(call: "Future[None]") -> None:
        with theirs, contextlib.suppress(OSError):
            if not isinstance(error := call.exception(), BrokenExecutor | None):
                theirs.send_bytes(cloudpickle.dumps(error))

    worker = stack.enter_context(contextlib.closing(processes.Worker(theirs)))
    stack.enter_context(ours)
    worker.submit(_work, *arguments).add_done_callback(pass_on_failure)
    return ours


def _work(game: str, job: bytes, file: Path, size: int, rank: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a scheduler sends it to every process, but rank 0 must save first
    learner: Learner = processes.unpickle(game, job)(Workers(size, rank, [processes.linked()], file))
    with learner.hardware.in_use(size):
        learner.warm_up()
        learner.ranks.gather(None)
        learner.learn(Hooks())


def _received(pipe: Connection) -> list[Any]:
    """What a worker raises, rank 0 raises."""
    if isinstance(message := pipe.recv(), BaseException):
        raise message
    return list(message)
