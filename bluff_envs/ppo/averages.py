"""The two slow copies of the model: the average that checkpoints hold, and the reference policy."""

import copy

import numpy as np
import torch

from bluff_envs.networks.checkpoint import Arrays
from bluff_envs.networks.model import Actor, ActorCritic
from bluff_envs.networks.tensors import set_weights, weights_of
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.losses import Minibatch
from bluff_envs.ppo.schedule import Hyperparameters


def averaged(average: Arrays, model: ActorCritic, updates: float) -> Arrays:
    """A moving average over about so many updates, one update on. A user's buffers are only copied."""
    share, latest, copied = np.float32(1 / max(1.0, updates)), model.weights(), dict(model.actor.named_buffers())
    return {
        name: latest[name] if name in copied else old + share * (latest[name] - old) for name, old in average.items()
    }


class Reference:
    """The policy of the KL regularisation (magnetic mirror descent, Sokota and others, 2023).

    It begins as a copy of the actor when a KL coefficient is first above 0, and then follows the actor slowly.
    """

    def __init__(self, followed: Actor, config: Config, hardware: Hardware) -> None:
        self._followed, self._sizes, self._hardware = followed, config.players, hardware
        self.actor: Actor | None = None

    def prepare(self, hyper: Hyperparameters) -> None:
        if self.actor is None and (hyper.uses("kl_coef", self._sizes) or hyper.uses("endgame_kl_coef", self._sizes)):
            self.actor = self._copy()

    @torch.no_grad()
    def logits(self, batch: Minibatch, own: torch.Tensor, hyper: Hyperparameters) -> torch.Tensor | None:
        """To save work, the rows that are not regularised get the policy's `own`."""
        if self.actor is None or batch.duels is None:
            return None
        if hyper.uses("kl_coef", self._sizes):
            return torch.as_tensor(self.actor(batch.observations)).float()
        if self._hardware.dtype != torch.float32:  # bfloat16 is slow on each new shape
            return torch.where(batch.duels[:, None], self.actor(batch.observations).float(), own)
        rows = batch.duels.nonzero()[:, 0]
        return own.index_copy(0, rows, self.actor(batch.observations[rows])) if len(rows) else own.detach()

    def follow(self, hyper: Hyperparameters, updates: int) -> None:
        if self.actor is not None and updates % hyper.reference_every == 0:
            for own, latest in zip(self.actor.parameters(), self._followed.parameters(), strict=True):
                own.lerp_(latest.detach(), hyper.reference_rate)
            for buffer, newest in zip(self.actor.buffers(), self._followed.buffers(), strict=True):
                buffer.copy_(newest)

    def state_dict(self) -> dict[str, Arrays]:
        return {} if self.actor is None else {"reference": weights_of(self.actor)}

    def load_state_dict(self, groups: dict[str, Arrays]) -> None:
        self.actor = self._copy() if "reference" in groups else None
        if self.actor is not None:
            set_weights(self.actor, groups["reference"])

    def _copy(self) -> Actor:
        return copy.deepcopy(self._followed).eval().requires_grad_(False)
