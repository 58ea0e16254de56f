"""Networks as agents."""

import contextlib
import copy
import random
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from bluff_envs.agents.importing import import_named
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.errors import BadInput, brief
from bluff_envs.networks.checkpoint import (
    MAX_WEIGHTS,
    Arrays,
    Shape,
    checkpoint_game,
    last_name,
    read_header,
    read_weights,
)
from bluff_envs.networks.linear import can_skip_zeros
from bluff_envs.networks.sparse import FrozenMlp

ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "leaky_relu": nn.LeakyReLU,
}


class Actor(nn.Module):
    """From observations to logits: a user's features extractor if there is one, hidden layers, and a linear head."""

    def __init__(self, extractor: nn.Module, hidden: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.extractor = extractor
        self.hidden = hidden
        self.head = head

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(self.hidden(self.extractor(observations)))
        return logits


@contextlib.contextmanager
def torch_defaults() -> Iterator[None]:
    """Run the block as in a fresh process, and then give the caller back its torch settings and random generators."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.enter_context(torch.random.fork_rng(devices=[]))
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


def count_weights(inputs: int, layers: list[int], outputs: int) -> int:
    """The size of a network, which must be within the limit."""
    widths = [inputs, *layers, outputs]
    count = sum((before + 1) * after for before, after in zip(widths, widths[1:], strict=False))  # noqa: RUF007
    if count > MAX_WEIGHTS:
        raise BadInput(f"Layers of {layers} make {count:,} weights, over the limit of {MAX_WEIGHTS:,}. Use fewer.")
    return count


def extractor_class(network: Any) -> type[nn.Module]:
    """A user's SB3 features extractor, from its class or from `module:Class`."""
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

    found = import_named(network, "The network ") if isinstance(network, str) else network
    if not (isinstance(found, type) and issubclass(found, BaseFeaturesExtractor)):
        raise BadInput(f"The network {brief(network)} must be a subclass of SB3's BaseFeaturesExtractor.")
    return found


def tried_extractor(given: type[nn.Module], game: Game, history: int) -> tuple[nn.Module, int]:
    """A user's extractor and the width of its features, once it has run on a small batch."""
    try:
        extractor = given(game.observation_space(history))
        width = int(extractor.features_dim)  # type: ignore[arg-type]
        with torch.no_grad():
            shape = tuple(extractor.eval()(torch.zeros(2, game.observation_size(history))).shape)
    except Exception as error:
        raise BadInput(
            f"The network {given.__name__} fails: {type(error).__name__}: {error}. It must be made from the "
            f"observation space alone, and take rows of {game.observation_size(history)} numbers."
        ) from error
    if shape != (2, width):
        raise BadInput(
            f"The network {given.__name__} gives the shape {shape} for two rows. Its features_dim is {width}."
        )
    return extractor, width


def build_actor(game: Game, shape: Shape, weights: Arrays, source: str, network: Any = None) -> Actor:
    """An actor of this shape with these weights. `source` names where they came from, in errors."""
    with torch_defaults():
        extractor: nn.Module = nn.Identity()
        width = game.observation_size(shape.history)
        if shape.extractor is not None:
            if network is None:
                raise BadInput(
                    f"{source} was trained with the network {shape.extractor!r}, and a file cannot bring its own code. "
                    "Give the class again, with --network or network=."
                )
            given = extractor_class(network)
            if last_name(shape.extractor) not in (given.__name__, last_name(str(network))):
                raise BadInput(f"{source} was trained with the network {shape.extractor!r}, not {given.__name__}.")
            extractor, width = tried_extractor(given, game, shape.history)
        count_weights(width, shape.layers, game.num_actions)
        hidden = nn.Sequential()
        for size in shape.layers:
            hidden.extend(nn.Sequential(nn.Linear(width, size), ACTIVATIONS[shape.activation]()))
            width = size
        actor = Actor(extractor, hidden, nn.Linear(width, game.num_actions))
        try:
            set_weights(actor, weights)
        except (RuntimeError, TypeError) as error:
            cause = " ".join(str(error).split())[:300]
            raise BadInput(f"The weights in {source} do not fit its network ({cause}). Use another copy.") from None
        return actor.eval().requires_grad_(False)


def weights_of(module: nn.Module) -> Arrays:
    """Copies of a module's weights."""
    return {name: values.detach().cpu().numpy().copy() for name, values in module.state_dict().items()}


def padded(rows: int) -> int:
    """A slightly larger, rounder number of rows. In bfloat16, torch compiles a kernel for each new shape."""
    step = 1 << max(rows.bit_length() - 4, 5)
    return -(-rows // step) * step


def set_weights(module: nn.Module, weights: Arrays) -> None:
    module.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})


class NetworkAgent(PolicyAgent):
    """Plays by an actor."""

    _compiled: tuple[FrozenMlp, ...] | list[FrozenMlp] = ()
    """The actor's fast form, for as long as it has one. Copies of the agent share this list, as they do the actor."""

    def __init__(
        self,
        game: Game,
        name: str,
        actor: Actor,
        shape: Shape,
        seed: int | None = None,
        training: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(game, name, seed)
        vars(self)["actor"] = actor
        self.shape = shape
        self.history = shape.history
        self.training = training
        self._compiled = _compiled(actor, shape)

    @property
    def actor(self) -> Actor:
        """Whoever takes it may change its weights, so from then on the agent plays through torch."""
        if isinstance(self._compiled, list):
            self._compiled.clear()
        return self._actor

    @actor.setter
    def actor(self, actor: Actor) -> None:
        vars(self).update(actor=actor, _compiled=[])

    @property
    def _actor(self) -> Actor:
        return cast(Actor, vars(self)["actor"])

    @property
    def is_compiled(self) -> bool:
        return bool(self._compiled)

    def weights(self) -> Arrays:
        return weights_of(self._actor)

    def frozen_copy(self, device: torch.device, dtype: torch.dtype) -> "NetworkAgent":
        """With an actor of its own. A user's extractor keeps float32, which its layers may need."""
        actor = copy.deepcopy(self._actor).eval().requires_grad_(False).to(device)
        twin = NetworkAgent(self.game, self.name, actor if self.shape.extractor else actor.to(dtype), self.shape, 0)
        twin.deterministic = self.deterministic
        return twin

    def logits(self, observations: Floats) -> Floats:
        if self._compiled:
            return self._compiled[0](observations)
        weight, count = next(self._actor.parameters()), len(observations)
        with torch.inference_mode(), torch.autocast(weight.device.type, enabled=False):
            inputs = weight.new_empty(count if weight.dtype == torch.float32 else padded(count), observations.shape[1])
            inputs[:count], inputs[count:] = torch.from_numpy(observations), 0
            return np.asarray(self._actor(inputs)[:count].float().cpu())


def _compiled(actor: Actor, shape: Shape) -> list[FrozenMlp]:
    """The actor without torch, which costs more than the arithmetic when there are few rows."""
    if shape.extractor is not None or shape.activation != "relu" or not can_skip_zeros(next(actor.parameters())):
        return []
    layers = [each for each in actor.modules() if isinstance(each, nn.Linear)]
    return [FrozenMlp([(each.weight.detach().numpy(), each.bias.detach().numpy()) for each in layers])]


def load_checkpoint(file: Path, name: str, seed: int | None, network: Any) -> NetworkAgent:
    header, game = read_header(file), checkpoint_game(file)
    actor = build_actor(game, header.network, read_weights(file), str(file), network)
    return NetworkAgent(game, name, actor, header.network, seed, header.training)
