"""Playing moves out in sampled worlds, for many positions at once."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.public_beliefs import Policy, PublicBeliefs
from bluff_envs.engine.table import join_records, take_records
from bluff_envs.search.evaluator import Evaluator, Positions, win_chances
from bluff_envs.search.name import MAX_DEPTH

Values = NDArray[np.float64]

_AT_ONCE = 2048
_DEPTH_WITH_BELIEFS = 24


class Trial(NamedTuple):
    """Each of these actions is to be played out in each of one position's worlds."""

    worlds: NDArray[Any]
    actions: Ints
    likelihoods: Floats | None
    """The position's public beliefs, if any network reads them."""


def assumed_policy(own: Agent, rival: Agent) -> Policy:
    """The policy behind a table's public beliefs: the rivals', unless they are no network."""
    network: Any = rival if rival.is_network else own
    return Policy(*network.assumed_policy)


class Simulator:
    """Plays worlds on, at one size of table: the seat to act as `own`, and the others as `rival`.

    If `own` has a critic, a playout stops at the seat's first decision after `depth` moves. A critic's errors cost
    strength, so by default that happens only if a network reads beliefs, which makes playouts slow.
    In a game with a horizon, a playout stops there instead.
    """

    def __init__(self, own: Agent, rival: Agent, players: int, depth: int | None = None) -> None:
        self.game, self.players, self.history = own.game, players, max(own.history, rival.history)
        self.own = Evaluator(own, players)
        self.rival = self.own if rival is own else Evaluator(rival, players)
        reads = self.own.agent.reads_beliefs or self.rival.agent.reads_beliefs
        depth = depth or (_DEPTH_WITH_BELIEFS if reads else MAX_DEPTH)
        self.depth = depth if self.own.has_value and self.game.horizon is None else MAX_DEPTH
        self._policy = assumed_policy(self.own.agent, self.rival.agent) if reads else None

    @property
    def least_range(self) -> float:
        """What payouts are taken to span at least. A critic's values lie closer together than a win and a loss."""
        return 1e-12 if self.depth == MAX_DEPTH else self.players / (self.players - 1)

    def run(self, trials: Sequence[Trial], rng: np.random.Generator) -> list[NDArray[np.float64]]:
        """For each trial, the seat's payouts and its wins, each by action and world.

        A world's playouts share their random numbers, so they compare well.
        """
        results: list[list[Values]] = [[] for _ in trials]
        for batch in _batches(trials):
            found, at = self._play([piece for _, piece in batch], rng), 0
            for index, piece in batch:
                size = len(piece.actions) * len(piece.worlds)
                results[index].append(found[:, at : at + size].reshape(2, len(piece.actions), -1))
                at += size
        return [np.concatenate(pieces, axis=2) for pieces in results]

    def _play(self, trials: list[Trial], rng: np.random.Generator) -> Values:
        firsts = [0, *itertools.accumulate(len(each.worlds) for each in trials)]
        spans = zip(trials, itertools.pairwise(firsts), strict=True)
        world = np.concatenate([np.tile(np.arange(*span), len(each.actions)) for each, span in spans])
        actions = np.concatenate([np.repeat(each.actions, len(each.worlds)) for each in trials])
        tables = Playouts(self.game, take_records(join_records([each.worlds for each in trials]), world), self.history)
        rows, seats, horizon = np.arange(len(world)), tables.states["to_act"].astype(np.int64), self.game.horizon
        start = tables.states[horizon.field].copy() if horizon else None
        beliefs, tables.to_act[:] = None, seats
        if self._policy is not None:
            trial = np.searchsorted(firsts, world, side="right") - 1
            beliefs = PublicBeliefs(tables).begin_with(np.array([each.likelihoods for each in trials])[trial], trial)
        for moves in range(1, MAX_DEPTH):
            if beliefs is not None and self._policy is not None:
                beliefs.update_alike(rows, actions, self._policy)
            tables.advance(rows, actions)
            rows = rows[(tables.to_act[rows] >= 0) & tables.alive[rows, seats[rows]]]
            if horizon is not None and start is not None:
                rows = rows[tables.states[horizon.field][rows] == start[rows]]
            if moves >= self.depth:
                rows = rows[tables.to_act[rows] != seats[rows]]
            if not len(rows):
                break
            actions = self._actions(Positions(tables, rows, beliefs), seats, rng.random(firsts[-1])[world], rng)
        return self._outcomes(tables, seats, beliefs)

    def _actions(self, positions: Positions, seats: Ints, draws: Values, rng: np.random.Generator) -> Ints:
        rows = positions.rows
        if self.rival is self.own:
            return self.own.act(positions, draws[rows], rng)
        actions, own = np.empty(len(rows), np.int64), positions.tables.to_act[rows] == seats[rows]
        for evaluator, its in ((self.own, own), (self.rival, ~own)):
            if its.any():
                actions[its] = evaluator.act(positions._replace(rows=rows[its]), draws[rows[its]], rng)
        return actions

    def _outcomes(self, tables: Playouts, seats: Ints, beliefs: PublicBeliefs | None) -> Values:
        states, rows = tables.states, np.arange(len(seats))
        found = np.array([states["payout"][rows, seats], states["winner"] == seats])
        if self.game.horizon is not None:
            unfinished = (tables.to_act >= 0) & tables.alive[rows, seats]
            for seat in np.unique(seats[unfinished]).tolist():
                its = unfinished & (seats == seat)
                found[:, its] = np.array(self.game.horizon.prospects(states, seat))[:, its]
        elif self.depth < MAX_DEPTH and len(cut := rows[tables.to_act == seats]):
            found[0, cut] = self.own.value(Positions(tables, cut, beliefs))
            found[1, cut] = win_chances(found[0, cut], self.players)
        return found


def _batches(trials: Sequence[Trial]) -> Iterator[list[tuple[int, Trial]]]:
    """Pieces of the trials, each with its trial's index, in batches that fit the processor's cache."""
    batch, size = [], 0
    for index, trial in enumerate(trials):
        step = max(_AT_ONCE // len(trial.actions), 1)
        for at in range(0, len(trial.worlds), step):
            batch.append((index, piece := trial._replace(worlds=trial.worlds[at : at + step])))
            if (size := size + len(piece.worlds) * len(piece.actions)) >= _AT_ONCE // 2:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch
