"""The actor-critic that all the learner's seats share."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import nn

from bluff_envs.agents.network import ACTIVATIONS, Actor
from bluff_envs.engine.game import Game
from bluff_envs.networks.linear import Mlp, apply_each
from bluff_envs.ppo.config import Config


class Output(NamedTuple):
    logits: torch.Tensor
    """For every action id, legal or not."""
    values: torch.Tensor
    beliefs: torch.Tensor | None
    """A guess at the hidden cards, for the auxiliary loss. Only an update makes it."""


class ActorCritic(nn.Module):
    """The critic and the belief head stand on the actor's last hidden layer, so one pass serves all three.

    The hidden cards enter beside the critic's first layer. The actor, which is all that a checkpoint holds, has no path
    from them. `extractor` is a user's module before the hidden layers, with its width in `features_dim`.
    """

    def __init__(self, game: Game, config: Config, extractor: nn.Module | None = None) -> None:
        super().__init__()
        inputs = game.observation_size(config.history) if extractor is None else int(extractor.features_dim)  # type: ignore[arg-type]
        features, secrets = config.net_arch[-1], game.secrets.size
        self._sparse_features = config.activation_fn == "relu"
        hidden = Mlp(*_layers([inputs, *config.net_arch], config), sparse_input=extractor is None)
        head = nn.Linear(features, game.num_actions)
        self.actor = Actor(nn.Identity() if extractor is None else extractor, hidden, head)
        self.critic = nn.Sequential(*_layers([features, *config.critic_arch], config))
        self.value_head = nn.Linear(config.critic_arch[-1], 1)
        self.secret_input = None
        if config.critic_sees_secrets:
            self.secret_input = nn.Linear(secrets, config.critic_arch[0], bias=False)
        self.belief_head = nn.Linear(features, secrets) if config.belief_coef else None

        for module in (self.actor.extractor, self.actor.hidden, self.critic):
            _orthogonal_init(module, math.sqrt(2))
        _orthogonal_init(self.actor.head, 0.01)
        _orthogonal_init(self.value_head, 1)
        if self.belief_head is not None:
            nn.init.zeros_(self.belief_head.weight)

    def forward(self, observations: torch.Tensor, secrets: torch.Tensor) -> Output:
        features = self.actor.hidden(self.actor.extractor(observations))
        first, *rest = self.critic
        heads = [
            first,
            self.actor.head,
            *([self.belief_head] if self.belief_head is not None and self.training else []),
        ]
        hidden, logits, *beliefs = apply_each(heads, features, self._sparse_features)
        if self.secret_input is not None:
            hidden = hidden + apply_each([self.secret_input], secrets, sparse_input=True)[0]
        for layer in rest:
            hidden = layer(hidden)
        return Output(
            logits.float(), self.value_head(hidden).float().flatten(), beliefs[0].float() if beliefs else None
        )

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights that SOAP trains."""
        return [each for part in (self.actor.hidden, self.critic) for each in part.parameters() if each.ndim == 2]


def _layers(widths: list[int], config: Config) -> Iterator[nn.Module]:
    for inputs, outputs in itertools.pairwise(widths):
        yield nn.Linear(inputs, outputs)
        yield ACTIVATIONS[config.activation_fn]()


def _orthogonal_init(module: nn.Module, gain: float) -> None:
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            nn.init.orthogonal_(layer.weight, gain)  # type: ignore[arg-type]
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
