"""The compiled loops that run a game's rules on an array of records. Each is compiled on first use.

Nothing here checks bounds: Table and TableBatch check every row, seat and action first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numba
import numpy as np

from bluff_envs.engine.compiling import array, compile_direct, compile_kernel, rule
from bluff_envs.engine.events import COLUMNS, RING_SIZE, EventKind
from bluff_envs.engine.history import write_history
from bluff_envs.engine.layout import Layout
from bluff_envs.engine.prefetching import prefetch
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State, forfeit, seat_everyone, start_match

Kernel = Callable[..., Any]

# Commands that take the place of an action id.
DEAL = -1
"""Start a new game."""
BEGIN = -2
"""Open the game again as the first of a match, after a setup has changed the deal."""
FORFEIT = -3
REFRESH = -4
"""Only work out the legal moves again."""

REFUSED = -2
"""What `move` returns in place of the seat to act when the action is not legal."""

_LAG = 4
"""An observation is published this many tables after it was written: reading it back at once would stall."""
_EVENT_BYTES = 2 * COLUMNS
_RING_BYTES = RING_SIZE * _EVENT_BYTES  # the ring comes first in a record

_INT, _BOOL = numba.int64, numba.boolean
_INTS, _FLAGS = array(np.int64), array(np.bool_)
_VECTORS = array(np.float32, 2)


@rule
def run_command(s: State, command: int, deal: Any, begin: Any, play: Any, legal: Any) -> None:
    if command >= 0:
        play(s, command)
    elif command == FORFEIT:
        forfeit(s)
    elif command != REFRESH:
        if command == DEAL:
            seat_everyone(s)
            deal(s)
        else:
            start_match(s)
        s.first_event = s.event_count
        begin(s)
    for action in range(len(s.legal)):
        s.legal[action] = 0
    if s.to_act != NOBODY:
        legal(s)


@rule
def _clear(values: Any, start: int, stop: int) -> None:
    for index in range(stop - start):
        values[np.uint64(start + index)] = 0


@rule
def _publish(scratch: Any, slot: int, out: Any, row: int, scale: Any, low: Any, high: Any) -> None:
    """Move fields in the game's units from a row of `scratch` to a row of `out`, and leave the first zeroed."""
    for column in range(len(scale)):
        out[row, column] = min(max(scratch[slot, column] * scale[column], low[column]), high[column])
        scratch[slot, column] = 0


