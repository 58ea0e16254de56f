"""Coyote's hands, for public beliefs. A seat's hand is the total of the cards that it sees.

There are too many sets of cards to list, so a hand is one of a few *levels* of that total, each with a typical set of
cards. Totals in between are interpolated. A seat has a block of levels for each thing that it may see besides the
others' cards: nothing, the centre card, the extra card, or both. An observer then asks which card of its own would
have shown the rivals the totals that fit their bids.
"""

import math
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.hands import Hands
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.state import MAX_SEATS, State, count_living, seat_at
from bluff_envs.games.coyote.state import (
    ASK_POINT,
    DECK_SIZE,
    MAX0,
    NEW_ROUND,
    NO_CARD,
    QUESTION,
    VALUE,
)
from bluff_envs.games.places import count_rivals

LEVELS = 6
_CENTRE, _EXTRA, _BLOCKS = 1, 2, 4
_MOST_SEEN = MAX_SEATS + 1
_LOWEST, _TOTALS = -64, 192
_TYPICAL_CARD = 5
_CENTRES = (-3, 5, 13)
"""Stand-ins for a centre card that is not seen, each for a third of the cards."""
_KINDS = np.array([0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 2, 0])
"""By card, the column of `own_card`."""


def _levels() -> tuple[Any, Any, Any]:
    """By the number of cards seen: each level's total, its cards, and each total's place among the levels."""
    held = (np.arange(2**QUESTION)[:, None] >> np.arange(QUESTION) & 1).astype(np.float32)
    sizes, sums, squares = (held @ VALUE[:QUESTION] ** power for power in range(3))
    totals, cards = np.zeros((_MOST_SEEN + 1, LEVELS)), np.zeros((_MOST_SEEN + 1, LEVELS, _MOST_SEEN), np.int8)
    places = np.zeros((_MOST_SEEN + 1, _TOTALS), np.float32)
    for size in range(1, _MOST_SEEN + 1):
        sets = np.flatnonzero(sizes == size)
        totals[size] = np.quantile(sums[sets], np.linspace(0.02, 0.98, LEVELS), method="nearest")
        places[size] = np.interp(_LOWEST + np.arange(_TOTALS), totals[size], np.arange(LEVELS)).clip(0, LEVELS - 1.001)
        for level, total in enumerate(totals[size]):
            alike = sets[sums[sets] == total]
            chosen = np.flatnonzero(held[alike[squares[alike].argmin()]])
            cards[size, level, :size] = chosen[np.argsort(abs(VALUE[chosen] - total / size), kind="stable")]
    return totals, cards, places


_LEVEL_TOTALS, _LEVEL_CARDS, _PLACES = _levels()

INPUTS = Layout(
    [
        Field("own_card", "the probability of: negative or max0, 0 to 3, 4 to 7 or ?, 8 to 10, more", (5,), unit=0.5),
        Field("shift", "how much the rivals' moves add to `expected`", low=-24, high=24, unit=4),
        Field("narrowing", "how much they take from `spread`", low=-8, high=8, unit=2),
        Field("room", "`room` with that shift", low=-32, high=32, unit=8),
        Field("stands", "roughly the probability that the bid stands, less a half", low=-0.5, high=0.5, unit=0.25),
        Field(
            "overstated", "the total that the observer's moves point to, less the one it sees", low=-32, high=32, unit=8
        ),
    ]
)


@rule
def give(s: State, seat: int, hand: int) -> bool:
    sees_extra = s.extra != NO_CARD and seat == s.coyote_holder
    block, level = divmod(hand, LEVELS)
    if s.shown or s.phase == ASK_POINT or block != _CENTRE * s.peeked[seat] + _EXTRA * sees_extra:
        return False
    rivals = count_living(s) - 1
    size = rivals + s.peeked[seat] + sees_extra
    s.cards[seat] = MAX0  # no level has it
    for index in range(rivals):  # the last bidder gets the most typical card
        s.cards[seat_at(s, seat, rivals - index)] = _LEVEL_CARDS[size, level, index]
    if s.peeked[seat]:
        s.centre = _LEVEL_CARDS[size, level, rivals]
    if sees_extra:
        s.extra = _LEVEL_CARDS[size, level, size - 1]
    return True


