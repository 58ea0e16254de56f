"""How a game describes its hidden part for public beliefs, and the kernels that are compiled from that."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numba
import numpy as np

from bluff_envs.engine.compiling import array, compile_kernel, rule
from bluff_envs.engine.events import AUDIENCE, BLUFF, CARD, COLUMNS, EVERYONE, KIND, NONE, RING_SIZE, SEAT, TARGET
from bluff_envs.engine.kernels import Kernel, Rules
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.state import MAX_SEATS, State, seat_at
from bluff_envs.errors import whole_number

MAX_HANDS = 1024
NOT_WEIGHED = -1.0
_HASH = 0x5851F42D4C957F2D
_RING_BYTES = 2 * COLUMNS * RING_SIZE  # the ring comes first in a record
_INTS, _MATRIX, _LIKELIHOODS = array(np.int64), array(np.float32, 2), array(np.float32, 3)


@rule
def _unchanged(s: State, kind: int, seat: int, card: int, likelihoods: Any) -> None:
    pass


@rule
def _any_hand(s: State, seat: int, out: Any) -> None:
    pass


@rule
def _no_summary(s: State, seat: int, likelihoods: Any, out: Any) -> None:
    pass


@rule
def _as_they_are(o: Any, likelihoods: Any, out: Any) -> None:
    for place in range(MAX_SEATS):
        for hand in range(likelihoods.shape[1]):
            out.likelihoods[place, hand] = likelihoods[place, hand] - 1


class Hands:
    """The `count` hands that a seat may hold. A hand is whatever a seat alone knows, or a summary of that.

    The table keeps a likelihood for each seat and hand: how well that hand fits the seat's moves. They start at 1.
    The other arguments are rules, of which only `give` is required.

    - `give(s, seat, hand)` overwrites all that the seat to act alone knows, in a copy of the record. It returns False
      if everyone knows that the seat cannot hold that hand, and for every hand if the others do not see this move.
    - `carry(s, kind, seat, card, likelihoods)` changes the likelihoods after an event that changes a hand.
    - `read(o, likelihoods, out)` writes the fields of `inputs` from an observation's fields and the likelihoods by
      place. By default the inputs are the likelihoods themselves.
    - `deal(s, seat, likelihoods)` is `resample` with each rival's hand drawn by its likelihood. It speeds up search.
    - `prior(s, seat, out)` writes 0 for the hands that need not be tried, which is quicker than asking `give`.
    - `summarise(s, seat, likelihoods, out)` takes the place of `read`, for inputs that follow from the public position.

    `secret_moves` are the action ids that the others cannot tell apart. They change no likelihood.
    """

    def __init__(
        self,
        count: int,
        give: Callable[[State, int, int], bool],
        *,
        carry: Callable[[State, int, int, int, Any], None] = _unchanged,
        inputs: Layout | None = None,
        read: Callable[[Any, Any, Any], None] = _as_they_are,
        deal: Callable[[State, int, Any], None] | None = None,
        prior: Callable[[State, int, Any], None] = _any_hand,
        summarise: Callable[[State, int, Any, Any], None] = _no_summary,
        secret_moves: Sequence[int] = (),
    ) -> None:
        self.count = whole_number("The count of hands", count, 2, MAX_HANDS)
        self.give, self.carry, self.read, self.deal = give, carry, read, deal
        self.prior, self.summarise, self.secret_moves = prior, summarise, secret_moves
        self.inputs = inputs or Layout(
            [Field("likelihoods", "less 1, by place and hand", (MAX_SEATS, count), low=-1, high=count, unit=1)]
        )


@rule
def _catch_up(s: State, likelihoods: Any, counts: Any, carry: Any) -> None:
    """Take in the public part of the new events.

    `counts` has the game's first event, the first unread one, and a hash of what has been read.
    """
    if counts[0] != s.first_event:
        counts[0] = counts[1] = s.first_event
        likelihoods[:] = 1
    for number in range(max(counts[1], s.event_count - RING_SIZE), s.event_count):
        event = s.ring[number % RING_SIZE]
        public = event[AUDIENCE] == EVERYONE
        carry(s, int(event[KIND]), int(event[SEAT]), int(event[CARD]) if public else NONE, likelihoods)
        for column in range(BLUFF if public else TARGET):
            counts[2] = (counts[2] * _HASH) ^ event[column]
    counts[1] = s.event_count


@rule
def _order_by_place(s: State, seat: int, likelihoods: Any, out: Any) -> None:
    for place in range(MAX_SEATS):
        other = seat_at(s, seat, place)
        for hand in range(out.shape[1]):
            out[place, hand] = likelihoods[other, hand]


@rule
def _publish(fields: Any, out: Any, row: int, start: int, bounds: Any) -> None:
    """Move fields in the game's units to a row of `out`, and leave them zeroed."""
    for column in range(bounds.shape[1]):
        value = min(max(fields[column] * bounds[0, column], bounds[1, column]), bounds[2, column])
        out[row, np.uint64(start + column)] = value
        fields[column] = 0


