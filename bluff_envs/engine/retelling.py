"""The public beliefs at a single Table, from one seat's evidence.

A table keeps events, not moves, so the game is played again to find them. Only the public part of each position
matters, and the hidden cards are simply dealt anew whenever they do not give the next events.
"""

import warnings
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.events import AUDIENCE, BLUFF, EVERYONE, FORFEITURE, KIND, RING_SIZE, TARGET, Rows
from bluff_envs.engine.game import Evidence, Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.particles import rewound
from bluff_envs.engine.playouts import Playouts, fresh_streams
from bluff_envs.engine.public_beliefs import Policy, PublicBeliefs
from bluff_envs.engine.table import copy_records, take_records

_DEALS = (0, 16, 128, *[1024] * 64)
"""How many deals are tried for one move, in turn. With 0 the cards stay as they are."""
_ONLY = np.zeros(1, np.int64)


class Retelling:
    """It follows one game, and reads only the new events when it is asked again."""

    def __init__(self, game: Game, policy: Policy) -> None:
        self.game, self.policy = game, policy
        self._past = b""
        """The opening and the events that have been read. A game with `rewind` is read again from its latest deal."""
        self._beliefs: PublicBeliefs | None = None
        self._likelihoods: dict[int, Floats] = {}
        """At each position so far, by its count of events."""

    def beliefs_at(self, tables: Playouts) -> PublicBeliefs:
        """For records that all stand at one of the positions that have been read."""
        return PublicBeliefs(tables).begin_with(self._likelihoods.get(int(tables.states["event_count"][0]), 1.0))

    def read(self, evidence: Evidence) -> "Retelling":
        events, rng = evidence.events, np.random.default_rng(0)
        first = int(evidence.present["event_count"][0]) - len(events)
        past = b"" if evidence.opening is None else evidence.opening.tobytes() + events.tobytes()
        if not (self._beliefs and self._past and past.startswith(self._past)):
            self._begin(evidence)
        self._past = past
        while self._beliefs is not None:
            table = cast(Playouts, self._beliefs.tables)
            count = int(table.states["event_count"][0])
            self._likelihoods[count] = self._beliefs.likelihoods(_ONLY)
            if count - first == len(events) or events[count - first, KIND] == FORFEITURE:
                break
            if (found := self._next_move(table.states, events[count - first :], rng)) is None:
                self._give_up("no move gives its events")
                break
            self._beliefs.update(_ONLY, found[0], self.policy)
            table.states[:] = found[1]
            table.refresh()
        return self

    def _begin(self, evidence: Evidence) -> None:
        self._beliefs, self._likelihoods = None, {}
        whole = len(evidence.events) == evidence.present["event_count"][0] - evidence.present["first_event"][0]
        if not whole or (self.game.rewind is None and evidence.opening is None):
            self._give_up("it does not recall how it began. Make its batch with keep_events=True")
        elif (start := rewound(evidence, 1, np.random.default_rng(0))) is not None:
            self._beliefs = PublicBeliefs(start[0])

    def _give_up(self, because: str) -> None:
        self._beliefs = None
        warnings.warn(f"The earlier moves of this game of {self.game.name} are ignored: {because}.", stacklevel=2)

    def _next_move(self, record: NDArray[Any], events: Rows, rng: np.random.Generator) -> tuple[Any, Any] | None:
        """An action with which these events begin, and the record after it."""
        count, ahead = int(record["event_count"][0]), events[: RING_SIZE // 2]
        compared = (np.arange(BLUFF) < TARGET) | (ahead[:, AUDIENCE, None] == EVERYONE)
        for deals in _DEALS:
            states = self._dealt_anew(record, deals, rng) if deals else copy_records(record)
            places, actions = states["legal"].nonzero()
            tried = Playouts(self.game, take_records(states, places))
            tried.advance(np.arange(len(actions)), actions)
            made = tried.states["event_count"] - count
            most = min(int(made.max(initial=0)), len(ahead))
            new = tried.states["ring"][:, (count + np.arange(most)) % RING_SIZE, :BLUFF]
            differ = ((new != ahead[:most, :BLUFF]) & compared[:most]).any(axis=2) & (np.arange(most) < made[:, None])
            fits = np.flatnonzero((made > 0) & (made <= most) & ~differ.any(axis=1))[:1]
            if len(fits):
                return actions[fits], take_records(tried.states, fits)
        return None

    def _dealt_anew(self, record: NDArray[Any], count: int, rng: np.random.Generator) -> NDArray[Any]:
        states = take_records(record, np.zeros(count, np.int64))
        fresh_streams(states, rng)
        for seat in range(int(record["num_players"][0])):
            self.game.kernels.resample(states, seat)
        return Playouts(self.game, states).refresh().states
