"""Search at play time: sample worlds, play each move out with the network in every seat, and favour the better ones."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent, Decision, Masks, Player
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.sampling import actions_at
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.table import Table, take_records
from bluff_envs.errors import BadInput
from bluff_envs.search.beliefs import Beliefs
from bluff_envs.search.name import Budget

Values = NDArray[np.float64]

SLIPS = 0.02
"""The share of the others' moves that search takes to be random, since they may not play as its network does."""
_LONGEST_PLAYOUT = 2000
_PLAYOUTS_AT_ONCE = 2048
_PARTICLES_A_WORLD, _FEWEST_PARTICLES = 2, 256
_FIRST_WORLDS, _GROWTH = 16, 4
_SPREAD = 0.1
"""How far two moves' win rates are expected to lie apart. Estimates from few playouts are shrunk accordingly."""
_MOST_MOVES = 16
"""Of more legal moves than this, only the network's likeliest are played out."""


def play_out(
    agent: Agent, rival: Agent, states: NDArray[Any], actions: Ints, seat: int, rng: np.random.Generator
) -> tuple[Values, Values]:
    """The seat's payouts and wins, by action and world, with `agent` in that seat and `rival` in the others.

    A world's playouts share their random numbers, so they compare well.
    """
    step = max(_PLAYOUTS_AT_ONCE // len(actions), 1)
    parts = [_play_out(agent, rival, states[at : at + step], actions, seat, rng) for at in range(0, len(states), step)]
    return np.hstack([payouts for payouts, _ in parts]), np.hstack([wins for _, wins in parts])


def _play_out(
    agent: Agent, rival: Agent, states: NDArray[Any], actions: Ints, seat: int, rng: np.random.Generator
) -> tuple[Values, Values]:
    world = np.tile(np.arange(len(states)), len(actions))
    tables = Playouts(agent.game, take_records(states, world), max(agent.history, rival.history))
    rows = np.arange(len(world))
    horizon = agent.game.horizon
    tables.advance(rows, np.repeat(actions, len(states)))
    for _ in range(_LONGEST_PLAYOUT):
        rows = rows[(tables.to_act[rows] >= 0) & tables.alive[rows, seat]]
        if horizon is not None:
            rows = rows[tables.states[horizon.field][rows] == states[horizon.field][0]]
        if not len(rows):
            break
        draws, own = rng.random(len(states)), tables.to_act[rows] == seat
        for player, some in [(agent, rows)] if rival is agent else [(agent, rows[own]), (rival, rows[~own])]:
            if len(some):
                tables.advance(some, _decide(player, tables, some, draws[world[some]], rng))
    payouts, wins = tables.states["payout"][:, seat].copy(), (tables.states["winner"] == seat) * 1.0
    if horizon is not None:
        unfinished = (tables.to_act >= 0) & tables.alive[:, seat]
        payouts, wins = np.where(unfinished, horizon.prospects(tables.states, seat), (payouts, wins))
    return payouts.reshape(len(actions), -1), wins.reshape(len(actions), -1)


def _decide(agent: Agent, tables: Playouts, rows: Ints, draws: Values, rng: np.random.Generator) -> Ints:
    observations, masks = tables.observations.take(rows, axis=0), tables.masks.take(rows, axis=0)
    if not isinstance(agent, PolicyAgent) or agent.deterministic:
        return agent.with_seed(int(rng.integers(2**31))).decide_rows(observations, masks)
    if agent.history != tables.history:
        observations = np.ascontiguousarray(agent.game.with_history(observations, agent.history))
    return actions_at(agent.masked_logits(observations, masks), masks, draws)[0]


def shifted(logits: Values, payouts: Values, weight: float) -> tuple[Values, Values]:
    """Each logit plus `weight` times its move's lead over the network's favourite, and the error of that.

    Payouts are scaled to their range, which makes a win count 1 and a loss 0.
    """
    leads, count = (payouts - payouts[logits.argmax()]) / max(float(np.ptp(payouts)), 1e-12), payouts.shape[1]
    noise = (leads.var(axis=1) + 1 / count) / count  # as if in one more world the two moves had parted
    trust = _SPREAD**2 / (_SPREAD**2 + noise)
    errors = weight * np.sqrt(trust * noise)
    errors[logits.argmax()] = errors.max()  # it is as unsure of its lead as the others are of theirs
    return logits + weight * trust * leads.mean(axis=1), errors


def softmax(logits: Values) -> Values:
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True)
class Verdict:
    """The moves that a search played out."""

    actions: Ints
    chances: Values
    win_rates: Values | None
    """None if there was only one legal move."""


