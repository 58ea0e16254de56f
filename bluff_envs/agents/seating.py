"""Agents at the tables of a batch."""

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bluff_envs.agents.agent import Agent, Context, Decision, Follower, Player, tell_ending
from bluff_envs.agents.bots import BotAgent, StyleAgent
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.errors import BadInput

VACANT = -1
"""A seat whose moves the caller makes itself."""


def batch_needs(agents: Sequence[Agent], history: int = 0) -> dict[str, int | bool]:
    """The keywords with which a TableBatch can seat these agents."""
    return {
        "history": max([history, *(agent.history for agent in agents)]),
        "keep_events": any(agent.needs_events or agent.hears_endings for agent in agents),
    }


class Seating:
    """Who sits where. Each agent is asked once a step, for all its tables together.

    The batch must have been made with `batch_needs(agents)`, and all its moves must go through `play`.
    """

    _followers: Mapping[Agent, Follower | None] = {}

    def __init__(
        self, batch: TableBatch, agents: Sequence[Agent], followers: Mapping[Agent, Follower | None] | None = None
    ) -> None:
        for agent in agents:
            agent.check_game(batch.game)
            if agent.history > batch.history or (agent.needs_events and not batch.keeps_events):
                raise BadInput(f"{agent.name} needs a batch made with {batch_needs(agents)}.")
        self.batch = batch
        self.agents = list(agents)
        self._followers = followers or {}
        self.who = np.full((batch.size, MAX_SEATS), VACANT, np.int64)
        """The index in `agents` of each seat's agent, or VACANT."""
        self.remarks: dict[int, Decision] = {}
        """By table: the decisions of the last `decide` that are more than an action."""
        self.first_table = 0
        """The number that an agent with memory is told for the batch's table 0."""
        self._styles = np.zeros((batch.size, MAX_SEATS, len(batch.game.traits)))
        self._players: dict[tuple[int, int], Player] = {}
        self._memories: dict[tuple[int, int], dict[Any, Any]] = {}

    def seat(self, rows: Ints, who: ArrayLike) -> None:
        """Seat agents for the new games, or matches, at `rows`. `who` has six entries a row, or one row for all."""
        self.who[rows] = who
        kept_on = self._followers
        self._followers = {each: kept_on[each] if each in kept_on else each.follow(self.batch) for each in self.agents}
        for index, agent in enumerate(self.agents):
            if isinstance(agent, StyleAgent):
                tables, seats = np.nonzero(self.who[rows] == index)
                self._styles[rows[tables], seats] = agent.sample_styles(len(tables))
        for kept in (self._players, self._memories):
            if kept:
                for place in itertools.product(rows.tolist(), range(MAX_SEATS)):
                    kept.pop(place, None)

    def to_act(self, rows: Ints) -> Ints:
        """The agent to act at each of `rows`, whose games must not be over."""
        return np.asarray(self.who[rows, self.batch.to_act[rows]])

    def decide(self, rows: Ints, vacant: Callable[[Ints], Ints] | None = None) -> Ints:
        """The action of the agent to act at each of `rows`. `vacant(rows)` gives those of the vacant seats."""
        acting, self.remarks = self.to_act(rows) - VACANT, {}
        counts = np.bincount(acting).tolist()
        if len(counts) > 1 and counts[-1] == len(rows):
            return self._decide(self.agents[len(counts) - 2], rows)
        order = acting.astype(np.int16).argsort(kind="stable")
        by_agent, actions, start = rows[order], np.empty(len(rows), np.int64), 0
        for index, count in enumerate(counts, VACANT):
            if count:
                own = by_agent[start : start + count]
                assert index != VACANT or vacant is not None
                chosen = vacant(own) if vacant and index == VACANT else self._decide(self.agents[index], own)
                actions[order[start : start + count]], start = chosen, start + count
        return actions

    def play(self, rows: Ints, actions: Ints) -> None:
        """`batch.play`, which the agents that follow the batch are told of."""
        for row, decision in self.remarks.items():
            self.batch.say(row, decision.say)
        self.remarks = {}
        if any(self._followers.values()):
            rows, actions = self.batch.check_moves(rows, actions)
            who = self.who[rows]
            for agent, follower in self._followers.items():
                if follower is not None:
                    its = np.array([each is agent for each in (*self.agents, None)])  # the last is for VACANT
                    if len(seated := np.flatnonzero(its[who].any(axis=1))):
                        follower.see(rows[seated], actions[seated])
        self.batch.play(rows, actions)
        self.tell_endings(rows)

    def tell_endings(self, rows: Ints) -> None:
        """Show the games that have just ended at these tables to the agents that want to know."""
        if not any(agent.hears_endings for agent in self.agents):
            return
        for row in rows[self.batch.to_act[rows] < 0].tolist():
            table = self.batch.table(row)
            for seat in range(table.num_players):
                if (row, seat) in self._players:
                    tell_ending(self._players[row, seat], table, seat)
                elif (row, seat) in self._memories:
                    self.agents[self.who[row, seat]].game_over(table, seat, self._memories[row, seat])

    def _decide(self, agent: Agent, rows: Ints) -> Ints:
        if (follower := self._followers.get(agent)) is not None:
            actions = follower.decide(rows)
            self.remarks |= follower.remarks
            return actions
        if agent.needs_view:
            return np.array([self._ask(agent, row) for row in rows.tolist()], np.int64)
        observations, masks = self.batch.observations.take(rows, axis=0), self.batch.masks.take(rows, axis=0)
        if isinstance(agent, BotAgent):
            styles = self._styles[rows, self.batch.to_act[rows]] if isinstance(agent, StyleAgent) else None
            options = self._options if len(self._options) == 1 else self._options[rows]
            return agent.decide_in_styles(observations, masks, styles, options)
        return agent.decide_rows(observations, masks, self._context(rows) if agent.has_memory else None)

    @functools.cached_property
    def _options(self) -> NDArray[np.int32]:
        """A row for each table, or one if they all agree."""
        options = self.batch.game.option_columns(self.batch.states)
        return options[: 1 if (options == options[0]).all() else None].copy()

    def _context(self, rows: Ints) -> Context:
        seats = self.batch.to_act[rows]
        places = list(zip(rows.tolist(), seats.tolist(), strict=True))
        starts = np.array([place not in self._memories for place in places])
        return Context(
            rows + self.first_table, seats, starts, [self._memories.setdefault(place, {}) for place in places]
        )

    def _ask(self, agent: Agent, row: int) -> int:
        place = (row, int(self.batch.to_act[row]))
        if place not in self._players:
            self._players[place] = agent.sit()
        decision = self._players[place](self.batch.table(row))
        if decision != Decision(decision.action):
            self.remarks[row] = decision
        return decision.action
