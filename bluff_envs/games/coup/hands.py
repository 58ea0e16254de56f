"""Coup's hands, for public beliefs: the 15 pairs of characters, and then the 5 single cards.

Each rival is read apart from the others, and an exchange wipes out what was known of a hand.
"""

import itertools
import math
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.hands import Hands
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.randomness import uniform
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State, count_living, seat_at
from bluff_envs.games.coup import memory
from bluff_envs.games.coup.rules import resample
from bluff_envs.games.coup.state import (
    ASK_CHALLENGE_ACTION,
    ASK_CHALLENGE_BLOCK,
    ASK_RETURN,
    CHARACTERS,
    LOST,
    RETURNED,
    SHOWED,
)

_PAIRS = [*itertools.combinations_with_replacement(range(CHARACTERS), 2)]
PAIRS = len(_PAIRS)
COUNTS = np.array([np.bincount(cards, minlength=CHARACTERS) for cards in (*_PAIRS, *zip(range(CHARACTERS)))])
"""By hand and character."""
_FIRST, _SECOND = np.array(_PAIRS).T.copy()
_PAIR = np.zeros((CHARACTERS, CHARACTERS), np.int64)
_PAIR[_FIRST, _SECOND] = _PAIR[_SECOND, _FIRST] = range(PAIRS)

INPUTS = Layout(
    [
        Field(
            "holds",
            "the probability that each seat holds each character; for the observer, as the table sees it",
            (MAX_SEATS, CHARACTERS),
            unit=0.5,
        ),
        Field("claim_true", "that of the claim that may be challenged, less a half", low=-0.5, high=0.5, unit=0.5),
        Field("claim_odds", "its log-odds", low=-4, high=4, unit=2),
    ]
)


@rule
def give(s: State, seat: int, hand: int) -> bool:
    if s.phase == ASK_RETURN or (hand < PAIRS) != (s.influence[seat] == 2):
        return False
    memory.forget_returned(s)
    possible = True
    for card in range(CHARACTERS):
        s.hands[seat, card] = COUNTS[hand, card]
        possible &= COUNTS[hand, card] + s.face_up[card] <= s.copies
    return possible


@rule
def carry(s: State, kind: int, seat: int, card: int, likelihoods: Any) -> None:
    if kind == RETURNED:
        for hand in range(len(COUNTS)):
            likelihoods[seat, hand] = 1
    elif kind in (LOST, SHOWED):
        _keep_the_other_card(seat, card, likelihoods)
    if kind == SHOWED:  # a new card joins the one that was kept
        in_play = s.copies - s.face_up[card]
        likelihoods[seat, PAIRS + card] *= (in_play - 1) / max(in_play, 1)
        for hand in range(PAIRS):
            likelihoods[seat, hand] = likelihoods[seat, PAIRS + _FIRST[hand]] + likelihoods[seat, PAIRS + _SECOND[hand]]
        for other in range(CHARACTERS):
            likelihoods[seat, PAIRS + other] = 1


@rule
def _keep_the_other_card(seat: int, card: int, likelihoods: Any) -> None:
    """Set the single cards from the pairs with `card`. A pair of twins is dealt in half as many ways."""
    most = 1e-30
    for other in range(CHARACTERS):
        most = max(most, likelihoods[seat, _PAIR[card, other]])
    for other in range(CHARACTERS):
        likelihoods[seat, PAIRS + other] = likelihoods[seat, _PAIR[card, other]] / most / (1 + (other == card))


@rule
def _ways(hand: int, pool: Any) -> Any:
    """In how many ways a hand can be drawn from a pool with so many of each character."""
    if hand >= PAIRS:
        return np.float32(pool[hand - PAIRS])
    first, second = np.float32(pool[_FIRST[hand]]), np.float32(pool[_SECOND[hand]])
    return first * (second - np.float32(1)) * np.float32(0.5) if _FIRST[hand] == _SECOND[hand] else first * second


