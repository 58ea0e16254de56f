"""Networks as agents."""

import copy
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.seat_memory import SeatMemory, memory_at
from bluff_envs.agents.tracking import Tracker
from bluff_envs.engine.batch import TableBatch
from bluff_envs.engine.game import Evidence, Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.public_beliefs import Policy
from bluff_envs.engine.retelling import Retelling
from bluff_envs.networks.alike import AlikeMlp
from bluff_envs.networks.checkpoint import Arrays, Shape, checkpoint_game, read_critic, read_header, read_weights
from bluff_envs.networks.linear import can_skip_zeros
from bluff_envs.networks.model import Actor, ActorCritic, refitted, without_state
from bluff_envs.networks.sparse import FrozenMlp
from bluff_envs.networks.tensors import padded, weights_of


class NetworkAgent(PolicyAgent):
    """Plays by a model's actor. Its critic, if it has one, serves search."""

    def __init__(
        self,
        game: Game,
        name: str,
        model: ActorCritic,
        seed: int | None = None,
        training: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(game, name, seed)
        self.model, self.shape, self.history, self.training = model, model.shape, model.shape.history, training
        self.reads_beliefs, self.state_size = model.shape.beliefs, model.actor.state_size
        self._compiled = _compiled(model)
        """The actor's fast form, for as long as it has one. Copies of the agent share this list, like the model."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if (actor := vars(self).pop("actor", None)) is not None:  # as earlier releases pickled it
            self.shape = Shape(**vars(self.shape))
            self.model = ActorCritic.load(self.game, self.shape, weights_of(actor), self.name, type(actor.extractor))
            self._compiled = _compiled(self.model)

    @property
    def actor(self) -> Actor:
        """Whoever takes it may change its weights, so from then on the agent plays through torch."""
        self._compiled.clear()
        return self.model.actor

    @actor.setter
    def actor(self, actor: Actor) -> None:
        self.model, self._compiled = copy.deepcopy(self.model), []
        self.model.actor = actor

    @property
    def is_compiled(self) -> bool:
        return bool(self._compiled)

    @property
    def is_recurrent(self) -> bool:
        return self.shape.memory is not None

    @property
    def policy(self) -> Policy:
        if not (self._compiled and self.shape.layers):
            return super().policy
        return Policy(self._for_each_hand, self.history, self.reads_beliefs)

    @functools.cached_property
    def _for_each_hand(self) -> AlikeMlp:
        (weight, bias), *rest = _layers(self.model.actor)
        return AlikeMlp([(weight[:, : weight.shape[1] - self.shape.memory_size], bias), *rest])

    def _infer(self, evidence: Evidence, retelling: Retelling | None) -> list[Floats]:
        memory = [memory_at(self.model.actor, evidence)] if self.shape.memory else []
        return [*super()._infer(evidence, retelling), *memory]

    def trackers(self, batch: TableBatch, beliefs: Tracker | None = None) -> list[Tracker]:
        memory = [SeatMemory(batch, self.model.actor)] if self.shape.memory else []
        return [*super().trackers(batch, beliefs), *memory]

    def stateless(self) -> "NetworkAgent":
        """The plain network that plays as this one does with a lone observation."""
        if not self.state_size:
            return self
        shape = without_state(self.shape)
        weights, own = refitted(self.game, self.weights(), self.shape, shape), type(self.model.actor.extractor)
        return NetworkAgent(self.game, self.name, ActorCritic.load(self.game, shape, weights, self.name, own), 0)

    @property
    def has_critic(self) -> bool:
        """A critic that learned other rewards than one game's payouts, or discounted ones, does not count."""
        config = self.training_config
        other = any(map(config.get, ("shaping", "reward_fn"))) or any((config.get("event_rewards") or {}).values())
        return self.model.value_head is not None and not other and config.get("gamma", 1) == config.get("match", 1) == 1

    def entered_in(self, game: Game) -> "NetworkAgent":
        """The same actor in another game with the same spaces. The critic knows only its own game, and is left out."""
        model = ActorCritic.load(game, self.shape, self.weights(), self.name, self._own_class())
        return NetworkAgent(game, self.name, model, None, self.training)

    def _own_class(self) -> type:
        actor = self.model.actor
        return type(actor.memory if self.shape.memory == "own" else actor.extractor)

    def values(self, inputs: Floats, secrets: Floats) -> Floats:
        weight = self.model.actor.head.weight
        with torch.inference_mode(), torch.autocast(weight.device.type, enabled=False):
            return np.asarray(self.model(*(torch.from_numpy(x).to(weight) for x in (inputs, secrets))).values.cpu())

    def weights(self) -> Arrays:
        """The actor's."""
        return weights_of(self.model.actor)

    def frozen_copy(self, device: torch.device, dtype: torch.dtype) -> "NetworkAgent":
        """With a model of its own. A memory and a user's extractor keep float32, which they may need."""
        model = copy.deepcopy(self.model).eval().requires_grad_(False).to(device)
        twin = NetworkAgent(
            self.game, self.name, model if self.shape.extractor or self.shape.memory else model.to(dtype), 0
        )
        twin.deterministic, twin.others = self.deterministic, self.others
        return twin

    def logits(self, observations: Floats) -> Floats:
        if self._compiled:
            return self._compiled[0](observations)
        weight, count = next(self.model.actor.parameters()), len(observations)
        with torch.inference_mode(), torch.autocast(weight.device.type, enabled=False):
            inputs = weight.new_empty(count if weight.dtype == torch.float32 else padded(count), observations.shape[1])
            inputs[:count], inputs[count:] = torch.from_numpy(observations), 0
            return np.asarray(self.model.actor(inputs)[:count].float().cpu())


def _compiled(model: ActorCritic) -> list[FrozenMlp]:
    """The actor without torch, which costs more than the arithmetic when there are few rows."""
    shape = model.shape
    if shape.extractor is not None or shape.activation != "relu" or not can_skip_zeros(model.actor.head.weight):
        return []
    return [FrozenMlp(_layers(model.actor))]


def _layers(actor: Actor) -> list[tuple[Floats, Floats]]:
    linear = [each for each in (*actor.hidden, actor.head) if isinstance(each, nn.Linear)]
    return [(each.weight.detach().numpy(), each.bias.detach().numpy()) for each in linear]


def load_checkpoint(file: Path, name: str, seed: int | None, network: Any, critic: Path | None = None) -> NetworkAgent:
    header, game = read_header(file), checkpoint_game(file)
    weights = read_weights(file) | (read_critic(critic) if critic else {})
    model = ActorCritic.load(game, header.network, weights, str(file), network)
    return NetworkAgent(game, name, model, seed, header.training)
