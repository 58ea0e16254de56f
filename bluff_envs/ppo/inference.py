"""The learner's state at the training tables: its public beliefs and its memory, if it has them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from bluff_envs.agents.agent import Agent, Follower
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.seat_memory import SeatMemory
from bluff_envs.agents.tracking import BeliefTracker, Borrowed
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.public_beliefs import Policy
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.networks.model import ActorCritic
from bluff_envs.networks.tensors import weights_of
from bluff_envs.ppo.buffer import RolloutBuffer
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.league import League


class Inference:
    def __init__(
        self,
        batch: TableBatch,
        config: Config,
        model: ActorCritic,
        league: League,
        buffer: RolloutBuffer,
        rng: np.random.Generator,
    ) -> None:
        self._batch, self._config, self._model, self._league, self._buffer = batch, config, model, league, buffer
        self._beliefs = BeliefTracker(batch, self._assumed_policy()) if config.beliefs else None
        self._memory = SeatMemory(batch, model.actor) if config.memory else None
        if model.actor.state_size:
            self._infers = (rng.random((batch.size, 1)) >= config.lone_games).astype(np.float32)
            """By table: 0 where the learner's state is kept at zeros."""

    def _assumed_policy(self) -> Policy:
        if self._config.beliefs == "opponent":
            opponent: Any = self._league.opponents[0].for_players(self._config.players)
            return Policy(*opponent.policy)
        return self._league.network("learner", self._model, weights_of(self._model.actor)).policy

    def followers(self, agents: Sequence[Agent]) -> dict[Agent, Follower | None]:
        """For those of the league's agents that read the learner's beliefs."""
        return {
            agent: agent.follow(self._batch, Borrowed(self._beliefs))
            for index, agent in enumerate(agents)
            if self._beliefs and isinstance(agent, PolicyAgent) and self._league.shares_beliefs(index)
        }

    def follow_model(self) -> None:
        """Weigh the next moves by the model's present weights."""
        if self._beliefs:
            self._beliefs.policy = self._assumed_policy()

    def see(self, rows: Ints, actions: Ints) -> None:
        for tracker in (self._beliefs, self._memory):
            if tracker is not None:
                tracker.see(rows, actions)

    def states(self, rows: Ints, seats: Ints) -> Floats:
        """For the seats whose decisions are the buffer's next samples."""
        parts = [self._beliefs.inputs(rows)] if self._beliefs else []
        if self._memory:
            memory, reading = self._memory.read(rows, seats)
            self._buffer.readings.add(reading)
            parts.append(memory)
        return np.asarray(np.hstack(parts) * self._infers[rows])

    def through_time(self, inputs: torch.Tensor, rows: Ints) -> torch.Tensor:
        """The inputs of the buffer's `rows`, with their memory worked out again, so that gradients reach the cell."""
        owners, actor = self._buffer.records["owners"][rows], self._model.actor
        memory = self._buffer.readings.states(actor.memory, rows, owners, inputs.device)
        memory = memory * torch.as_tensor(self._infers[owners // MAX_SEATS], device=inputs.device)
        return torch.cat([inputs[:, : -actor.memory_size], memory.to(inputs.dtype)], dim=1)
