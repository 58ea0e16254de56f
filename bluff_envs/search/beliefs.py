"""What a seat should believe about the hidden cards, if the others play as a given agent."""

import functools
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.engine.events import RING_SIZE, as_rows
from bluff_envs.engine.game import Evidence, Worlds
from bluff_envs.engine.particles import filter_worlds
from bluff_envs.engine.playouts import Playouts, fresh_streams
from bluff_envs.engine.retelling import Retelling
from bluff_envs.engine.state import NOBODY
from bluff_envs.engine.table import Table, copy_records, join_records
from bluff_envs.errors import BadInput
from bluff_envs.search.distinct import once_each

NEVER = 1e-9
"""The share of moves that every agent is taken to make at random, so that no move is impossible."""
_SLIPS = (0.0, 0.0, 0.02, 0.3, 1.0)
"""More of that share, for each new try after no particle got through."""
_WORLDS_AT_ONCE = 2048
_MOST_PARTICLES = 2**15


def check_model(agent: Agent) -> Agent:
    if agent.needs_view or agent.has_memory or agent.without_search is not agent:
        raise BadInput(
            f"{agent.name} does not play from an observation alone, so its moves cannot be weighed. "
            "Give a network, a bot or an agent with act(observation)."
        )
    return agent


class Beliefs:
    """One seat's, in one game. It keeps what it has worked out, so that asking again later in that game is cheap."""

    def __init__(self, agent: Agent, slips: float = NEVER, particles: int = 8, fewest: int = 1024) -> None:
        """It runs so many `particles` for each world, and at least `fewest` in all."""
        self.agent, self.game, self._slips = check_model(agent), agent.game, slips
        self._particles, self._fewest = particles, fewest
        self._kept: dict[Any, Any] = {}
        self._events = as_rows([])
        reads = isinstance(agent, PolicyAgent) and agent.reads_beliefs
        self.retelling = Retelling(self.game, agent.assumed_policy) if reads else None  # type: ignore[attr-defined]
        """For a network that reads the public beliefs: those of every position so far."""

    def sample(self, table: Table, seat: int, count: int, rng: np.random.Generator) -> Worlds:
        """Records that `seat` cannot tell from the table, each with a future of its own."""
        self.agent.check_game(table.game)
        evidence = table.evidence(seat)
        if evidence.events[: len(self._events)].tobytes() != self._events.tobytes():  # another game
            self._kept = {}
        self._events = evidence.events
        if evidence.opening is None and self.game.rewind is None:
            raise BadInput("This table does not recall how its game began. Make its batch with keep_events=True.")
        if self.retelling is not None:
            self.retelling.read(evidence)
        sizes = [min(_WORLDS_AT_ONCE, count - start) for start in range(0, count, _WORLDS_AT_ONCE)]
        parts = [self._some(evidence, size, rng) or self._uniform(table, seat, size, rng) for size in sizes]
        states = join_records([each for each, _ in parts])
        events = np.concatenate([each for _, each in parts])
        recent = events[:, -RING_SIZE:]
        states["ring"][:, (states["event_count"][0] - np.arange(recent.shape[1], 0, -1)) % RING_SIZE] = recent
        fresh_streams(states, rng)
        self.game.kernels.resample(states, NOBODY)
        return Playouts(self.game, states).refresh().states, events

    def tables(self, table: Table, seat: int, count: int, rng: np.random.Generator) -> list[Table]:
        states, events = self.sample(table, seat, count, rng)
        seen = table.evidence(seat)
        opening = None if seen.opening is None else seen.opening.tobytes()
        return [
            Table.from_record(self.game, copy_records(states[row : row + 1]), table.history, log.tolist(), opening)
            for row, log in enumerate(events)
        ]

    def _some(self, evidence: Evidence, count: int, rng: np.random.Generator) -> Worlds | None:
        for tries, more in enumerate(_SLIPS):
            chances = functools.partial(self._chances, slips=max(self._slips, more))
            particles = min(max(self._particles * count, self._fewest) * 4**tries, _MOST_PARTICLES)
            infer = self.game.infer or filter_worlds
            if found := infer(evidence, chances, particles, count, rng, {} if tries else self._kept):
                return found
        return None

    def _uniform(self, table: Table, seat: int, count: int, rng: np.random.Generator) -> Worlds:
        warnings.warn(f"No world of {self.game.name} fitted these events, so the deals are uniform.", stacklevel=2)
        twins = [table.resample(seat, seed) for seed in rng.integers(2**63, size=count).tolist()]
        events = table.evidence(seat).events
        states = join_records([twin.records for twin in twins])
        return states, np.broadcast_to(events, (count, *events.shape))

    def _chances(self, states: NDArray[Any], slips: float) -> NDArray[np.float64]:
        seen = Playouts(self.game, states, self.agent.history).refresh()
        if isinstance(self.agent, PolicyAgent):
            beliefs = None if self.retelling is None else self.retelling.beliefs_at(seen)
            inputs = self.agent.inputs(seen.observations, beliefs, np.arange(len(states)))
            chances = once_each(self.agent.frequencies_from, inputs, seen.masks)
        else:
            chances = self.agent.under(states).action_frequencies(seen.observations, seen.masks)
        chances *= 1 - slips
        chances += seen.masks * (slips / np.count_nonzero(seen.masks, axis=1))[:, None]
        return chances
