"""The processes that train one model together. Each plays its own tables, and their gradients are averaged."""

import atexit
import contextlib
import datetime
import functools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import torch
import torch.distributed as distributed

from bluff_envs.errors import BadInput

Value = TypeVar("Value")
_PATIENCE = datetime.timedelta(minutes=5)


class RankLost(RuntimeError):
    """Another process of the run has died or cannot be reached."""


class Ranks:
    """One process by itself. For several, a subclass writes `gather` and `sum`, which all must call in step."""

    size, rank = 1, 0
    local_size, local_rank = 1, 0

    def gather(self, value: Value) -> list[Value]:
        """Every rank's value."""
        return [value]

    def sum(self, values: torch.Tensor) -> torch.Tensor:
        """The sum of every rank's vector, the same at all of them to the last bit."""
        return values

    def share(self, count: int) -> int:
        """This rank's part of `n_envs` or `batch_size`."""
        return count

    @property
    def leads(self) -> bool:
        """Whether this process writes the run."""
        return self.rank == 0

    def any(self, flag: bool) -> bool:
        return any(self.gather(bool(flag)))

    def from_leader(self, work: Callable[[], Value]) -> Value:
        """Do `work` at rank 0 only. Every rank gets its result, or its BadInput."""
        result: Any
        try:
            result = work() if self.leads else None
        except BadInput as error:
            result = error
        if isinstance(result := self.gather(result)[0], BadInput):
            raise result
        return result  # type: ignore[no-any-return]

    def average(self, tensors: Sequence[torch.Tensor]) -> None:
        """Replace each tensor with its mean over the ranks."""
        if self.size > 1 and tensors:
            _overwrite(tensors, self.sum(_flat(tensors)).div_(self.size))

    def broadcast(self, tensors: Sequence[torch.Tensor], owners: Sequence[int]) -> None:
        """Replace each tensor with that of the rank that owns it."""
        if self.size > 1 and tensors:
            own = [x if owner == self.rank else torch.zeros_like(x) for x, owner in zip(tensors, owners, strict=True)]
            _overwrite(tensors, self.sum(_flat(own)))


class Torchrun(Ranks):
    """The ranks that `torchrun` started. Gloo serves every device, since gradients this small can pass the CPU."""

    def __init__(self) -> None:
        self.size, self.rank = int(os.environ["WORLD_SIZE"]), int(os.environ["RANK"])
        self.local_size, self.local_rank = int(os.getenv("LOCAL_WORLD_SIZE", "1")), int(os.getenv("LOCAL_RANK", "0"))
        if not distributed.is_initialized():  # the group is kept: one that is made a second time hangs on stale keys
            distributed.init_process_group("gloo", timeout=_PATIENCE)
            atexit.register(_leave)
        self._group = None if "gloo" in distributed.get_backend() else _gloo_beside(distributed.group.WORLD)

    def gather(self, value: Value) -> list[Value]:
        values = [value] * self.size
        with _talking():
            distributed.all_gather_object(values, value, group=self._group)
        return values

    def sum(self, values: torch.Tensor) -> torch.Tensor:
        with _talking():
            distributed.all_reduce(values, group=self._group)
        return values


def launched_ranks() -> Ranks:
    """Those that the environment describes."""
    is_torchrun = "RANK" in os.environ and "MASTER_ADDR" in os.environ and int(os.getenv("WORLD_SIZE", "1")) > 1
    return Torchrun() if is_torchrun else Ranks()


@contextlib.contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise RankLost("Another rank was lost.") from error


@functools.cache
def _gloo_beside(users_group: Any) -> Any:
    return distributed.new_group(backend="gloo", timeout=_PATIENCE)


def _flat(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([each.detach().flatten().float() for each in tensors]).cpu()


def _overwrite(tensors: Sequence[torch.Tensor], flat: torch.Tensor) -> None:
    for tensor, values in zip(tensors, flat.split([each.numel() for each in tensors]), strict=True):
        tensor.detach().copy_(values.view_as(tensor))


def _leave() -> None:
    """The pause lets gloo's threads free their last tensors. Doing that as Python shuts down can abort the process.

    See https://github.com/pytorch/pytorch/issues/190489.
    """
    if distributed.is_initialized():
        distributed.destroy_process_group()
    time.sleep(0.2)
