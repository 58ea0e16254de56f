"""Search at play time: sample worlds, play each move out with the network in every seat, and favour the better ones."""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent, Decision, Follower, Masks, Player
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.playouts import Playouts, fresh_streams
from bluff_envs.engine.public_beliefs import SLIPS, PublicBeliefs
from bluff_envs.engine.retelling import Retelling
from bluff_envs.engine.table import Table, take_records
from bluff_envs.errors import BadInput
from bluff_envs.search.beliefs import Beliefs
from bluff_envs.search.evaluator import Positions
from bluff_envs.search.name import MAX_DEPTH, Budget
from bluff_envs.search.playouts import Simulator, assumed_policy
from bluff_envs.search.race import Race, run_races, softmax

_PARTICLES_A_WORLD, _FEWEST_PARTICLES = 2, 256
_WORLDS_AT_ONCE = 2**14
"""Positions are searched together until they have this many worlds."""
_ONLY = np.zeros(1, np.int64)

Filtered = Callable[[int, np.random.Generator], NDArray[Any]]
"""For a row: its worlds from the particle filter."""


class SearchAgent(Agent):
    def __init__(self, network: Agent, name: str, budget: Budget, seed: int | None, rival: Agent | None = None) -> None:
        """`rival` is how it takes the others to play, by default as its network does."""
        if not network.is_network or network.has_memory:
            raise BadInput(
                f"{network.name} is not a network without memory, so it cannot search. "
                "Give champion, pretrained, a checkpoint, a run folder or a zip."
            )
        super().__init__(network.game, name, seed)
        self.network, self.budget, self.training = network, budget, network.training
        self.rival = rival or network

    @functools.cached_property
    def history(self) -> int:  # type: ignore[override]
        return max(self.network.history, self.rival.history)

    @property
    def without_search(self) -> Agent:
        return self.network

    @property
    def needs_events(self) -> bool:
        return True

    def depth_at(self, players: int) -> int | None:
        """The moves after which its playouts stop at the critic, or None if they do not."""
        depth = Simulator(self.network, self.rival, players, self.budget.depth).depth
        return depth if depth < MAX_DEPTH else None

    def deals_from_beliefs(self, players: int) -> bool:
        """Whether its worlds come from the public beliefs, which are quick, or else from the exact particle filter.

        Playouts that go on to the end take most of the time, so with them the filter is worth its cost.
        """
        can_deal = self.game.hands is not None and self.game.hands.deal is not None
        stops_early = self.depth_at(players) is not None
        return can_deal and stops_early and self.rival.is_network and not self.history

    def keeps_beliefs(self, tables: TableBatch | Playouts) -> bool:
        sizes = np.unique(tables.states["num_players"]).tolist()
        return self.network.reads_beliefs or self.rival.reads_beliefs or any(map(self.deals_from_beliefs, sizes))

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        raise self._refuse_without_a_seat("to see the game's events")

    def sit(self) -> Player:
        retelling = Retelling(self.game, assumed_policy(self.network, self.rival))
        return functools.partial(self._choose, retelling, self.particle_filter())

    def follow(self, batch: TableBatch) -> Follower:
        return _Searcher(self, batch)

    def particle_filter(self) -> Beliefs:
        rival = self.rival if self.rival.is_network else self.rival.with_seed(int(self.rng.integers(2**31)))
        return Beliefs(rival, SLIPS, _PARTICLES_A_WORLD, _FEWEST_PARTICLES)

    def _choose(self, retelling: Retelling, particles: Beliefs, table: Table) -> Decision:
        evidence = table.evidence(seat := self._seat_to_act(table))
        tables = Playouts(self.game, evidence.present, self.history).refresh()
        beliefs = retelling.read(evidence).beliefs_at(tables) if self.keeps_beliefs(tables) else None

        def filtered(row: int, rng: np.random.Generator) -> NDArray[Any]:
            return particles.sample(table, seat, self.budget.worlds, rng)[0]

        return self.search(Positions(tables, _ONLY, beliefs), filtered)[0]

    def search(self, positions: Positions, filtered: Filtered) -> list[Decision]:
        """A decision for each position."""
        rng = np.random.default_rng(self.rng.integers(2**63))
        decisions: dict[int, Decision] = {}
        sizes = positions.tables.states["num_players"][positions.rows]
        step = max(_WORLDS_AT_ONCE // self.budget.worlds, 1)
        for players in np.unique(sizes).tolist():
            simulator = Simulator(self.network, self.rival, players, self.budget.depth)
            rows = positions.rows[sizes == players]
            for start in range(0, len(rows), step):
                some = positions._replace(rows=rows[start : start + step])
                races = self._races(some, simulator.own.prior(some), filtered, rng)
                run_races(races, simulator, self.budget, rng)
                decisions |= {row: self._decision(race, rng) for row, race in zip(some.rows, races, strict=True)}
        return [decisions[row] for row in positions.rows]

    def _races(self, positions: Positions, logits: Floats, filtered: Filtered, rng: np.random.Generator) -> list[Race]:
        tables, rows, beliefs = positions
        likelihoods: Any = [None] * len(rows) if beliefs is None else beliefs.likelihoods(rows)
        particles = functools.cache(lambda row: filtered(row, rng))
        deals = self.deals_from_beliefs(int(tables.states["num_players"][rows[0]]))

        def worlds(index: int, start: int, stop: int) -> NDArray[Any]:
            if not deals:
                return particles(int(rows[index]))[start:stop]
            states = take_records(tables.states, np.full(stop - start, rows[index]))
            fresh_streams(states, rng)
            PublicBeliefs(Playouts(self.game, states)).begin_with(likelihoods[index]).deal()
            return states

        return [
            Race(logits[index], mask.nonzero()[0], functools.partial(worlds, index), likelihoods[index])
            for index, mask in enumerate(positions.masks)
        ]

    def _decision(self, race: Race, rng: np.random.Generator) -> Decision:
        place = race.scores.argmax() if self.deterministic else rng.choice(len(race.actions), p=softmax(race.scores))
        note = f"won {race.win_rates[place]:.0%} of its playouts" if len(race.actions) > 1 else None
        return Decision(int(race.actions[place]), note)


class _Searcher:
    """A searching agent at a batch's tables. It keeps its beliefs from move to move."""

    def __init__(self, agent: SearchAgent, batch: TableBatch) -> None:
        self._agent, self._batch = agent, batch
        self._beliefs = PublicBeliefs(batch) if agent.keeps_beliefs(batch) else None
        self._particles: dict[tuple[int, int], Beliefs] = defaultdict(agent.particle_filter)
        self.remarks: dict[int, Decision] = {}

    def see(self, rows: Ints, actions: Ints) -> None:
        if self._beliefs is not None:
            self._beliefs.update(rows, actions, assumed_policy(self._agent.network, self._agent.rival))

    def decide(self, rows: Ints) -> Ints:
        decisions = self._agent.search(Positions(self._batch, rows, self._beliefs), self._filtered)
        self.remarks = {row: each for row, each in zip(rows.tolist(), decisions, strict=True) if each.note}
        return np.array([each.action for each in decisions], np.int64)

    def _filtered(self, row: int, rng: np.random.Generator) -> NDArray[Any]:
        seat = int(self._batch.to_act[row])
        return self._particles[row, seat].sample(self._batch.table(row), seat, self._agent.budget.worlds, rng)[0]