@rule
def read(o: Any, likelihoods: Any, out: Any) -> None:
    own = out.holds[MAX_SEATS - 1]  # room for the pool that the table draws the observer's hand from
    for card in range(CHARACTERS):
        own[card] = o.unseen[card] + o.hand[card] + o.returned[card]
    _read_hand(o, 0, own, likelihoods, out)
    for card in range(CHARACTERS):
        own[card] = 0
    for place in range(1, MAX_SEATS):
        if o.alive[place]:
            _read_hand(o, place, o.unseen, likelihoods, out)
        if o.claimant[place] and (o.phase[ASK_CHALLENGE_ACTION] or o.phase[ASK_CHALLENGE_BLOCK]):
            true = 0.0
            for card in range(CHARACTERS):
                true += o.claim[card] * out.holds[place, card]
            out.claim_true = true - 0.5
            out.claim_odds = math.log((true + 0.02) / (1.02 - true))


@rule
def _read_hand(o: Any, place: int, pool: Any, likelihoods: Any, out: Any) -> None:
    total = np.float32(1e-30)
    if o.influence[place] == 2:
        for hand in range(PAIRS):
            weight = likelihoods[place, hand] * _ways(hand, pool)
            total += weight
            out.holds[place, _FIRST[hand]] += weight
            if _FIRST[hand] != _SECOND[hand]:
                out.holds[place, _SECOND[hand]] += weight
    else:
        for card in range(CHARACTERS):
            out.holds[place, card] = likelihoods[place, PAIRS + card] * pool[card]
            total += out.holds[place, card]
    for card in range(CHARACTERS):
        out.holds[place, card] /= total


@rule
def deal(s: State, seat: int, likelihoods: Any) -> None:
    """Deal the rivals' hands in turn, several times over, and keep one of those deals by its importance weight.

    Each rival is dealt to first equally often. No rival may be in the middle of an exchange.
    """
    resample(s, seat)
    rivals, total, kept = count_living(s) - 1, 0.0, s.hands.copy()
    for attempt in range(_ROUNDS * rivals):
        for place in range(1, rivals + 1):
            for card in range(CHARACTERS):
                s.hands[seat_at(s, seat, place), card] = 0
        _count_deck(s)
        for card in range(CHARACTERS):
            s.deck[card] -= s.returned[card]
        weight = 1.0
        for turn in range(rivals):
            weight *= _draw_hand(s, seat_at(s, seat, 1 + (attempt + turn) % rivals), likelihoods)
        total += weight
        if uniform(s) * total <= weight:
            _copy_hands(s.hands, kept)
    _copy_hands(kept, s.hands)
    _count_deck(s)


_ROUNDS = 3


@rule
def _copy_hands(source: Any, target: Any) -> None:
    for seat in range(MAX_SEATS):
        for card in range(CHARACTERS):
            target[seat, card] = source[seat, card]


@rule
def _count_deck(s: State) -> None:
    for card in range(CHARACTERS):
        s.deck[card] = s.copies - s.face_up[card]
        for seat in range(MAX_SEATS):
            s.deck[card] -= s.hands[seat, card]


@rule
def _draw_hand(s: State, seat: int, likelihoods: Any) -> float:
    """Returns the total weight of the hands that it drew from."""
    first, stop = (0, PAIRS) if s.influence[seat] == 2 else (PAIRS, len(COUNTS))
    total = 0.0
    for hand in range(first, stop):
        total += (likelihoods[seat, hand] + 1e-12) * _ways(hand, s.deck)
    left, drawn = uniform(s) * total, NOBODY
    for hand in range(first, stop):
        weight = (likelihoods[seat, hand] + 1e-12) * _ways(hand, s.deck)
        if weight > 0 and left >= 0:
            drawn = hand
        left -= weight
    for card in range(CHARACTERS):
        s.hands[seat, card] = COUNTS[drawn, card]
        s.deck[card] -= COUNTS[drawn, card]
    return total


HANDS = Hands(len(COUNTS), give, carry=carry, inputs=INPUTS, read=read, deal=deal)
