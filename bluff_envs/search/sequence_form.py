"""A two-player game's whole tree in sequence form (von Stengel, 1996), walked by the compiled rules.

A sequence is one seat's own moves so far, each at an information state. Sequences 0 and 1 are the seats' empty ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.events import AUDIENCE, BLUFF, TARGET, stored_at
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.public_beliefs import Policy, PublicBeliefs
from bluff_envs.engine.randomness import streams
from bluff_envs.engine.table import Table, join_records, take_records
from bluff_envs.engine.tree import Node
from bluff_envs.errors import BadInput
from bluff_envs.search.distinct import row_keys
from bluff_envs.search.evaluator import Positions

MAX_HISTORIES = 3_000_000
_AT_ONCE = 4096
_PROBES, _COUNTLESS = 64, 1e30
_FACTORS = np.random.default_rng(1).integers(2**64, size=BLUFF + 1, dtype=np.uint64)
Values = NDArray[np.float64]


class Target(NamedTuple):
    """A policy whose share in reaching each ending is wanted."""

    probabilities: Callable[[Positions], Values]
    history: int = 0
    assumed: Policy | None = None
    """If it reads public beliefs, the policy behind them."""


@dataclass(frozen=True)
class SequenceForm:
    # One entry an information state. A state comes after the one that leads to it.
    seats: Ints
    parents: Ints
    """The sequence that leads here."""
    depths: Ints
    firsts: Ints
    """The sequence of its first legal move. The others' follow."""
    sequences: int
    # One row an ending, and for all but `chance` a column a seat.
    last: Ints
    chance: Values
    plans: Values
    """The probability that the target, in that seat, makes the seat's moves."""
    payouts: Values
    wins: Values


def estimated_size(root: Node) -> float:
    """The histories of a tree, by following a sample of each level (Rubinstein's stochastic enumeration)."""
    rng, level, weight, total = np.random.default_rng(0), [root], 1.0, 1.0
    while total < _COUNTLESS:
        steps = [(node, step) for node in level for step in node.legal_actions() or [x.id for x in node.outcomes()]]
        if not steps:
            break
        total += weight * len(steps)
        kept = rng.choice(len(steps), min(len(steps), _PROBES), replace=False)
        level, weight = [steps[at][0].child(steps[at][1]) for at in kept], weight * len(steps) / len(kept)
    return total


def check_size(root: Node) -> None:
    if (players := root.num_players) != 2:
        raise BadInput(f"Only a game of two players can be walked, and this table has {players}. Set its size to 2.")
    if (size := estimated_size(root)) > MAX_HISTORIES:
        raise _too_large(root, f"over {_COUNTLESS:.0e}" if size >= _COUNTLESS else f"about {size:.0e}")


def _too_large(root: Node, size: str) -> BadInput:
    return BadInput(
        f"This game of {root.game.shown_name} has {size} histories, and at most {MAX_HISTORIES:,} can be walked. "
        "Make it smaller with options or a setup."
    )


class _Histories(NamedTuple):
    states: NDArray[Any]
    chance: Values
    plans: Values
    last: Ints
    depths: Ints
    seen: NDArray[np.uint64]
    """For each seat, a hash of its events."""
    read: Ints
    """The count of events that `seen` and `likelihoods` cover."""
    likelihoods: NDArray[np.float32]

    def at(self, rows: Ints, states: NDArray[Any] | None = None) -> "_Histories":
        rest: list[Any] = [each[rows] for each in self[1:]]
        return _Histories(take_records(self.states, rows) if states is None else states, *rest)


def walk(root: Node, target: Target | None = None) -> SequenceForm:
    """Call `check_size` first."""
    return _Walk(root, target).run()


def _after_the_draws(node: Node, chance: float = 1.0) -> Iterator[tuple[NDArray[Any], float]]:
    if not node.is_chance:
        yield node.shared_table.records, chance  # type: ignore[union-attr]
    for outcome in node.outcomes():
        yield from _after_the_draws(node.child(outcome.id), chance * outcome.chance)


