"""Torch's settings, and weights as arrays."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from bluff_envs.networks.checkpoint import Arrays


@contextlib.contextmanager
def torch_defaults(device: torch.device | None = None) -> Iterator[None]:
    """Run the block as in a fresh process, and then give the caller back its torch settings and random generators.

    That includes the generator of `device`. Inside the block, seed with `seed_torch`, which touches no other.
    """
    gpus = [] if device is None or device.type == "cpu" else [device]
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.enter_context(torch.random.fork_rng(gpus, device_type=gpus[0].type if gpus else "cuda"))
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        for kind in ("cpu", "cuda", "mps"):
            if torch.is_autocast_enabled(kind):
                stack.enter_context(torch.autocast(kind, enabled=False))
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        yield


def seed_torch(seed: int, device: torch.device | None = None) -> None:
    """Seed the CPU's generator, and that of `device`. `torch.manual_seed` would seed every GPU's."""
    torch.default_generator.manual_seed(seed)
    if device is not None and device.type != "cpu":
        torch.get_device_module(device).set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)


def weights_of(module: nn.Module) -> Arrays:
    """Copies of a module's weights."""
    return {name: values.detach().cpu().numpy().copy() for name, values in module.state_dict().items()}


def set_weights(module: nn.Module, weights: Arrays) -> None:
    module.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})


def padded(rows: int) -> int:
    """A slightly larger, rounder number of rows. In bfloat16, torch compiles a kernel for each new shape."""
    step = 1 << max(rows.bit_length() - 4, 5)
    return -(-rows // step) * step
