"""A recurrent network's state for each seat, at the tables of a batch or at a single one."""

import warnings
from typing import NamedTuple

import numpy as np
import torch

from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.events import MOST_EVENTS_A_MOVE, RING_SIZE
from bluff_envs.engine.game import Evidence
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.networks.memory import encode_events, ranges, unroll
from bluff_envs.networks.model import Actor


class Reading(NamedTuple):
    """The events that some seats have taken in at once, one seat's after the other's."""

    before: Floats
    """Each seat's state before them."""
    first: Ints
    """The number of its first, among all that its table has emitted."""
    lengths: Ints
    events: Floats


class SeatMemory:
    """A seat reads its new events when it is to act. A new game starts from zeros, unless it goes on with a match."""

    def __init__(self, batch: TableBatch | Playouts, actor: Actor) -> None:
        self._batch, self._actor = batch, actor
        self._states = np.zeros((len(batch.states), MAX_SEATS, actor.memory_size), np.float32)
        self._unread = np.zeros((len(batch.states), MAX_SEATS), np.int64)

    def see(self, rows: Ints, actions: Ints) -> None:
        """A record keeps only its latest events, so a seat that has long had no turn reads them now."""
        records = self._batch.states
        unread = np.maximum(self._unread[rows], self._begun(rows)[:, None])
        waiting = records["event_count"][rows, None] - unread
        returns = (records["later_games"][rows, None] > 0) & (np.arange(MAX_SEATS) < records["num_players"][rows, None])
        tables, seats = np.nonzero((waiting > RING_SIZE - MOST_EVENTS_A_MOVE) & (self._batch.alive[rows] | returns))
        if len(tables):
            self.read(rows[tables], seats)

    def _begun(self, rows: Ints) -> Ints:
        """The number of the first event of each table's match."""
        return np.asarray(self._batch.states["first_event"][rows] - self._batch.states["earlier_events"][rows])

    def inputs(self, rows: Ints) -> Floats:
        return self.read(rows, self._batch.to_act[rows])[0]

    def read(self, rows: Ints, seats: Ints) -> tuple[Floats, Reading]:
        """These seats' states, and how they came about."""
        records, unread = self._batch.states, self._unread[rows, seats]
        begun, stop = self._begun(rows), records["event_count"][rows]
        first = np.maximum(np.maximum(unread, begun), stop - RING_SIZE)
        before = self._states[rows, seats] * (unread > begun)[:, None]
        tables, viewers = np.repeat(rows, lengths := stop - first), np.repeat(seats, lengths)
        stored = records["ring"][tables, ranges(first, lengths) % RING_SIZE]
        events = encode_events(self._batch.game, stored, viewers, records["num_players"][tables])
        self._states[rows, seats] = states = _after(self._actor, before, events, lengths)
        self._unread[rows, seats] = stop
        return states, Reading(before, first, lengths, events)


def memory_at(actor: Actor, evidence: Evidence) -> Floats:
    """One row: the state of a seat that has seen these events."""
    record, game, seen = evidence.present[0], evidence.game, np.concatenate([evidence.earlier, evidence.events])
    if len(evidence.events) < record["event_count"] - record["first_event"]:
        warnings.warn(
            f"This game of {game.name} recalls only its latest events. Make its batch with keep_events=True.",
            stacklevel=2,
        )
    events = encode_events(game, seen, evidence.seat, int(record["num_players"]))
    return _after(actor, np.zeros((1, actor.memory_size), np.float32), events, np.array([len(events)]))


def _after(actor: Actor, before: Floats, events: Floats, lengths: Ints) -> Floats:
    weight = actor.head.weight
    with torch.no_grad(), torch.autocast(weight.device.type, enabled=False):
        first = torch.from_numpy(before).to(weight)
        return unroll(actor.memory, first, events, lengths, np.arange(len(lengths)), lengths).float().numpy(force=True)
