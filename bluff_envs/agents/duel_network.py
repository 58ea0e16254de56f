"""An agent that has a separate network for tables of two."""

from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.engine.layout import Floats


class WithDuelNetwork(PolicyAgent):
    """It reads the table's size from the observation's field `num_players`. Neither network may read a history."""

    def __init__(self, usual: NetworkAgent, duel: NetworkAgent, seed: int | None) -> None:
        super().__init__(usual.game, usual.name, seed)
        self.usual, self.duel = usual, duel
        self.training = {**(usual.training or {}), "duel": duel.training}
        self._column = self.game.observation.slices["num_players"].start
        self._between_two_and_three = 2.5 / float(self.game.observation.divisors[self._column])

    def are_duels(self, observations: Any) -> Any:
        """For an array or a tensor."""
        return observations[:, self._column] < self._between_two_and_three

    def logits(self, observations: Floats) -> Floats:
        duels = self.are_duels(observations)
        if (count := np.count_nonzero(duels)) in (0, len(duels)):
            return (self.duel if count else self.usual).logits(observations)
        logits = np.empty((len(observations), self.game.num_actions), np.float32)
        logits[duels], logits[~duels] = self.duel.logits(observations[duels]), self.usual.logits(observations[~duels])
        return logits


def network_at(agent: Agent, sizes: list[int]) -> NetworkAgent | None:
    """The network that an agent plays with at these table sizes, or None if it is no network.

    One that has two gives its duel network only if all the tables are duels.
    """
    if isinstance(agent, WithDuelNetwork):
        return agent.duel if set(sizes) == {2} else agent.usual
    return agent if isinstance(agent, NetworkAgent) else None