@rule
def carry(s: State, kind: int, seat: int, card: int, likelihoods: Any) -> None:
    if kind == NEW_ROUND:
        likelihoods[:] = 1


@rule
def _likelihood(likelihoods: Any, place: int, block: int, rivals: int, total: int) -> float:
    between = _PLACES[rivals + (block + 1) // 2, np.uint64(total - _LOWEST)]
    level = np.uint64(between)
    at, row = np.uint64(block * LEVELS) + level, np.uint64(place)
    low, high = likelihoods[row, at], likelihoods[row, at + np.uint64(1)]
    return low + (high - low) * (between - np.float32(level)) + np.float32(_DOUBT)


_DOUBT = 0.03
"""Added to every likelihood, since a level's cards are not the real ones."""


@rule
def _worth(o: Any, place: int, highest: int) -> int:
    return _TYPICAL_CARD if o.special[place] > 0 else -highest if o.special[place] < 0 else int(o.card[place])


@rule
def read(o: Any, likelihoods: Any, out: Any) -> None:
    if not o.unknown:
        return
    rivals, highest, heads, peeks = count_rivals(o), 0, 0, False
    for place in range(1, rivals + 1):
        highest = max(highest, int(o.card[place]))
        peeks |= o.peeked[place] > 0
    for place in range(1, rivals + 1):
        heads += _worth(o, place, highest)
    guesses = len(_CENTRES) if peeks and not o.peeked[0] else 1

    # Moments of what the unseen cards add, by counting alone and by the rivals' moves.
    count = plain = plain_squares = total = mean = squares = 0.0
    for card in range(DECK_SIZE):
        if o.seen[card]:
            continue
        own = _TYPICAL_CARD if card == QUESTION else -highest if card == MAX0 else VALUE[card]
        by_own = _fit(o, likelihoods, 0, rivals, heads + own, highest)
        for guess in range(guesses):
            added = own + (_CENTRES[guess] if guesses > 1 else 0)
            weight = by_own
            if peeks:
                weight *= _fit(o, likelihoods, _CENTRE, rivals, heads + added + int(o.centre), highest)
            count, plain, plain_squares = count + 1, plain + added, plain_squares + added * added
            total, mean, squares = total + weight, mean + weight * added, squares + weight * added * added
            out.own_card[_KINDS[card]] += weight
    if not total > 0:
        return
    for kind in range(len(out.own_card)):
        out.own_card[kind] /= total
    plain, mean = plain / count, mean / total
    explained = plain_squares / count - plain * plain - (squares / total - mean * mean)
    spread = math.sqrt(max(o.spread * o.spread - explained, 1.0))
    out.shift, out.narrowing = mean - plain, o.spread - spread
    out.room = o.expected + out.shift - o.bid
    out.stands = 1 / (1 + math.exp(-1.7 * (out.room + 0.5) / spread)) - 0.5
    out.overstated = _pointed_to(likelihoods, int(o.peeked[0]), rivals) - heads - o.centre


@rule
def _fit(o: Any, likelihoods: Any, block: int, rivals: int, total: int, highest: int) -> Any:
    """How well the rivals' moves in one block fit, if the heads and that block's centre card add up to `total`."""
    fit = np.float32(1)
    for place in range(1, rivals + 1):
        if block == 0 or o.peeked[place]:
            seen = total - _worth(o, place, highest)
            fit *= _likelihood(likelihoods, place, block, rivals, seen)
            if o.extra_played and o.holder[place]:  # the extra card blurs what it saw
                fit *= math.sqrt(_likelihood(likelihoods, place, block + _EXTRA, rivals, seen + _TYPICAL_CARD))
    return fit


@rule
def _pointed_to(likelihoods: Any, block: int, rivals: int) -> float:
    total = weighted = 1e-30
    for level in range(LEVELS):
        total += likelihoods[0, block * LEVELS + level]
        weighted += likelihoods[0, block * LEVELS + level] * _LEVEL_TOTALS[rivals + block, level]
    return weighted / total


HANDS = Hands(_BLOCKS * LEVELS, give, carry=carry, inputs=INPUTS, read=read)
