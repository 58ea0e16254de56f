"""The league: the learner's opponents, and who sits where in each game."""

import copy
from collections.abc import Sequence

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import load_bot
from bluff_envs.agents.checkpoint import Arrays
from bluff_envs.agents.network import Actor, NetworkAgent, set_weights
from bluff_envs.agents.seating import VACANT
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.learning.config import Config
from bluff_envs.learning.hardware import Hardware

LEARNER = VACANT
"""In place of an opponent's index: a seat that the learner plays."""
PAST = "past"
_PAST_REACH = 4  # the kept selves come from about the last quarter of the run


class League:
    """The scripted bots, the given opponents and the learner's past selves, each with a weight."""

    def __init__(self, game: Game, config: Config, opponents: Sequence[Agent], hardware: Hardware) -> None:
        self._game, self._config, self._hardware = game, config, hardware
        self.agents: list[Agent] = []
        self.weights: list[float] = []
        self.past: list[Arrays] = []
        """The actor's weights at the start of some earlier stages."""
        for name, weight in config.bots.items():
            self.add(load_bot(game, name, 0), weight)
        for agent in opponents:
            self.add(agent, config.opponent_weight / len(opponents))
        self._permanent = len(self.agents)

    def add(self, agent: Agent, weight: float) -> None:
        if weight > 0:
            self.agents.append(_on(self._hardware, agent))
            self.weights.append(weight)

    def remember(self, weights: Arrays, stage: int, rng: np.random.Generator) -> None:
        """Offer the actor's present weights as a past self."""
        size = self._config.past_size
        if len(self.past) < size:
            self.past.append(weights)
        elif rng.random() < _PAST_REACH * size / stage:
            self.past[rng.integers(size)] = weights

    def start_stage(self, actor: Actor, rng: np.random.Generator) -> None:
        """Pick the opponents of a stage. Only one past self plays, since each network costs a forward pass a step."""
        del self.agents[self._permanent :], self.weights[self._permanent :]
        past_self = copy.deepcopy(actor)
        if self.past:
            set_weights(past_self, self.past[rng.integers(len(self.past))])
        self.add(NetworkAgent(self._game, PAST, past_self, self._config.shape, 0), self._config.past)
        # Row 1 is for tables of two. Column 0 is the learner, so that a draw minus 1 is LEARNER or an agent's index.
        sums = np.cumsum(
            [[self._config.self_play, *self.weights], [self._config.duel_self_play, *self.weights]], axis=1
        )
        self._thresholds = sums / np.maximum(sums[:, -1:], 1e-12)

    def sample(self, sizes: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """For new games at tables of these sizes: who takes each seat, and the one opponent that fills each table.

        That opponent is LEARNER for self-play and for a mixed table. The learner always has at least one seat.
        """
        thresholds = self._thresholds[(sizes == 2).astype(int), None, :-1]
        seats = (rng.random((len(sizes), MAX_SEATS, 1)) >= thresholds).sum(axis=2) - 1
        mixed = rng.random(len(sizes)) < self._config.mixed_tables
        opponent = np.where(mixed, LEARNER, seats[:, 0])
        seats = np.where(mixed[:, None], seats, seats[:, :1])
        seats[np.arange(len(sizes)), rng.integers(sizes)] = LEARNER
        return seats, opponent

    def state_dict(self) -> dict[str, Arrays]:
        return {f"past.{index}": weights for index, weights in enumerate(self.past)}

    def load_state_dict(self, groups: dict[str, Arrays]) -> None:
        self.past = [groups[f"past.{index}"] for index in range(sum(name.startswith("past.") for name in groups))]


def _on(hardware: Hardware, agent: Agent) -> Agent:
    """A frozen copy of a network, on the learner's device and in its precision."""
    if not isinstance(agent, NetworkAgent):
        return agent
    actor = copy.deepcopy(agent.actor).eval().requires_grad_(False).to(hardware.device)
    if agent.shape.extractor is None:  # a user's own layers may need float32
        actor = actor.to(hardware.dtype)
    return NetworkAgent(agent.game, agent.name, actor, agent.shape, 0)
