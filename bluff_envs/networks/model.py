"""The actor-critic. Training, checkpoints, agents, search and export all build it here."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput
from bluff_envs.networks.checkpoint import MAX_WEIGHTS, Arrays, Shape, state_size
from bluff_envs.networks.extractors import saved_module
from bluff_envs.networks.linear import Mlp, apply_each
from bluff_envs.networks.tensors import set_weights, torch_defaults, weights_of

ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "leaky_relu": nn.LeakyReLU,
}
_CRITIC = ("critic.", "value_head.", "secret_input.")


class Output(NamedTuple):
    logits: torch.Tensor
    """For every action id, legal or not."""
    values: torch.Tensor
    beliefs: torch.Tensor | None
    """A guess at the hidden cards, for the auxiliary loss. Only an update makes it."""


class Actor(nn.Module):
    """From inputs to logits: a user's features extractor if there is one, hidden layers, and a linear head.

    An input is an observation and then a state: the public beliefs, the memory, both or neither. A state of zeros says
    that no earlier move was seen. `own` is the user's extractor or memory cell.
    """

    state_size = memory_size = 0

    def __init__(self, game: Game, shape: Shape, own: Any = None) -> None:
        super().__init__()
        extractor = None if shape.memory == "own" else own
        self.state_size, self.memory_size = state_size(game, shape), shape.memory_size
        seen = game.observation_size(shape.history) if extractor is None else int(extractor.features_dim)
        widths = [seen + self.state_size, *shape.layers]
        count_weights(widths[0], shape.layers, game.num_actions)
        self.extractor = nn.Identity() if extractor is None else extractor
        self.hidden = Mlp(*_layers(widths, shape), sparse_input=extractor is None)
        self.head = nn.Linear(widths[-1], game.num_actions)
        self.memory: Any = nn.GRUCell(game.event_size, shape.memory_size) if shape.memory == "gru" else None
        if shape.memory == "own":
            self.memory = own

    def features(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.state_size and not self.hidden.sparse_input:
            inputs = torch.cat([self.extractor(inputs[:, : -self.state_size]), inputs[:, -self.state_size :]], dim=1)
        else:
            inputs = self.extractor(inputs)
        features: torch.Tensor = self.hidden(inputs)
        return features

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(self.features(inputs))
        return logits


class ActorCritic(nn.Module):
    """The critic and the belief head stand on the actor's last hidden layer, so one pass serves all three.

    The hidden cards enter beside the critic's first layer, and the actor has no path from them. Without `critic_layers`
    there is only the actor, as in a checkpoint of version 1.
    """

    def __init__(
        self,
        game: Game,
        shape: Shape,
        own: nn.Module | None = None,
        critic_layers: Sequence[int] = (),
        sees_secrets: bool = False,
        belief_head: bool = False,
    ) -> None:
        super().__init__()
        self.shape, self.actor = shape, Actor(game, shape, own)
        features, secrets = self.actor.head.in_features, game.secrets.size
        count_weights(features, list(critic_layers), 1)
        self.critic = nn.Sequential(*_layers([features, *critic_layers], shape))
        self.value_head = nn.Linear(critic_layers[-1], 1) if critic_layers else None
        self.secret_input = nn.Linear(secrets, critic_layers[0], bias=False) if sees_secrets else None
        self.belief_head = nn.Linear(features, secrets) if belief_head else None

    @classmethod
    def load(cls, game: Game, shape: Shape, weights: Arrays, source: str, network: Any = None) -> "ActorCritic":
        """A frozen model with a checkpoint's weights, which also give its critic's shape. Errors name `source`."""
        with torch_defaults():
            own = saved_module(game, shape, source, network)
            try:
                names = (f"critic.{index}.bias" for index in itertools.count(0, 2))
                critic_layers = [len(weights[name]) for name in itertools.takewhile(weights.__contains__, names)]
                model = cls(game, shape, own, critic_layers, "secret_input.weight" in weights)
                set_weights(model, {_in_model(name): values for name, values in weights.items()})
            except (RuntimeError, TypeError, IndexError) as error:
                cause = " ".join(str(error).split())[:300]
                raise BadInput(f"The weights in {source} do not fit its network ({cause}). Use another copy.") from None
            return model.eval().requires_grad_(False)

    def weights(self) -> Arrays:
        """Copies of the actor's and the critic's weights, under the names that a checkpoint gives them."""
        saved = weights_of(self).items()
        return {name.removeprefix("actor."): values for name, values in saved if not name.startswith("belief_head.")}

    def frozen(self, weights: Arrays) -> "ActorCritic":
        """A copy that does not learn, with the actor of these weights."""
        twin = copy.deepcopy(self).eval().requires_grad_(False)
        set_weights(twin.actor, actor_weights(weights))
        return twin

    def initialise(self) -> None:
        """PPO's usual orthogonal weights, with a policy that starts out nearly uniform."""
        for module in (self.actor.extractor, self.actor.hidden, self.critic):
            _orthogonal_init(module, math.sqrt(2))
        _orthogonal_init(self.actor.head, 0.01)
        if self.value_head is not None:
            _orthogonal_init(self.value_head, 1)
        if self.belief_head is not None:
            nn.init.zeros_(self.belief_head.weight)

    def forward(self, observations: torch.Tensor, secrets: torch.Tensor) -> Output:
        assert self.value_head is not None, "only a model with a critic gives values"
        first, *rest = self.critic
        heads = [first, self.actor.head, *([self.belief_head] if self.belief_head and self.training else [])]
        features = self.actor.features(observations)
        hidden, logits, *beliefs = apply_each(heads, features, sparse_input=self.shape.activation == "relu")
        if self.secret_input is not None:
            hidden = hidden + apply_each([self.secret_input], secrets, sparse_input=True)[0]
        for layer in rest:
            hidden = layer(hidden)
        values = self.value_head(hidden).float().flatten()
        return Output(logits.float(), values, beliefs[0].float() if beliefs else None)

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights that SOAP trains."""
        parts = [self.actor.hidden, self.critic, *([self.actor.memory] if self.shape.memory == "gru" else [])]
        return [each for part in parts for each in part.parameters() if each.ndim == 2]


def without_state(shape: Shape) -> Shape:
    own = {"extractor": None} if shape.memory == "own" else {}
    return shape.model_copy(update={"beliefs": False, "memory": None, "memory_size": 0, **own})


def refitted(game: Game, weights: Arrays, old: Shape, new: Shape) -> Arrays:
    """The weights for a shape with another state. What it gains starts at zero, and what it loses is taken as zero."""
    first = weights["hidden.0.weight"]
    seen, beliefs, memory = np.split(first, first.shape[1] - np.array([state_size(game, old), old.memory_size]), axis=1)
    same_memory = (old.memory, old.memory_size) == (new.memory, new.memory_size)
    state = np.zeros((len(first), state_size(game, new)), np.float32)
    if old.beliefs and new.beliefs:
        state[:, : beliefs.shape[1]] = beliefs
    if same_memory:
        state[:, state.shape[1] - new.memory_size :] = memory
    kept = {name: values for name, values in weights.items() if same_memory or not name.startswith("memory.")}
    return kept | {"hidden.0.weight": np.hstack([seen, state])}


def actor_weights(weights: Arrays) -> Arrays:
    """A checkpoint's weights without the critic's."""
    return {name: values for name, values in weights.items() if not name.startswith(_CRITIC)}


def count_weights(inputs: int, layers: list[int], outputs: int) -> int:
    """The size of a network, which must be within the limit."""
    count = sum((before + 1) * after for before, after in itertools.pairwise([inputs, *layers, outputs]))
    if count > MAX_WEIGHTS:
        raise BadInput(f"Layers of {layers} make {count:,} weights, over the limit of {MAX_WEIGHTS:,}. Use fewer.")
    return count


def _in_model(name: str) -> str:
    return name if name.startswith(_CRITIC) else f"actor.{name}"


def _layers(widths: list[int], shape: Shape) -> Iterator[nn.Module]:
    for inputs, outputs in itertools.pairwise(widths):
        yield nn.Linear(inputs, outputs)
        yield ACTIVATIONS[shape.activation]()


def _orthogonal_init(module: nn.Module, gain: float) -> None:
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            nn.init.orthogonal_(layer.weight, gain)  # type: ignore[arg-type]
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
