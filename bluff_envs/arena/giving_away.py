"""How much an agent's moves give away: two onlookers guess at its hand after each of them.

One knows the agent's policy and keeps the public beliefs. The other only counts cards.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.known_policy import known_policy
from bluff_envs.agents.seating import Seating
from bluff_envs.arena.behaviour import Tally
from bluff_envs.arena.rounds import Watcher
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.public_beliefs import Policy, PublicBeliefs
from bluff_envs.engine.table import join_records, take_records
from bluff_envs.errors import BadInput
from bluff_envs.reports.rows import GIVES_AWAY

_ASKS = 8
"""How often a bot is asked with each hand."""
_GAMES_A_READ_ONE, _FEWEST_GAMES, _MOST_READ = 100, 1000, 250


def games_to_read(games: int, asked_for: bool = False) -> int:
    """Reading a game takes far longer than playing it, so by default only a few of a result's games are read."""
    if asked_for:
        return _MOST_READ
    return 0 if games < _FEWEST_GAMES else min(games // _GAMES_A_READ_ONE, _MOST_READ)


def policy_to_read(agent: Agent, states: NDArray[Any] | None = None) -> Policy | None:
    """None if the figure would mislead or cannot be had. A memory taken as empty is not how its network plays."""
    return None if agent.is_recurrent else known_policy(agent, _ASKS, states)


def check_readable(agents: Sequence[Agent]) -> None:
    for agent in agents:
        if policy_to_read(agent) is None:
            what = "a network with a memory" if agent.is_recurrent else "this game or kind of agent"
            raise BadInput(f"{agent.name} has no {GIVES_AWAY}, which is not measured for {what}.")


class Onlookers(Watcher):
    """They watch the first agent of a seating, at the tables `rows`, in the first game there."""

    def __init__(self, seating: Seating, rows: Ints, policy: Policy) -> None:
        self._batch, self._policy, self._beliefs = seating.batch, policy, PublicBeliefs(seating.batch)
        self._rows, self._seats = rows, (seating.who == 0).argmax(axis=1)
        self._moved = np.zeros(len(rows), np.bool_)
        self._positions: list[tuple[Any, ...]] = []

    def before_moves(self, rows: Ints, actions: Ints) -> None:
        if len(watched := self._rows):
            self._moved = self._batch.to_act[watched] == self._seats[watched]
            # A network that reads beliefs plays by those about its rivals too.
            if len(weighed := watched if self._policy.beliefs else watched[self._moved]):
                self._beliefs.update(weighed, actions[rows.searchsorted(weighed)], self._policy)

    def after_moves(self) -> None:
        if len(watched := self._rows):
            seats, likelihoods = self._seats[watched], self._beliefs.likelihoods(watched)
            goes_on = (self._batch.to_act[watched] >= 0) & self._batch.alive[watched, seats]
            if len(own := (self._moved & goes_on).nonzero()[0]):
                records = take_records(self._batch.states, watched[own])
                self._positions.append((records, seats[own], likelihoods[own, seats[own]], watched[own]))
            self._rows = watched[goes_on]

    def add_to(self, tally: Tally, deals: Ints) -> None:
        """Count the squared errors of the one who counts cards, and how much of them knowing the policy removes."""
        if not self._positions or (facts := self._batch.game.hand_facts) is None:
            return
        records, *rest = zip(*self._positions, strict=True)
        states, (seats, likelihoods, rows) = join_records(records), map(np.concatenate, rest)
        informed, counting = (
            np.nansum((facts.probabilities(states, seats, each) - facts.truth(states, seats)) ** 2, axis=1)
            for each in (likelihoods, np.ones_like(likelihoods))
        )
        tally.add("counting_error", 0, deals[rows], counting)
        tally.add("removed", 0, deals[rows], counting - informed)
