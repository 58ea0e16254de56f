"""A particle filter for any game: possible worlds play the game again, and those that part from its events drop out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.events import AUDIENCE, BLUFF, COLUMNS, KIND, NONE, RING_SIZE, TARGET, Rows, refill_ring
from bluff_envs.engine.game import Chances, Evidence, Game, Worlds
from bluff_envs.engine.kernels import BEGIN
from bluff_envs.engine.playouts import Playouts, fresh_streams
from bluff_envs.engine.state import NOBODY
from bluff_envs.engine.table import copy_records, take_records

_PROBES = 6
"""A move is tried in this many worlds, to see whether it can have caused the next event."""
_SILENT_MOVES = 256
"""How many moves without an event a game may have had."""


def systematic(weights: NDArray[np.float64], count: int, rng: np.random.Generator) -> Ints:
    """`count` indices in random order. Each comes as often as its weight asks, rounded up or down."""
    sums = np.cumsum(weights)
    places = np.searchsorted(sums, (rng.random() + np.arange(count)) / count * sums[-1], side="right")
    return rng.permutation(np.minimum(places, np.flatnonzero(weights)[-1]))


def dealt_anew(game: Game, record: NDArray[Any], seat: int, count: int, rng: np.random.Generator) -> NDArray[Any]:
    states = take_records(record, np.zeros(count, np.int64))
    fresh_streams(states, rng)
    game.kernels.resample(states, seat)
    return states


def rewound(evidence: Evidence, count: int, rng: np.random.Generator) -> tuple[Playouts, int] | None:
    """Worlds just after the latest deal, and how many events came before that deal. None if nothing is hidden."""
    game = evidence.game
    record = evidence.opening if game.rewind is None else evidence.present
    assert record is not None
    states = dealt_anew(game, record, evidence.seat, count, rng)
    if (start := 0 if game.rewind is None else game.rewind(states, evidence.events)) is None:
        return None
    earlier = copy_records(states[:1])
    earlier["event_count"] = states["event_count"] = evidence.present["event_count"] - len(evidence.events) + start
    refill_ring(earlier[0], evidence.events[:start])
    states["ring"] = earlier["ring"]
    tables = Playouts(game, states)
    tables.advance(np.arange(count), np.full(count, BEGIN))
    for name in ("first_event", "earlier_games", "later_games"):
        states[name] = evidence.present[name]
    return tables, start


def filter_worlds(
    evidence: Evidence,
    chances: Chances,
    particles: int,
    count: int,
    rng: np.random.Generator,
    kept: dict[Any, Any],
) -> Worlds | None:
    """`count` worlds, or None if no particle gets through. The game must have `rewind`, or the evidence an opening."""
    if (begun := rewound(evidence, particles, rng)) is None:
        states = dealt_anew(evidence.game, evidence.present, evidence.seat, count, rng)
        return states, np.broadcast_to(evidence.events, (count, *evidence.events.shape))
    return _Filter(evidence, *begun, rng).run(chances, count, kept)


class _Filter:
    def __init__(self, evidence: Evidence, tables: Playouts, start: int, rng: np.random.Generator) -> None:
        self.game, self.evidence, self.tables, self.start, self.rng = evidence.game, evidence, tables, start, rng
        self.seen = evidence.events[start:]
        self.base = int(evidence.present["event_count"][0]) - len(self.seen)
        """The table's count of events where the particles start."""
        self.weights = np.ones(len(tables.states))
        self.events = np.zeros((len(tables.states), len(self.seen), COLUMNS), np.int16)
        self.present = Playouts(self.game, evidence.present).observe(np.zeros(1, np.int64), evidence.seat)
        self._compare(np.arange(len(tables.states)), 0)

    def run(self, chances: Chances, count: int, causes: dict[int, Ints]) -> Worlds | None:
        for _ in range(len(self.seen) + _SILENT_MOVES):
            if not self.weights.any():
                return None
            self._resample()
            rows, told = self._behind()
            if not len(rows):
                break
            states = take_records(self.tables.states, rows)
            if (actions := causes.get(self.start + told)) is None:
                actions, silent = self._causes(states, told)
                if not silent:  # else the next event may have other causes by now
                    causes[self.start + told] = actions
            self._move(rows, states, actions, told, chances)
        self.weights[~self._arrived()] = 0
        if not self.weights.any():
            return None
        picked = systematic(self.weights, count, self.rng)
        earlier = np.broadcast_to(self.evidence.events[: self.start], (count, self.start, COLUMNS))
        return take_records(self.tables.states, picked), np.concatenate([earlier, self.events[picked]], axis=1)

    def _told(self) -> Ints:
        return np.asarray(self.tables.states["event_count"] - self.base)

    def _arrived(self) -> NDArray[np.bool_]:
        """Which particles have had every event, and look like the present table."""
        states = self.tables.states
        arrived = (self._told() == len(self.seen)) & (states["to_act"] == self.evidence.present["to_act"])
        rows = np.flatnonzero(arrived)
        arrived[rows] = (self.tables.observe(rows, self.evidence.seat) == self.present).all(axis=1)
        return np.asarray(arrived)

    def _behind(self) -> tuple[Ints, int]:
        """The particles that must move next, and how many events they have had."""
        told, playing = self._told(), self.tables.states["to_act"] != NOBODY
        waiting = (self.weights > 0) & playing & ~self._arrived()
        least = int(told[waiting].min(initial=len(self.seen)))
        return np.flatnonzero(waiting & (told == least)), least

    def _resample(self) -> None:
        self.weights /= self.weights.max()
        if self.weights.sum() ** 2 < (self.weights**2).sum() * len(self.weights) / 4:
            picked = systematic(self.weights, len(self.weights), self.rng)
            self.tables, self.events = (
                Playouts(self.game, take_records(self.tables.states, picked)),
                self.events[picked],
            )
            fresh_streams(self.tables.states, self.rng)
            self.weights[:] = 1

    def _move(self, rows: Ints, states: NDArray[Any], causes: Ints, told: int, chances: Chances) -> None:
        """Each particle makes one of the moves that could have caused the next event, and is weighed by them all."""
        odds = (states["legal"][:, causes] != 0).astype(np.float64)
        others = states["to_act"] != self.evidence.seat  # its own choices tell the seat nothing
        if others.any():
            odds[others] *= chances(states if others.all() else take_records(states, others.nonzero()[0]))[:, causes]
        totals = odds.sum(axis=1)
        self.weights[rows] *= totals
        picks = (odds.cumsum(axis=1) <= (self.rng.random(len(rows)) * totals)[:, None]).sum(axis=1)
        possible = picks < len(causes)
        self.weights[rows[~possible]] = 0
        self.tables.advance(rows[possible], causes[picks[possible]])
        self._compare(rows[possible], told)

    def _causes(self, states: NDArray[Any], told: int) -> tuple[Ints, bool]:
        """The actions that may have come next, and whether any makes no event. One too many only costs particles."""
        legal = states["legal"] != 0
        places, actions = np.nonzero(legal & (legal.cumsum(axis=0) <= _PROBES))
        probes = Playouts(self.game, take_records(states, places))
        probes.advance(np.arange(len(actions)), actions)
        fits = probes.states["event_count"] == self.base + told
        causes = np.bincount(actions, fits, self.game.num_actions) > 0
        if told < len(self.seen):
            first = self._as_seen(probes.states["ring"][:, (self.base + told) % RING_SIZE])
            alike = ~fits & (first[:, :TARGET] == self.seen[told, :TARGET]).all(axis=1)
            same = alike & (first == self.seen[told, :BLUFF]).all(axis=1)
            one = np.zeros((self.game.num_actions, BLUFF), np.int16)
            one[actions] = first
            varies = alike & (first != one[actions]).any(axis=1)  # as when a card is drawn
            causes |= np.bincount(actions, same | varies, self.game.num_actions) > 0
            if not causes.any():
                causes = np.bincount(actions, alike, self.game.num_actions) > 0
        return causes.nonzero()[0], bool(fits.any())

    def _as_seen(self, events: Rows) -> Rows:
        """The columns that the seat can compare, as `seen_by` leaves them."""
        shown = events[..., KIND:BLUFF].copy()
        shown[events[..., AUDIENCE] >> self.evidence.seat & 1 == 0, TARGET:] = NONE
        return shown

    def _compare(self, rows: Ints, told: int) -> None:
        """Drop the particles whose events after the first `told` are not those that were seen."""
        reached = self._told()[rows]
        self.weights[rows[reached > len(self.seen)]] = 0
        for index in range(told, min(int(reached.max(initial=0)), len(self.seen))):
            some = rows[reached > index]
            self.events[some, index] = events = self.tables.states["ring"][some, (self.base + index) % RING_SIZE]
            self.weights[some] *= (self._as_seen(events) == self.seen[index, :BLUFF]).all(axis=1)
