"""Exact answers for a small game of two players: the best response to an agent, and the game's value."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import BotAgent, StyleAgent
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.tracking import Borrowed
from bluff_envs.engine.events import RING_SIZE
from bluff_envs.engine.tree import Node
from bluff_envs.errors import BadInput, brief
from bluff_envs.search.beliefs import check_model
from bluff_envs.search.evaluator import Positions
from bluff_envs.search.sequence_form import SequenceForm, Target, Values, check_size, walk


@dataclass(frozen=True)
class BestResponse:
    """Its results against the target, as means over both seats."""

    payout: float
    win_rate: float
    information_states: int
    sampled: bool
    """Whether the target's probabilities had to be counted from its moves, which makes the figures a little high."""


class _Asker:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.sampled = agent, False

    def __call__(self, positions: Positions) -> Values:
        agent, tables, rows = self.agent, positions.tables, positions.rows
        if isinstance(agent, PolicyAgent):
            remembers = agent.state_size > agent.reads_beliefs * (positions.beliefs.size if positions.beliefs else 0)
            if remembers and (tables.states["event_count"] - tables.states["first_event"]).max() > RING_SIZE:
                raise BadInput(f"A network with a memory can be walked only in games of up to {RING_SIZE} events.")
            parts = [x.inputs(rows) for x in agent.trackers(tables, Borrowed(positions.beliefs))]  # type: ignore[arg-type]
            return agent.frequencies_from(agent.with_state(positions.observations, parts), positions.masks)
        agent = agent.under(tables.states)
        if isinstance(agent, BotAgent) and not self.sampled:
            try:
                return agent.exact_probabilities(positions.observations, positions.masks)
            except BadInput:
                pass
        self.sampled = True
        return agent.action_frequencies(positions.observations, positions.masks)


def check_target(agent: Agent) -> None:
    check_model(agent)
    if isinstance(agent, StyleAgent) and agent.draws_a_style:
        raise BadInput(f"{agent.name} draws a new style for each game, so it is no single policy. Fix its traits.")


def best_response(agent: Agent, root: Node) -> BestResponse:
    """The strategy with the highest expected payout against `agent`, from each seat."""
    check_target(agent)
    check_size(root)
    asker = _Asker(own := agent.for_players([2]).with_seed(0))
    assumed = own.assumed_policy if isinstance(own, PolicyAgent) and own.reads_beliefs else None
    form = walk(root, Target(asker, own.history, assumed))
    payout, wins = _best_values(form).mean(axis=1).tolist()
    return BestResponse(payout, wins, len(form.seats), asker.sampled)


def _best_values(form: SequenceForm) -> Values:
    """The payout and the wins, for each seat. Each information state takes its best move, the deepest first."""
    weights = form.chance[:, None] * form.plans[:, ::-1]
    values: Values = np.array(
        [np.bincount(form.last.ravel(), (weights * x).ravel(), form.sequences) for x in (form.payouts, form.wins)]
    )
    sequences, sizes = np.arange(2, form.sequences), np.diff(form.firsts, append=form.sequences)
    for depth in range(form.depths.max(initial=-1), -1, -1):
        is_best = values[0, 2:] >= np.repeat(np.maximum.reduceat(values[0], form.firsts), sizes)
        best = np.maximum.reduceat(sequences * is_best, form.firsts - 2)[own := form.depths == depth]
        for row in values:
            np.add.at(row, form.parents[own], row[best])
    return values[:, :2]


def game_value(root: Node) -> float:
    """Seat 0's payout in a zero-sum game under best play, by the linear program of Koller, Megiddo and von Stengel."""
    from scipy import optimize, sparse

    if not isinstance(root, Node):
        raise BadInput(f"game_value takes a Node, not {brief(root)}.")
    check_size(root)
    form = walk(root)
    if not np.allclose(form.payouts.sum(axis=1), 0):
        raise BadInput(f"The payouts of {root.game.name} do not sum to zero, so it has no value.")
    count, states = form.sequences, 2 + np.arange(len(form.seats))
    # A row for each empty sequence and each information state: its moves are together as likely as the way there.
    rows = np.concatenate([[0, 1], np.repeat(states, np.diff(form.firsts, append=count))])
    flow = sparse.csr_array((np.ones(count), (rows, np.arange(count))))
    flow -= sparse.csr_array((np.ones(len(states)), (states, form.parents)), flow.shape)
    payoffs = sparse.csr_array((form.chance * form.payouts[:, 0], form.last.T), (count, count))
    by_row = np.concatenate([[0, 1], form.seats]) == 0
    own, other = flow[by_row][:, by_row[rows]], flow[~by_row][:, ~by_row[rows]]
    (constraints, moves), free = own.shape, other.shape[0]
    solved: Any = optimize.linprog(
        -np.eye(1, moves + free, moves)[0],
        A_ub=sparse.hstack([-payoffs[by_row[rows]][:, ~by_row[rows]].T, other.T]),
        b_ub=np.zeros(other.shape[1]),
        A_eq=sparse.hstack([own, sparse.csr_array((constraints, free))]),
        b_eq=np.eye(1, constraints)[0],
        bounds=[(0, None)] * moves + [(None, None)] * free,
    )
    return float(-solved.fun)