@rule
def _in_game_units(observations: Any, row: int, divisors: Any, out: Any) -> None:
    for column in range(len(divisors)):
        out[column] = observations[row, column] * divisors[column]


@rule
def _copy_record(states: Any, row: int, out: Any) -> None:
    """Without its events."""
    source, target = states[row : row + 1].view(np.uint8), out.view(np.uint8)
    for byte in range(_RING_BYTES, len(target)):
        target[np.uint64(byte)] = source[np.uint64(byte)]


def _bounds(layout: Layout) -> Any:
    return np.stack([1 / layout.divisors, layout.low, layout.high])


class HandKernels:
    """Each takes the records, their likelihoods, and the rows to work on."""

    def __init__(self, game: Rules, hands: Hands) -> None:
        self._game, self._hands = game, hands

    def _compile(self, function: Kernel, arguments: tuple[Any, ...], *uses: Kernel) -> Kernel:
        shared = (array(self._game.dtype), _LIKELIHOODS, _INTS)
        name = f"{self._game.id}_hands_{function.__name__}"
        return compile_kernel(function, name, (*shared, *arguments), uses)

    @cached_property
    def catch_up(self) -> Kernel:
        carry = self._hands.carry

        def catch_up(states: Any, likelihoods: Any, rows: Any, counts: Any) -> None:
            for row in rows:
                _catch_up(states[row], likelihoods[row], counts[row], carry)

        return self._compile(catch_up, (array(np.int64, 2),), carry)

    @cached_property
    def inputs(self) -> Kernel:
        """Write to `out[i]` the inputs of `seats[i]`, whose observation is `observations[i]`."""
        read, layout = self._hands.read, self._hands.inputs
        seen_dtype, divisors = self._game.observation.dtype, self._game.observation.divisors
        told_dtype, bounds = layout.dtype, _bounds(layout)
        summarise, is_public = self._hands.summarise, self._hands.summarise is not _no_summary

        def inputs(states: Any, likelihoods: Any, rows: Any, seats: Any, observations: Any, out: Any) -> None:
            seen, told = np.zeros(len(divisors), np.float32), np.zeros(bounds.shape[1], np.float32)
            seen_fields, told_fields = seen.view(seen_dtype)[0], told.view(told_dtype)[0]
            by_place = np.empty(likelihoods.shape[1:], np.float32)
            for index, row in enumerate(rows):
                summarise(states[row], seats[index], likelihoods[row], told_fields)
                if not is_public:
                    _order_by_place(states[row], seats[index], likelihoods[row], by_place)
                    _in_game_units(observations, index, divisors, seen)
                    read(seen_fields, by_place, told_fields)
                _publish(told, out, index, 0, bounds)

        return self._compile(inputs, (_INTS, _MATRIX, _MATRIX), read, summarise)

    @cached_property
    def with_each_hand(self) -> Kernel:
        """Write a row of `out` and `masks` for each hand with which the seat to act chose its action among others.

        `places` gets that row's place in the flattened `probabilities`, which are filled in where the rules settle
        them. It stops when `out` is full, and returns how many tables it has done and how many rows it has written.
        """
        give, read, layout = self._hands.give, self._hands.read, self._hands.inputs
        legal, observe, observation = self._game.legal, self._game.observe, self._game.observation
        seen_dtype, divisors, seen_bounds = observation.dtype, observation.divisors, _bounds(observation)
        told_dtype, bounds, count = layout.dtype, _bounds(layout), self._hands.count
        prior, summarise, is_public = self._hands.prior, self._hands.summarise, self._hands.summarise is not _no_summary
        is_secret = np.isin(np.arange(self._game.dtype["legal"].shape[0]), self._hands.secret_moves)

        def with_each_hand(
            states: Any, likelihoods: Any, rows: Any, actions: Any, negligible: float, reads: bool,
            out: Any, masks: Any, places: Any, probabilities: Any,
        ) -> tuple[int, int]:  # fmt: skip
            fields, seen = np.zeros(len(divisors), np.float32), np.zeros(len(divisors), np.float32)
            told, by_place = np.zeros(bounds.shape[1], np.float32), np.empty(likelihoods.shape[1:], np.float32)
            new_fields, seen_fields = fields.view(seen_dtype)[0], seen.view(seen_dtype)[0]
            told_fields, copy, written = told.view(told_dtype)[0], states[:1].copy(), 0
            s, possible, summary = copy[0], np.ones(count), np.zeros((1, len(told)), np.float32)
            for index, row in enumerate(rows):
                if written + count > len(out):
                    return index, written
                _copy_record(states, row, copy)
                seat, most = int(s.to_act), 0.0
                _order_by_place(s, seat, likelihoods[row], by_place)
                prior(s, seat, possible)
                if reads and is_public:
                    summarise(s, seat, likelihoods[row], told_fields)
                    _publish(told, summary, 0, 0, bounds)
                for hand in range(count):
                    by_place[0, hand] *= possible[hand] > 0
                    if by_place[0, hand] > most and give(s, seat, hand):
                        most = by_place[0, hand]
                for hand in range(count):
                    probabilities[index, hand] = NOT_WEIGHED
                    if is_secret[actions[index]] or by_place[0, hand] <= negligible * most or not give(s, seat, hand):
                        continue
                    choices = 0
                    for action in range(len(s.legal)):
                        s.legal[action] = 0
                    legal(s)
                    for action in range(len(s.legal)):
                        masks[written, action] = s.legal[action]
                        choices += s.legal[action]
                    probabilities[index, hand] = s.legal[actions[index]]
                    if s.legal[actions[index]] and choices > 1:
                        observe(s, seat, new_fields)
                        _publish(fields, out, written, 0, seen_bounds)
                        if reads and is_public:
                            for column in range(len(told)):
                                out[written, out.shape[1] - len(told) + column] = summary[0, column]
                        elif reads:
                            _in_game_units(out, written, divisors, seen)
                            read(seen_fields, by_place, told_fields)
                            _publish(told, out, written, out.shape[1] - len(told), bounds)
                        places[written] = index * count + hand
                        written += 1
            return len(rows), written

        arguments = (_INTS, numba.float64, numba.boolean, _MATRIX, array(np.int8, 2), _INTS, _MATRIX)
        return self._compile(with_each_hand, arguments, give, read, legal, observe, prior, summarise)

    @cached_property
    def deal(self) -> Kernel:
        """Deal anew, by the likelihoods, what the seat to act cannot see."""
        redeal = self._hands.deal
        assert redeal is not None

        def deal(states: Any, likelihoods: Any, rows: Any) -> None:
            for row in rows:
                redeal(states[row], int(states[row].to_act), likelihoods[row])

        return self._compile(deal, (), redeal)
