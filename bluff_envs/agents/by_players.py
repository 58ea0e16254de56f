"""An agent that has separate networks for some sizes of table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.shipped import size_label
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats


class ByPlayers(PolicyAgent):
    """It reads the table's size from the observation's field `num_players`. No network has a history or a memory."""

    def __init__(self, usual: NetworkAgent, by_players: Mapping[int, NetworkAgent], seed: int | None) -> None:
        super().__init__(usual.game, usual.name, seed)
        self.usual, self.by_players = usual, dict(by_players)
        self.training = {**(usual.training or {}), **{size_label(n): each.training for n, each in by_players.items()}}
        self.reads_beliefs = any(each.reads_beliefs for each in (usual, *by_players.values()))
        self.state_size = max(each.state_size for each in (usual, *by_players.values()))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if size_label(2) in state:  # as earlier releases pickled it
            self.by_players = {2: vars(self).pop(size_label(2))}

    def for_players(self, sizes: Sequence[int]) -> NetworkAgent:
        return self.by_players.get(sizes[0], self.usual) if len(set(sizes)) == 1 else self.usual

    def entered_in(self, game: Game) -> "ByPlayers":
        return ByPlayers(self.usual.entered_in(game), {n: x.entered_in(game) for n, x in self.by_players.items()}, None)

    def players(self, observations: Any) -> Any:
        """The size of each row's table, for an array or a tensor."""
        column = self.game.observation.slices["num_players"].start
        return (observations[:, column] * float(self.game.observation.divisors[column])).round()

    def logits(self, observations: Floats) -> Floats:
        players, others = self.players(observations), np.ones(len(observations), np.bool_)
        logits = np.empty((len(observations), self.game.num_actions), np.float32)
        for size, network in self.by_players.items():
            if count := np.count_nonzero(rows := players == size):
                if count == len(rows):
                    return self._logits(network, observations)
                logits[rows], others[rows] = self._logits(network, observations[rows]), False
        if others.all():
            return self._logits(self.usual, observations)
        logits[others] = self._logits(self.usual, observations[others])
        return logits

    def _logits(self, network: NetworkAgent, inputs: Floats) -> Floats:
        """Some of its networks may read beliefs, and others not."""
        return network.logits(np.ascontiguousarray(inputs[:, : self.game.observation.size + network.state_size]))


def network_at(agent: Agent, sizes: Sequence[int]) -> NetworkAgent | None:
    """The network that an agent plays with at these table sizes, or None if it is no network of ours."""
    network = agent.for_players(sizes)
    return network if isinstance(network, NetworkAgent) else None
