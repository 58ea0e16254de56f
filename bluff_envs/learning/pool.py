"""The pool of opponents, and who sits where in each game."""

import copy
from collections.abc import Sequence

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import load_bot
from bluff_envs.agents.checkpoint import Arrays, Shape
from bluff_envs.agents.network import Actor, NetworkAgent, set_weights
from bluff_envs.agents.seating import VACANT
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.learning.config import Config
from bluff_envs.learning.policy import Arithmetic

PAST = "past"
_PAST_REACH = 4  # the kept selves come from about the last quarter of the run


class Pool:
    """The scripted bots, the given opponents and the learner's earlier selves. The learner's own seats are VACANT."""

    def __init__(
        self, game: Game, config: Config, given: Sequence[Agent], actor: Actor, shape: Shape, arithmetic: Arithmetic
    ) -> None:
        self._config = config
        self.past: list[Arrays] = []
        entries: list[tuple[Agent, float]] = [(load_bot(game, name, 0), w) for name, w in (config.bots or {}).items()]
        entries += [(_fast_copy(agent, arithmetic), config.opponent_weight / len(given)) for agent in given]
        self._earlier_self = _fast_copy(NetworkAgent(game, PAST, actor, shape, 0), arithmetic)
        entries.append((self._earlier_self, config.past))
        self.agents = [agent for agent, weight in entries if weight > 0]
        weights = [weight for _, weight in entries if weight > 0]
        # Row 1 is for tables of two. Column 0 is the learner, so that a draw minus 1 is VACANT or an agent's index.
        sums = np.cumsum([[config.self_play, *weights], [config.duel_self_play, *weights]], axis=1)
        self._thresholds = sums / np.maximum(sums[:, -1:], 1e-12)

    def remember(self, weights: Arrays, stage: int, rng: np.random.Generator) -> None:
        """Offer the learner's weights at the start of a stage as an earlier self."""
        size = self._config.past_size
        if len(self.past) < size:
            self.past.append(weights)
        elif rng.random() < _PAST_REACH * size / stage:
            self.past[rng.integers(size)] = weights

    def start_stage(self, rng: np.random.Generator) -> None:
        """Reseed every opponent, and pick the one earlier self that plays in this stage: each costs a pass a step."""
        assert isinstance(self._earlier_self, NetworkAgent)
        set_weights(self._earlier_self.actor, self.past[rng.integers(len(self.past))])
        for agent in self.agents:
            agent.seed(int(rng.integers(2**31)))

    def draw(self, sizes: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The seats of new games at tables of these sizes, and the one opponent that fills each table, or VACANT."""
        thresholds = self._thresholds[(sizes == 2).astype(int), None, :-1]
        who = (rng.random((len(sizes), MAX_SEATS, 1)) >= thresholds).sum(axis=2) - 1
        mixed = rng.random(len(sizes)) < self._config.mixed_tables
        rival = np.where(mixed, VACANT, who[:, 0])
        who = np.where(mixed[:, None], who, who[:, :1])
        who[np.arange(len(sizes)), rng.integers(sizes)] = VACANT
        return who, rival


def _fast_copy(agent: Agent, arithmetic: Arithmetic) -> Agent:
    """A frozen copy of a network, on the learner's device and in its precision."""
    if not isinstance(agent, NetworkAgent):
        return agent
    actor = copy.deepcopy(agent.actor).eval().requires_grad_(False).to(arithmetic.device)
    if agent.shape.extractor is None:  # a user's own layers may need float32
        actor = actor.to(arithmetic.dtype)
    return NetworkAgent(agent.game, agent.name, actor, agent.shape, 0)
