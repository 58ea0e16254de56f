"""Where the learner computes: the device, the precision and the cores."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import joblib
import torch

from bluff_envs.errors import BadInput
from bluff_envs.networks.tensors import torch_defaults
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.ranks import Ranks


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    """Of the networks' arithmetic. The weights themselves are always float32."""
    threads: int

    @classmethod
    def choose(cls, config: Config, ranks: Ranks) -> "Hardware":
        device = _device(config.device, ranks.local_rank)
        suits = config.precision == "auto" and not config.memory  # a memory's batches change their shape all the time
        half = config.precision == "bfloat16" or (suits and _has_native_bfloat16(device))
        cores = joblib.cpu_count(only_physical_cores=True)  # it knows a container's quota
        threads = config.threads or max(1, cores // ranks.local_size)
        return cls(device, torch.bfloat16 if half else torch.float32, threads)

    @contextlib.contextmanager
    def in_use(self, workers: int = 1) -> Iterator[None]:
        """Give torch this process's share of the threads."""
        before = torch.get_num_threads()
        torch.set_num_threads(max(self.threads // workers, 1))
        try:
            with torch_defaults(self.device):
                yield
        finally:
            torch.set_num_threads(before)

    def autocast(self) -> contextlib.AbstractContextManager[Any]:
        if self.dtype == torch.float32:
            return contextlib.nullcontext()
        return torch.autocast(self.device.type, self.dtype)


def _device(name: str, local_rank: int) -> torch.device:
    """A machine's ranks take its GPUs in turn, and share them if there are too few."""
    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    try:
        device = (accelerator or torch.device("cpu")) if name == "auto" else torch.device(name)
    except RuntimeError:
        raise BadInput(f"device cannot be {name!r}. Use cpu, auto, or a torch device such as cuda.") from None
    if device.type == "cpu":
        return torch.device("cpu")
    count = torch.accelerator.device_count() if accelerator is not None and accelerator.type == device.type else 0
    if (device.index or 0) >= count:
        raise BadInput(f"device is {name!r}, but torch finds no such device here. Use cpu or auto.")
    return torch.device(device.type, local_rank % count if device.index is None else device.index)


def _has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        with torch.cuda.device(device):
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
