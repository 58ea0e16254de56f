"""What search asks of an agent: a prior and a value, each for a batch of positions, as OpenSpiel's evaluators give."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent, Masks
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.sampling import actions_at
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.public_beliefs import PublicBeliefs
from bluff_envs.search.distinct import once_each


class Positions(NamedTuple):
    """Some of the rows of a batch."""

    tables: TableBatch | Playouts
    rows: Ints
    beliefs: PublicBeliefs | None

    @property
    def masks(self) -> Masks:
        return self.tables.masks.take(self.rows, axis=0)

    @property
    def observations(self) -> Floats:
        return self.tables.observations.take(self.rows, axis=0)


class Evaluator:
    """An agent at tables of one size. Only a network has a prior, and only one with a critic has a value."""

    def __init__(self, agent: Agent, players: int) -> None:
        self.agent: Any = agent.for_players([players])
        self._samples = isinstance(agent, PolicyAgent) and not agent.deterministic
        self.has_value: bool = isinstance(self.agent, PolicyAgent) and self.agent.has_critic

    def prior(self, positions: Positions) -> Floats:
        """A logit for each action id."""
        return once_each(self.agent.masked_logits, self._inputs(positions), positions.masks)

    def value(self, positions: Positions) -> Floats:
        """The payout that the seat to act can expect, with every card known."""
        tables, rows = positions.tables, positions.rows
        secrets = np.empty((len(rows), tables.game.secrets.size), np.float32)
        tables.game.kernels.observe_secrets(tables.states, rows, tables.to_act[rows], secrets)
        return np.asarray(self.agent.values(self._inputs(positions), secrets))

    def act(self, positions: Positions, draws: NDArray[np.float64], rng: np.random.Generator) -> Ints:
        """The agent's moves. A network draws them from its prior, with these uniform numbers."""
        if self._samples:
            return actions_at(self.prior(positions), positions.masks, draws)[0]
        if self.agent.is_network:
            return np.asarray(np.where(positions.masks, self.prior(positions), -np.inf).argmax(axis=1), np.int64)
        seeded: Agent = self.agent.under(positions.tables.states).with_seed(int(rng.integers(2**31)))
        return seeded.decide_rows(positions.observations, positions.masks)

    def _inputs(self, positions: Positions) -> Any:
        return self.agent.inputs(positions.observations, positions.beliefs, positions.rows)


def win_chances(payouts: NDArray[np.float64], players: int) -> NDArray[np.float64]:
    """Those that expected payouts imply, if a win pays 1 and the losers share its cost."""
    return np.clip((payouts * (players - 1) + 1) / players, 0, 1)