class SearchAgent(Agent):
    needs_view = True

    def __init__(self, network: Agent, name: str, budget: Budget, seed: int | None, rival: Agent | None = None) -> None:
        """`rival` is how it takes the others to play, by default as its network does."""
        if not isinstance(network, PolicyAgent) or network.has_memory:
            raise BadInput(
                f"{network.name} is not a network without memory, so it cannot search. "
                "Give champion, pretrained, a checkpoint, a run folder or a zip."
            )
        super().__init__(network.game, name, seed)
        self.network, self.budget, self.training = network, budget, network.training
        self.rival = rival or network

    @property
    def without_search(self) -> Agent:
        return self.network

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        raise self._refuse_without_a_seat("to see the game's events")

    def sit(self) -> Player:
        rival = self.rival if self.rival.is_network else self.rival.with_seed(int(self.rng.integers(2**31)))
        return functools.partial(self._choose, Beliefs(rival, SLIPS, _PARTICLES_A_WORLD, _FEWEST_PARTICLES))

    def _choose(self, beliefs: Beliefs, table: Table) -> Decision:
        rng = np.random.default_rng(self.rng.integers(2**63))
        verdict = self.search(beliefs, table, rng)
        place = verdict.chances.argmax() if self.deterministic else rng.choice(len(verdict.actions), p=verdict.chances)
        if verdict.win_rates is None:
            return Decision(int(verdict.actions[place]))
        return Decision(int(verdict.actions[place]), f"won {verdict.win_rates[place]:.0%} of its playouts")

    def search(self, beliefs: Beliefs, table: Table, rng: np.random.Generator) -> Verdict:
        """Every move gets a few worlds, and only those within a standard error of the best get more."""
        seat = self._seat_to_act(table)
        seen = table.observe(seat, self.network.history)
        actions = seen["action_mask"].nonzero()[0]
        if len(actions) == 1:
            return Verdict(actions, np.ones(1), None)
        logits = self.network.masked_logits(seen["observation"][None], seen["action_mask"][None])[0].astype(np.float64)
        actions = actions[np.argsort(-logits[actions], kind="stable")[:_MOST_MOVES]]
        states, _ = beliefs.sample(table, seat, self.budget.worlds, rng)
        scores, win_rates = logits[actions], np.zeros(len(actions))
        racing = np.arange(len(actions))  # the favourite is first, and stays as the measure of the others
        payouts = wins = np.zeros((len(actions), 0))
        while (done := payouts.shape[1]) < len(states):
            worlds = states[done : done * _GROWTH or max(_FIRST_WORLDS, len(states) // _GROWTH**2)]
            more = play_out(self.network, self.rival, worlds, actions[racing], seat, rng)
            payouts, wins = np.hstack([payouts, more[0]]), np.hstack([wins, more[1]])
            scores[racing], errors = shifted(logits[actions[racing]], payouts, self.budget.weight)
            win_rates[racing] = wins.mean(axis=1)
            kept = scores[racing] + errors >= scores.max()
            if np.count_nonzero(kept) < 2:
                break
            kept[0] = True
            racing, payouts, wins = racing[kept], payouts[kept], wins[kept]
        return Verdict(actions, softmax(scores), win_rates)