class _Walk:
    def __init__(self, root: Node, target: Target | None) -> None:
        self._root, self._game, self._target = root, root.game, target
        self._history, self._assumed = (target.history, target.assumed) if target else (0, None)
        self._numbers: dict[int, int] = {}  # by an information state's hash, its first sequence
        self._probabilities, self._sequences = np.ones(2 * _AT_ONCE), 2  # of each sequence's last move
        self._information: list[tuple[Ints, ...]] = [(np.zeros(0, np.int64),) * 4]
        self._endings: list[tuple[NDArray[Any], ...]] = []
        self._waiting: list[
            tuple[_Histories, Ints, Ints]
        ] = []  # with rows that are decisions, and their first sequences
        self._count = 0

    def run(self) -> SequenceForm:
        records, chances = zip(*_after_the_draws(self._root), strict=True)
        states, pairs = join_records(records), np.zeros((len(records), 2), np.int64)
        start: Any = np.array(chances), pairs + 1.0, pairs + np.arange(2), pairs, pairs.astype(np.uint64)
        start += states["first_event"].copy(), np.ones((len(states), 1, 1), np.float32)
        begun = _Histories(states, *start)
        self._arrive(begun, Playouts(self._game, states, self._history).refresh())
        while self._waiting:
            self._arrive(*self._children(*self._waiting.pop()))
        information, endings = (map(np.concatenate, zip(*x, strict=True)) for x in (self._information, self._endings))
        return SequenceForm(*information, self._sequences, *endings)  # type: ignore[call-arg, arg-type]

    def _children(self, parents: _Histories, decisions: Ints, firsts: Ints) -> tuple[_Histories, Playouts]:
        legal = parents.states["legal"][decisions] != 0
        places, actions = np.divmod(np.flatnonzero(legal), legal.shape[1])
        rows = decisions[places]
        here, each = parents.at(rows), np.arange(len(rows))
        seats, sequences = here.states["to_act"].astype(np.int64), firsts[places] + each - rows.searchsorted(rows)
        here.last[each, seats] = sequences
        here.depths[each, seats] += 1
        here.plans[each, seats] *= self._probabilities[sequences]
        tables = Playouts(self._game, here.states, self._history)
        if self._assumed is not None:
            tables.to_act[:] = seats
            beliefs = PublicBeliefs(tables).begin_with(here.likelihoods)
            beliefs.update(each, actions, self._assumed)
            here = here._replace(likelihoods=beliefs.likelihoods(each))
        tables.advance(each, actions)
        if not (drew := here.states["rng"] != parents.states["rng"][rows]).any():
            return here, tables

        records, origins, chances = [take_records(here.states, each[~drew])], each[~drew].tolist(), []
        for row in each[drew].tolist():
            node = Node.at(Table.from_record(self._game, take_records(parents.states, rows[[row]]), 0, []))
            for record, chance in _after_the_draws(node.child(int(actions[row]))):
                records.append(record)
                origins.append(row)
                chances.append(chance)
        here = here.at(np.array(origins), join_records(records))
        here.chance[len(origins) - len(chances) :] *= chances
        return here, Playouts(self._game, here.states, self._history).refresh()

    def _arrive(self, here: _Histories, tables: Playouts) -> None:
        """Record the endings among these histories, and the information states of the rest."""
        self._count += len(here.states)
        if self._count > MAX_HISTORIES:
            raise _too_large(self._root, f"over {MAX_HISTORIES:,}")
        over, rows = tables.to_act < 0, (tables.to_act >= 0).nonzero()[0]
        payouts, winners = here.states["payout"][over, :2], here.states["winner"][over, None]
        self._endings.append((here.last[over], here.chance[over], here.plans[over], payouts, winners == np.arange(2)))
        if not len(rows):
            return
        beliefs = None
        if self._assumed is not None:
            beliefs = PublicBeliefs(tables).begin_with(here.likelihoods, events=here.read)
            here = here._replace(likelihoods=beliefs.likelihoods(np.arange(len(over))))
        self._see_events(here, rows)
        firsts = self._first_sequences(here, Positions(tables, rows, beliefs))
        parts = np.cumsum(tables.masks[rows].sum(axis=1)) // _AT_ONCE
        for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(parts)) + 1):
            self._waiting.append((here, rows[part], firsts[part]))

    def _see_events(self, here: _Histories, rows: Ints) -> None:
        places, events = stored_at(here.states, rows, here.read[rows])
        numbers = here.read[rows][places] + np.arange(len(places)) - places.searchsorted(places)
        numbers -= here.states["first_event"][rows][places]
        columns = np.column_stack([events[:, :BLUFF], numbers]).astype(np.uint64) * _FACTORS
        public, details = columns[:, :TARGET].sum(axis=1) + columns[:, BLUFF], columns[:, TARGET:BLUFF].sum(axis=1)
        for seat in range(2):
            sees = (events[:, AUDIENCE] >> seat & 1).astype(np.uint64)
            np.add.at(here.seen[:, seat], rows[places], streams(0, public + details * sees))
        here.read[rows] = here.states["event_count"][rows]

    def _first_sequences(self, here: _Histories, positions: Positions) -> Ints:
        """A seat tells histories apart by its events, its own moves and its observation."""
        tables, rows = positions.tables, positions.rows
        seats, masks = tables.to_act[rows], tables.masks[rows]
        observed = row_keys(np.ascontiguousarray(tables.observations[rows, : self._game.observation.size]), masks)
        keys = streams(1, observed) + here.seen[rows, seats] + streams(2, here.last[rows, seats])
        distinct, examples, which = np.unique(keys, return_index=True, return_inverse=True)
        firsts = np.array([self._numbers.get(key, -1) for key in distinct.tolist()])
        if len(new := examples[firsts < 0]):
            counts, own = masks[new].sum(axis=1), (rows[new], seats[new])
            firsts[firsts < 0] = starts = self._sequences + counts.cumsum() - counts
            self._numbers.update(zip(keys[new].tolist(), starts.tolist(), strict=True))
            self._information.append((seats[new], here.last[own], here.depths[own], starts))
            self._add_sequences(positions._replace(rows=rows[new]), here.plans[own] > 0)
        return np.asarray(firsts[which])

    def _add_sequences(self, positions: Positions, reached: NDArray[np.bool_]) -> None:
        """The target is asked only where its own earlier moves can lead."""
        probabilities = np.zeros(positions.masks.shape)
        if self._target is not None and reached.any():
            probabilities[reached] = self._target.probabilities(positions._replace(rows=positions.rows[reached]))
        legal = probabilities[positions.masks != 0]
        start, self._sequences = self._sequences, self._sequences + len(legal)
        if self._sequences > len(self._probabilities):
            self._probabilities = np.resize(self._probabilities, 2 * self._sequences)
        self._probabilities[start : self._sequences] = legal