@rule
def _prefetch_tables(states: Any, rows: Any, index: int, record_bytes: int) -> None:
    """Ask for the fields of a table that comes soon, and for the ring's next slot at a nearer one."""
    # With a branch here Numba would count references to the arrays, which is slow and makes threads wait on each other.
    soon, near = rows[min(index + _LAG, len(rows) - 1)], rows[min(index + _LAG // 2, len(rows) - 1)]
    prefetch(states, soon * record_bytes + _RING_BYTES, record_bytes - _RING_BYTES)
    prefetch(states, near * record_bytes + states[near].event_count % RING_SIZE * _EVENT_BYTES, 4 * _EVENT_BYTES)


@dataclass(frozen=True)
class Rules:
    """The parts of a Game that its kernels are compiled from, under the same names."""

    id: str
    dtype: np.dtype[Any]
    observation: Layout
    secrets: Layout
    event_kinds: tuple[EventKind, ...]
    event_size: int
    deal: Kernel
    begin: Kernel
    play: Kernel
    legal: Kernel
    observe: Kernel
    observe_secrets: Kernel
    resample: Kernel


class Kernels:
    """One game's kernels."""

    def __init__(self, game: Rules) -> None:
        self.rules = self._game = game
        self._states = array(game.dtype)
        self._rules = (game.deal, game.begin, game.play, game.legal)
        self._cleared = (game.dtype.fields["legal"][1], game.dtype.itemsize)  # type: ignore[index]

    def _compile(self, function: Kernel, name: str, arguments: tuple[Any, ...], *uses: Kernel) -> Kernel:
        return compile_kernel(function, f"{self._game.id}_{name}", (self._states, *arguments), uses)

    @cached_property
    def move(self) -> Kernel:
        """Run one action or command on the first record. Returns the seat to act, or REFUSED, and the event count."""
        deal, begin, play, legal = self._rules
        start, stop = self._cleared

        def move(states: Any, command: int) -> tuple[int, int]:
            s = states[0]
            if command >= 0 and not s.legal[command]:
                return REFUSED, 0
            if command == DEAL:
                _clear(states.view(np.uint8), start, stop)
            run_command(s, command, deal, begin, play, legal)
            return int(s.to_act), int(s.event_count)

        return compile_direct(move, f"{self._game.id}_move", (self._states, _INT), self._rules)

    @cached_property
    def look(self) -> Kernel:
        """Write a seat's default observation and its mask at the first record, into arrays of zeros."""
        observe = self._game.observe
        dtype, size, scale, low, high = _constants(self._game.observation)

        def look(states: Any, seat: int, vector: Any, mask: Any) -> None:
            s = states[0]
            observe(s, seat, vector[:size].view(dtype)[0])
            for column in range(size):
                vector[column] = min(max(vector[column] * scale[column], low[column]), high[column])
            if seat == s.to_act:
                for action in range(len(s.legal)):
                    mask[action] = s.legal[action]

        arguments = (self._states, _INT, array(np.float32), array(np.int8))
        return compile_direct(look, f"{self._game.id}_look", arguments, [observe])

    @cached_property
    def first_refused(self) -> Kernel:
        """The index of the first action that is not legal at its table, or -1."""

        def first_refused(states: Any, rows: Any, actions: Any) -> int:
            for index in range(len(rows)):
                legal = states[rows[index]].legal
                if not (0 <= actions[index] < len(legal) and legal[actions[index]]):
                    return index
            return -1

        return self._compile(first_refused, "first_refused", (_INTS, _INTS))

    @cached_property
    def advance(self) -> Kernel:
        """Run an action or command on each of `rows`, and write those rows of TableBatch's arrays."""
        deal, begin, play, legal = self._rules
        start, stop = self._cleared
        observe = self._game.observe
        dtype, size, scale, low, high = _constants(self._game.observation)

        def advance(
            states: Any,
            rows: Any,
            commands: Any,
            restart: bool,
            observations: Any,
            masks: Any,
            to_act: Any,
            alive: Any,
            rewards: Any,
            done: Any,
            truncated: Any,
        ) -> None:
            raw = states.view(np.uint8)
            scratch = np.zeros((_LAG, size), np.float32)
            fields = scratch.reshape(-1).view(dtype)
            for index in range(len(rows) + _LAG):
                slot = index % _LAG
                if index >= _LAG:
                    _publish(scratch, slot, observations, rows[index - _LAG], scale, low, high)
                if index >= len(rows):
                    continue
                _prefetch_tables(states, rows, index, stop)
                prefetch(observations, rows[index] * observations.strides[0], 4 * size)
                row = np.uint64(rows[index])
                s = states[row]
                if commands[index] != DEAL:
                    run_command(s, commands[index], deal, begin, play, legal)
                    over = s.to_act == NOBODY
                    done[row] = over
                    truncated[row] = s.truncated
                    for seat in range(MAX_SEATS):
                        rewards[row, seat] = s.payout[seat] if over else 0.0
                if commands[index] == DEAL or (restart and s.to_act == NOBODY):
                    _clear(raw, rows[index] * stop + start, (rows[index] + 1) * stop)
                    run_command(s, DEAL, deal, begin, play, legal)
                to_act[row] = s.to_act
                for seat in range(MAX_SEATS):
                    alive[row, seat] = s.alive[seat]
                for action in range(len(s.legal)):
                    masks[row, action] = s.legal[action]
                if s.to_act != NOBODY:
                    observe(s, int(s.to_act), fields[slot])

        outputs = (_VECTORS, array(np.int8, 2), _INTS, array(np.bool_, 2), array(np.float64, 2), _FLAGS, _FLAGS)
        return self._compile(advance, "advance", (_INTS, _INTS, _BOOL, *outputs), *self._rules, observe)

    @cached_property
    def observe(self) -> Kernel:
        """Write to `out[i]` the default observation of `seats[i]` at table `rows[i]`."""
        return self._observer("observe", self._game.observe, self._game.observation)

    @cached_property
    def observe_secrets(self) -> Kernel:
        return self._observer("observe_secrets", self._game.observe_secrets, self._game.secrets)

    def _observer(self, name: str, observe: Kernel, layout: Layout) -> Kernel:
        dtype, size, scale, low, high = _constants(layout)

        def observe_rows(states: Any, rows: Any, seats: Any, out: Any) -> None:
            scratch = np.zeros((1, size), np.float32)
            fields = scratch.reshape(-1).view(dtype)[0]
            for index in range(len(rows)):
                observe(states[rows[index]], int(seats[index]), fields)
                _publish(scratch, 0, out, index, scale, low, high)

        return self._compile(observe_rows, name, (_INTS, _INTS, _VECTORS), observe)

    @cached_property
    def history(self) -> Kernel:
        """Write after the default observation in `out[places[i]]` the events of `seats[i]` at table `rows[i]`."""
        start, kinds, size = self._game.observation.size, len(self._game.event_kinds), self._game.event_size

        def history(states: Any, rows: Any, seats: Any, places: Any, out: Any) -> None:
            for index in range(len(rows)):
                write_history(states[rows[index]], int(seats[index]), out[places[index]], start, kinds, size)

        return self._compile(history, "history", (_INTS, _INTS, _INTS, _VECTORS))

    @cached_property
    def resample(self) -> Kernel:
        """Deal anew what a seat cannot see, in every record."""
        redeal = self._game.resample

        def resample(states: Any, seat: int) -> None:
            for row in range(len(states)):
                redeal(states[row], seat)

        return self._compile(resample, "resample", (_INT,), redeal)


def _constants(layout: Layout) -> tuple[Any, ...]:
    """A layout as values that a kernel can close over."""
    return layout.dtype, layout.size, 1 / layout.divisors, layout.low, layout.high
