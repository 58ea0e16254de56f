"""The league: the learner's opponents, and who sits where in each game."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import load_bot
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.agents.seating import VACANT
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.networks.checkpoint import Arrays
from bluff_envs.networks.model import ActorCritic
from bluff_envs.networks.tensors import weights_of
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.hardware import Hardware

LEARNER = VACANT
"""In place of an opponent's index: a seat that the learner plays."""
PAST, EXPLOITER = "past", "attacker"
_NEWEST_EXPLOITER = 0.5  # the probability that it plays in an iteration, before the draw among all
_PAST_REACH = 4  # the kept selves come from about the last quarter of the run


class League:
    """The scripted bots, the given opponents, the learner's past selves and its exploiters.

    Each has a weight at every table size.
    """

    def __init__(self, game: Game, config: Config, opponents: Sequence[Agent], hardware: Hardware) -> None:
        self._game, self._config, self._hardware = game, config, hardware
        self.agents: list[Agent] = []
        self.weights: list[list[float]] = []
        self.past: list[Arrays] = []
        """The actor's weights at the start of some earlier iterations."""
        self.exploiters: list[Arrays] = []
        """The weights of the latest best responses to the learner, oldest first."""
        bots = self._by_size("bots")
        for name in dict.fromkeys(name for size in config.players for name in bots[size]):
            self.add(load_bot(game, name, 0), [each.get(name, 0) for each in bots])
        for agent in opponents:
            self.add(agent, [config.opponent_weight / len(opponents)] * len(bots))
        self._permanent = len(self.agents)
        self.opponents = list(opponents)

    def _by_size(self, key: str) -> list[Any]:
        return [self._config.at(size, key) for size in range(MAX_SEATS + 1)]

    def add(self, agent: Agent, weights: list[float]) -> None:
        """`weights[n]` is its weight at tables of n."""
        if any(weights[size] > 0 for size in self._config.players):
            if isinstance(agent, NetworkAgent):
                agent = agent.frozen_copy(self._hardware.device, self._hardware.dtype)
            self.agents.append(agent)
            self.weights.append(weights)

    def add_exploiter(self, weights: Arrays) -> None:
        self.exploiters = [*self.exploiters, weights][-self._config.attacker_size :]

    def remember(self, weights: Arrays, iteration: int, rng: np.random.Generator) -> None:
        """Offer the actor's present weights as a past self."""
        size = self._config.past_size
        if len(self.past) < size:
            self.past.append(weights)
        elif rng.random() < _PAST_REACH * size / iteration:
            self.past[rng.integers(size)] = weights

    def choose(self, model: ActorCritic, rng: np.random.Generator) -> None:
        """Pick an iteration's one past self and one exploiter. Each network costs a pass at every step."""
        del self.agents[self._permanent :], self.weights[self._permanent :]
        past_self = self.past[rng.integers(len(self.past))] if self.past else weights_of(model.actor)
        self.add(self.network(PAST, model, past_self), self._by_size("past"))
        if self.exploiters:
            index = -1 if rng.random() < _NEWEST_EXPLOITER else rng.integers(len(self.exploiters))
            self.add(self.network(EXPLOITER, model, self.exploiters[index]), self._by_size("attackers"))
        # A row for each table size. Column 0 is the learner, so that a draw minus 1 is LEARNER or an agent's index.
        sums = np.cumsum(np.transpose([self._by_size("self_play"), *self.weights]), axis=1)
        self._thresholds = sums / np.maximum(sums[:, -1:], 1e-12)

    def shares_beliefs(self, index: int) -> bool:
        """Whether an agent reads the learner's beliefs, which saves keeping a second set."""
        is_modelled = self._config.beliefs == "opponent" and self.agents[index].name == self.opponents[0].name
        return index >= self._permanent or is_modelled

    def network(self, name: str, model: ActorCritic, weights: Arrays) -> NetworkAgent:
        """An agent of the actor's shape, with other weights."""
        return NetworkAgent(self._game, name, model.frozen(weights), 0)

    def sample(self, sizes: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """For new games at tables of these sizes: who takes each seat, and the one opponent that fills each table.

        That opponent is LEARNER for self-play and for a mixed table. The learner always has at least one seat.
        """
        thresholds = self._thresholds[sizes, None, :-1]
        seats = (rng.random((len(sizes), MAX_SEATS, 1)) >= thresholds).sum(axis=2) - 1
        mixed = rng.random(len(sizes)) < self._config.mixed_tables
        opponent = np.where(mixed, LEARNER, seats[:, 0])
        seats = np.where(mixed[:, None], seats, seats[:, :1])
        seats[np.arange(len(sizes)), rng.integers(sizes)] = LEARNER
        return seats, opponent

    def win_rates(self, scores: np.ndarray) -> dict[str, tuple[float, float]]:
        """By opponent, from each agent's games, wins and par: the learner's win rate, and par."""
        totals: dict[str, np.ndarray] = {}
        for agent, score in zip(self.agents, scores, strict=True):
            totals[agent.name] = totals.get(agent.name, 0) + score
        return {name: (wins / games, par / games) for name, (games, wins, par) in totals.items() if games}

    def state_dict(self) -> dict[str, Arrays]:
        kept = {PAST: self.past, EXPLOITER: self.exploiters}
        return {f"{kind}.{index}": weights for kind, each in kept.items() for index, weights in enumerate(each)}

    def load_state_dict(self, groups: dict[str, Arrays]) -> None:
        self.past, self.exploiters = (
            [groups[f"{kind}.{index}"] for index in range(sum(name.startswith(f"{kind}.") for name in groups))]
            for kind in (PAST, EXPLOITER)
        )
