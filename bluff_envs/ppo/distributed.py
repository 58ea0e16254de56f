"""The processes of a `torchrun`. With one process, every method here does nothing."""

import atexit
import datetime
import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch
import torch.distributed as distributed
from numpy.typing import ArrayLike

from bluff_envs.errors import BadInput

Value = TypeVar("Value")
_PATIENCE = datetime.timedelta(minutes=5)


class RankLost(RuntimeError):
    """Another process of the run has died or cannot be reached."""


@dataclass(frozen=True)
class Ranks:
    size: int = 1
    rank: int = 0
    local_size: int = 1
    local_rank: int = 0

    @classmethod
    def join(cls) -> "Ranks":
        """The ranks that the environment describes, connected to each other."""
        size = int(os.environ.get("WORLD_SIZE", 1)) if "RANK" in os.environ and "MASTER_ADDR" in os.environ else 1
        if size == 1:
            return cls()
        _group()
        local = int(os.environ.get("LOCAL_WORLD_SIZE", 1)), int(os.environ.get("LOCAL_RANK", 0))
        return cls(size, int(os.environ["RANK"]), *local)

    @property
    def leads(self) -> bool:
        """Whether this process writes the run."""
        return self.rank == 0

    def gather(self, value: ArrayLike) -> np.ndarray:
        """Every rank's numbers, along a new first axis."""
        table = np.zeros((self.size, *np.shape(value)))
        table[self.rank] = value
        if self.size > 1:
            self._talk(distributed.all_reduce, torch.from_numpy(table))
        return table

    def any(self, flag: bool) -> bool:
        """Whether it is true at any rank. No rank goes on until all have asked."""
        return bool(self.gather(flag).any())

    def from_leader(self, work: Callable[[], Value]) -> Value:
        """Do `work` at rank 0 only. Every rank gets its result, or its BadInput."""
        if self.size == 1:
            return work()
        box: list[Any] = [None]
        if self.leads:
            try:
                box[0] = work()
            except BadInput as error:
                box[0] = error
        self._talk(distributed.broadcast_object_list, box)
        if isinstance(box[0], BadInput):
            raise box[0]
        result: Value = box[0]
        return result

    def average_gradients(self, parameters: Sequence[torch.nn.Parameter]) -> None:
        gradients = [each.grad for each in parameters if each.grad is not None]
        if self.size > 1 and gradients:
            _overwrite(gradients, self._talk(distributed.all_reduce, _flat(gradients)) / self.size)

    def follow_leader(self, parameters: Sequence[torch.nn.Parameter]) -> None:
        """Take rank 0's weights. Unlike processors round differently, and would drift apart."""
        if self.size > 1:
            _overwrite(parameters, self._talk(functools.partial(distributed.broadcast, src=0), _flat(parameters)))

    @staticmethod
    def _talk(collective: Callable[..., Any], payload: Value) -> Value:
        try:
            collective(payload, group=_group())
        except RuntimeError as error:
            raise RankLost from error
        return payload


def _group() -> Any:
    """Gloo serves every device: the gradients are small enough to pass through the CPU.

    The group lasts as long as the process, because one that is made a second time finds stale keys and hangs.
    """
    if not distributed.is_initialized():
        distributed.init_process_group("gloo", timeout=_PATIENCE)
        atexit.register(lambda: distributed.is_initialized() and distributed.destroy_process_group())
    return None if "gloo" in distributed.get_backend() else _gloo_beside(distributed.group.WORLD)


@functools.cache
def _gloo_beside(users_group: Any) -> Any:
    return distributed.new_group(backend="gloo", timeout=_PATIENCE)


def _flat(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([each.detach().flatten() for each in tensors]).cpu()


def _overwrite(tensors: Sequence[torch.Tensor], flat: torch.Tensor) -> None:
    for tensor, values in zip(tensors, flat.split([each.numel() for each in tensors]), strict=True):
        tensor.detach().copy_(values.view_as(tensor))
