"""Networks as agents."""

import contextlib
import random
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from bluff_envs.agents.agent import Agent, Masks
from bluff_envs.agents.checkpoint import MAX_WEIGHTS, Arrays, Shape, last_name, read_arrays, read_header
from bluff_envs.agents.importing import import_named
from bluff_envs.agents.sampling import sample_actions
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.layout import Floats
from bluff_envs.errors import BadInput, brief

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
def own_generators() -> Iterator[None]:
    """Leave the global random generators as they were before the block."""
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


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

    found = import_named(network) if isinstance(network, str) else network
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
    with own_generators():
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


class NetworkAgent(Agent):
    """Samples its moves from an actor's masked softmax."""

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
        self.actor = actor
        self.shape = shape
        self.history = shape.history
        self.training = training

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        return sample_actions(self._logits(observations), masks, self.rng)[0]

    def probabilities(self, observation: Mapping[str, Any]) -> Floats:
        """The chance of each action id, which is 0 for the illegal ones."""
        observations, masks = self._check_one(observation)
        logits = torch.from_numpy(np.where(masks[0], self._logits(observations)[0], -np.inf))
        return np.asarray(logits.softmax(0), np.float32)

    def _logits(self, observations: Floats) -> Floats:
        weight, count = next(self.actor.parameters()), len(observations)
        with torch.inference_mode():
            inputs = weight.new_empty(count if weight.dtype == torch.float32 else padded(count), observations.shape[1])
            inputs[:count], inputs[count:] = torch.from_numpy(observations), 0
            return np.asarray(self.actor(inputs)[:count].float().cpu())


def load_checkpoint(file: Path, name: str, seed: int | None, network: Any) -> NetworkAgent:
    header = read_header(file)
    game = get_game(header.game)
    if header.game_version != game.version:
        raise BadInput(
            f"{file} is for {game.name} v{header.game_version}, but this release has v{game.version}. "
            "Upgrade bluff_envs."
        )
    actor = build_actor(game, header.network, read_arrays(file, "checkpoint"), str(file), network)
    return NetworkAgent(game, name, actor, header.network, seed, header.training)
