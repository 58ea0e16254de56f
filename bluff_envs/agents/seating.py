"""Agents at the tables of a batch."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from bluff_envs.agents.agent import Agent, Decision, Player
from bluff_envs.agents.bots import StyleAgent
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.errors import BadInput

VACANT = -1
"""A seat whose moves the caller makes itself."""


def batch_needs(agents: Sequence[Agent], history: int = 0) -> dict[str, int | bool]:
    """The keywords with which a TableBatch can seat these agents."""
    return {
        "history": max([history, *(agent.history for agent in agents)]),
        "keep_events": any(agent.needs_view for agent in agents),
    }


class Seating:
    """Who sits where. Each agent is asked once a step, for all its tables together.

    The batch must have been made with `batch_needs(agents)`.
    """

    def __init__(self, batch: TableBatch, agents: Sequence[Agent]) -> None:
        for agent in agents:
            agent.check_game(batch.game)
            if agent.history > batch.history or (agent.needs_view and not batch.keeps_events):
                raise BadInput(f"{agent.name} needs a batch made with {batch_needs(agents)}.")
        self.batch = batch
        self.agents = list(agents)
        self.who = np.full((batch.size, MAX_SEATS), VACANT, np.int64)
        """The index in `agents` of each seat's agent, or VACANT."""
        self.remarks: dict[int, Decision] = {}
        """By table: the decisions of the last `decide` that have a note or were replaced."""
        self._styles = np.zeros((batch.size, MAX_SEATS, len(batch.game.traits)))
        self._players: dict[tuple[int, int], Player] = {}

    def seat(self, rows: Ints, who: ArrayLike) -> None:
        """Seat agents for the new games at `rows`. `who` has six entries a row, or one row for all."""
        self.who[rows] = who
        for index, agent in enumerate(self.agents):
            if isinstance(agent, StyleAgent):
                tables, seats = np.nonzero(self.who[rows] == index)
                self._styles[rows[tables], seats] = agent.sample_styles(len(tables))
        if self._players:
            for row in rows.tolist():
                for seat in range(MAX_SEATS):
                    self._players.pop((row, seat), None)

    def to_act(self, rows: Ints) -> Ints:
        """The agent to act at each of `rows`, whose games must not be over."""
        return np.asarray(self.who[rows, self.batch.to_act[rows]])

    def decide(self, rows: Ints, vacant: Callable[[Ints], Ints] | None = None) -> Ints:
        """The action of the agent to act at each of `rows`. `vacant(rows)` gives those of the vacant seats."""
        batch, acting = self.batch, (self.to_act(rows) - VACANT).astype(np.int16)
        order = acting.argsort(kind="stable")
        by_agent, ends = rows[order], np.bincount(acting, minlength=1).cumsum().tolist()
        chosen, self.remarks = np.empty(len(rows), np.int64), {}
        if ends[0]:
            assert vacant is not None
            chosen[: ends[0]] = vacant(by_agent[: ends[0]])
        seated = by_agent[ends[0] :]
        observations, masks = batch.observations.take(seated, axis=0), batch.masks.take(seated, axis=0)
        for agent, start, stop in zip(self.agents, ends, ends[1:], strict=False):
            if start == stop:
                continue
            own, part = by_agent[start:stop], slice(start - ends[0], stop - ends[0])
            if agent.needs_view:
                chosen[start:stop] = [self._ask(agent, row) for row in own.tolist()]
            elif isinstance(agent, StyleAgent):
                styles = self._styles[own, batch.to_act[own]]
                chosen[start:stop] = agent.decide_in_styles(observations[part], masks[part], styles)
            else:
                chosen[start:stop] = agent.decide_rows(observations[part], masks[part])
        actions = np.empty_like(chosen)
        actions[order] = chosen
        return actions

    def _ask(self, agent: Agent, row: int) -> int:
        place = (row, int(self.batch.to_act[row]))
        if place not in self._players:
            self._players[place] = agent.sit()
        decision = self._players[place](self.batch.table(row))
        if decision.note is not None or decision.replaced:
            self.remarks[row] = decision
        return decision.action
