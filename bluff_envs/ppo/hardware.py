"""Where the learner computes: the device, the precision and the threads."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

import joblib
import torch

from bluff_envs.errors import BadInput
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.distributed import Ranks

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4  # more would mostly wait for Python's global lock
_TABLES_A_WORKER, _SAMPLES_A_WORKER = 256, 512  # fewer are not worth handing over


@dataclass
class Hardware:
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    dtype: torch.dtype = torch.float32
    """Of the networks' arithmetic. The weights themselves are always float32."""
    threads: int = 1
    workers: int = 1
    """Threads that each take a share of the tables and of every minibatch. Torch gets the threads that are left."""
    _pool: ThreadPoolExecutor | None = None

    @classmethod
    def choose(cls, config: Config, ranks: Ranks, runs_users_code: bool) -> "Hardware":
        """A user's network, loss or opponent gets one worker, since it may not be safe to call from two threads."""
        device = _device(config.device, ranks.local_rank)
        half = config.precision == "bfloat16" or (config.precision == "auto" and _has_native_bfloat16(device))
        threads = config.threads or max(1, joblib.cpu_count() // ranks.local_size)  # it knows a container's quota
        workers = min(threads, MAX_WORKERS, config.n_envs // _TABLES_A_WORKER, config.batch_size // _SAMPLES_A_WORKER)
        if runs_users_code or device.type != "cpu":
            workers = 1
        return cls(device, torch.bfloat16 if half else torch.float32, threads, max(workers, 1))

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Start the workers. Outside this block, `map` does all the work in the calling thread."""
        before = torch.get_num_threads()
        torch.set_num_threads(self.threads // self.workers)
        try:
            with ThreadPoolExecutor(max(self.workers - 1, 1), thread_name_prefix="bluff_envs") as self._pool:
                yield
        finally:
            self._pool = None
            torch.set_num_threads(before)

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` on each item, spread over the workers. The calling thread takes the first."""
        if self._pool is None or self.workers == 1:
            return [work(item) for item in items]
        jobs = [self._pool.submit(work, item) for item in items[1:]]
        try:
            return [work(items[0]), *(job.result() for job in jobs)]
        finally:
            wait(jobs)

    def autocast(self) -> contextlib.AbstractContextManager[Any]:
        if self.dtype == torch.float32:
            return contextlib.nullcontext()
        return torch.autocast(self.device.type, self.dtype)


def _device(name: str, local_rank: int) -> torch.device:
    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    try:
        device = (accelerator or torch.device("cpu")) if name == "auto" else torch.device(name)
    except RuntimeError:
        raise BadInput(f"device cannot be {name!r}. Use cpu, auto, or a torch device such as cuda.") from None
    if device.type == "cpu":
        return torch.device("cpu")
    index = local_rank if device.index is None else device.index
    if accelerator is None or accelerator.type != device.type or index >= torch.accelerator.device_count():
        raise BadInput(f"device is {name!r}, but torch finds no such device here. Use cpu or auto.")
    return torch.device(device.type, index)


def _has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
