"""The model's optimisers: Adam, and SOAP for the hidden layers' matrices if the config asks for it."""

import functools
from collections.abc import Callable, Sequence

import torch
from torch.optim import Adam, Optimizer

from bluff_envs.networks.checkpoint import Arrays
from bluff_envs.networks.model import ActorCritic
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.soap import Soap


def make(model: ActorCritic, config: Config) -> list[Optimizer]:
    matrices = model.hidden_matrices() if config.optimizer == "soap" else []
    rest = [each for each in model.parameters() if not any(each is matrix for matrix in matrices)]
    fused = True if rest[0].device.type in ("cpu", "cuda") else None  # elsewhere torch picks what the device has
    adam = Adam(rest, config.learning_rate[0], eps=1e-5, fused=fused)
    return [adam, Soap(matrices, config.learning_rate[0])] if matrices else [adam]


def step(optimizers: Sequence[Optimizer], learning_rate: float, hardware: Hardware) -> None:
    """SOAP's matrices do not depend on each other, so the workers share them."""
    jobs: list[Callable[[], object]] = []
    for optimizer in reversed(optimizers):
        for group in optimizer.param_groups:
            group["lr"] = learning_rate
            if isinstance(optimizer, Soap):
                jobs += [functools.partial(optimizer.step_matrix, each, group) for each in group["params"]]
        if not isinstance(optimizer, Soap):
            jobs.append(optimizer.step)
    hardware.map(lambda job: job(), jobs)


def state_dict(optimizers: Sequence[Optimizer], model: ActorCritic) -> Arrays:
    """Copies, under the names `<weight>:<part of its state>`."""
    return {
        f"{weight}:{name}": values.numpy(force=True).copy()
        for weight, parameter in model.named_parameters()
        for optimizer in optimizers
        for name, values in optimizer.state.get(parameter, {}).items()
    }


def load_state_dict(optimizers: Sequence[Optimizer], model: ActorCritic, arrays: Arrays) -> None:
    parameters = dict(model.named_parameters())
    states: dict[torch.Tensor, dict[str, torch.Tensor]] = {}
    for key, values in arrays.items():
        weight, _, name = key.rpartition(":")
        states.setdefault(parameters[weight], {})[name] = torch.tensor(values)
    for optimizer in optimizers:
        own = enumerate(optimizer.param_groups[0]["params"])
        state = {index: states[parameter] for index, parameter in own if parameter in states}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
