"""A control variate for win rates, after AIVAT (Burch et al., 2018): how lucky seat 0 was in a game, by a critic.

Each of the seat's moves leads on, through hidden cards, chance and the opponents' moves, to its next decision or the
end of its game. All three are ours to sample again. Its luck is the critic's value of where it arrived, less the mean
value of where it might have. That has a mean of zero, whatever the seat plays and however wrong the critic is.

The hidden cards come from a conditional particle filter. Its worlds are played beside the true one, and those that look
otherwise to the seat are replaced. The true world stays among them as an equal, so even a few give unbiased means.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.engine import events
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.playouts import Playouts, fresh_streams
from bluff_envs.engine.public_beliefs import PublicBeliefs
from bluff_envs.engine.table import Table, take_records
from bluff_envs.search.evaluator import Evaluator, Positions, win_chances

Values = NDArray[np.float64]

WORLDS = 256
SAMPLES = 64
"""So many of the worlds go into each mean value."""


class Luck:
    """At one kind of table. `opponent` is a bot or the `critic` itself, so that one set of beliefs serves both."""

    def __init__(self, critic: Agent, opponent: Agent, options: dict[str, Any], seed: int) -> None:
        self._game, self._options, self._seed, self._players = critic.game, options, seed, options["num_players"]
        self._critic, self._opponent = Evaluator(critic, self._players), Evaluator(opponent, self._players)
        self._policy = self._critic.agent.assumed_policy if self._critic.agent.reads_beliefs else None
        self._rng = np.random.default_rng([seed, 1])

    def of(self, deal: int, actions: Sequence[int]) -> float:
        """In wins, for the game that these actions make of a deal."""
        others = TableBatch(self._game, SAMPLES, seed=int(self._rng.integers(2**63)), **self._options)
        luck, horizon = -self._play_on(self._positions(others.states)), self._game.horizon
        now = self._dealt(Table(self._game, seed=self._seed, index=deal, **self._options).records, 1.0)
        for action in actions:
            tables, moves = now.tables, np.full(WORLDS, action)
            if not tables.alive[0, 0]:
                break
            if tables.to_act[0] == 0:
                some = self._copies(now, self._rng.permutation(WORLDS)[:SAMPLES])
                luck += self._values(some).mean()
                self._move(some, moves[:SAMPLES])
                luck -= self._play_on(some)
            else:
                moves[1:] = self._act(now)[1:]
            first, stage = int(tables.states["event_count"][0]), horizon and tables.states[horizon.field][0]
            self._move(now, moves, only_the_first=True)
            if horizon and tables.states[horizon.field][0] != stage:
                now = self._dealt(tables.states, self._likelihoods(now))
            else:
                now = self._copies(now, self._refilled(_alike(tables, first)), keep_the_first=True)
        return float(luck + (now.tables.states["winner"][0] == 0))

    def _dealt(self, true: NDArray[Any], likelihoods: Floats | float) -> Positions:
        """The worlds at the start of a game or a round, when nobody's moves have yet told anything of the cards."""
        states = take_records(true, np.zeros(WORLDS, np.int64))
        fresh_streams(states[1:], self._rng)
        self._game.kernels.resample(states[1:], 0)
        return self._positions(states, likelihoods)

    def _refilled(self, alike: Ints) -> Ints:
        """Copies in nearly equal numbers. The true world is any of them with equal chance, and is then put first."""
        order = np.concatenate([alike[:1], self._rng.permutation(alike[1:])])
        places = np.roll(np.arange(WORLDS) % len(order), self._rng.integers(WORLDS))
        return np.asarray(order[places - places[0]])

    def _copies(self, of: Positions, rows: Ints, keep_the_first: bool = False) -> Positions:
        fresh_streams((states := take_records(of.tables.states, rows))[int(keep_the_first) :], self._rng)
        return self._positions(states, self._likelihoods(of))

    def _likelihoods(self, at: Positions) -> Floats | float:
        return at.beliefs.likelihoods(at.rows[:1]) if at.beliefs else 1.0

    def _positions(self, states: NDArray[Any], likelihoods: Floats | float = 1.0) -> Positions:
        tables = Playouts(self._game, states).refresh()
        beliefs = self._policy and PublicBeliefs(tables).begin_with(likelihoods, tables.to_act)
        return Positions(tables, np.arange(len(states)), beliefs)

    def _act(self, at: Positions) -> Ints:
        return self._opponent.act(at, self._rng.random(len(at.rows)), self._rng)

    def _move(self, at: Positions, actions: Ints, only_the_first: bool = False) -> None:
        """With `only_the_first`, the other rows' beliefs are left behind."""
        assert isinstance(at.tables, Playouts)
        if at.beliefs and self._policy:
            count = 1 if only_the_first else None
            at.beliefs.update_alike(at.rows[:count], actions[:count], self._policy)
        at.tables.advance(at.rows, actions)

    def _play_on(self, at: Positions) -> float:
        """Seat 0's mean chance of winning, once it is to act or its game is over."""
        tables, rows = at.tables, at.rows
        while len(rows := rows[(tables.to_act[rows] > 0) & tables.alive[rows, 0]]):
            self._move(here := at._replace(rows=rows), self._act(here))
        chances = (tables.states["winner"] == 0).astype(np.float64)
        if len(rows := np.flatnonzero((tables.to_act == 0) & tables.alive[:, 0])):
            chances[rows] = self._values(at._replace(rows=rows))
        return float(chances.mean())

    def _values(self, at: Positions) -> Values:
        return win_chances(self._critic.value(at).astype(np.float64), self._players)


def _alike(tables: TableBatch | Playouts, first: int) -> Ints:
    """The rows that look to seat 0 as the first does, given that they did before event number `first`."""
    counts = tables.states["event_count"]
    seen = tables.states["ring"][:, np.arange(first, counts[0]) % events.RING_SIZE]
    seen[seen[..., events.AUDIENCE] & events.only(0) == 0, events.TARGET :] = 0
    same = (seen[..., : events.BLUFF] == seen[:1, :, : events.BLUFF]).all(axis=(1, 2))
    return np.flatnonzero(same & (counts == counts[0]) & (tables.to_act == tables.to_act[0]))


def without_luck(scores: Values, luck: Values) -> Values:
    """`scores` less a multiple of `luck`, from 0 to 1, since the critic values a better player's game than most.

    Each game's multiple is fitted to the other games, which keeps the mean unbiased.
    """
    others = max(len(scores) - 1, 1)
    mean, mean_luck = (scores.sum() - scores) / others, (luck.sum() - luck) / others
    covariance = scores @ luck - scores * luck - others * mean * mean_luck
    return np.asarray(scores - luck * np.clip(covariance / np.maximum(luck @ luck - luck**2, 1e-12), 0, 1))
