"""The rules of Liar's Dice and its Perudo variant. `rules.txt` has them in words. Faces count from 0 here."""

import itertools
import math
from typing import Any

import numpy as np

from bluff_envs.engine import (
    CAUGHT,
    CHALLENGED,
    FIRST_GAME_EVENT,
    MAX_SEATS,
    NOBODY,
    UPHELD,
    HiddenHands,
    State,
    below,
    count_living,
    eliminate,
    emit,
    mark_claim,
    next_living,
    only,
    rule,
)

VARIANTS = ("base", "perudo")
PERUDO = 1
MAX_DICE, FACES = 5, 6
MOST = MAX_DICE * MAX_SEATS
"""The highest quantity. Action `face * MOST + k` bids k more than the lowest legal quantity of that face."""
CHALLENGE = FACES * MOST
BARRED, NO_WILD = MOST + 1, -1
ROUND, ROLLED, BID, SHOWED, COUNTED, LOST_DIE, PALIFICO = range(FIRST_GAME_EVENT, FIRST_GAME_EVENT + 7)

_ROLLS = [roll for size in range(MAX_DICE + 1) for roll in itertools.combinations_with_replacement(range(FACES), size)]
_HANDS = [[roll.count(face) for face in range(FACES)] for roll in _ROLLS]
_WAYS = np.zeros((FACES + 1, MAX_DICE + 1, len(_ROLLS)))
"""By the number of faces and of dice: in how many orders each hand can be rolled."""
for _index, (_roll, _hand) in enumerate(zip(_ROLLS, _HANDS, strict=True)):
    _orders = math.factorial(len(_roll)) / math.prod(map(math.factorial, _hand))
    _WAYS[max(_roll, default=0) + 1 :, len(_roll), _index] = _orders


@rule
def prior(s: State, seat: int, out: Any) -> None:
    if not s.shown:
        out += _WAYS[s.faces, s.dice_left[seat]]


HIDDEN_HANDS = HiddenHands([f"a {face + 1}" for face in range(FACES)], _HANDS, prior, renewed_by=ROUND)
FIELDS = [
    HIDDEN_HANDS.field,
    *((name, np.int32, (MAX_SEATS,)) for name in ("dice_left", "challenges", "caught")),
    *((name, np.int32) for name in ("total", "round_number", "starter", "palifico", "shown")),
    *((name, np.int32) for name in ("quantity", "face", "bidder", "bid_count")),
    ("bids", np.uint8, (CHALLENGE,)),  # this round's, each as (quantity - 1) * FACES + face
    ("highest", np.int8, (MAX_SEATS, FACES)),  # each seat's highest quantity of each face, this round
]


@rule
def deal(s: State) -> None:
    for seat in range(s.num_players):
        s.dice_left[seat] = s.dice
    s.total = s.dice * s.num_players
    start_round(s, below(s, int(s.num_players)))


@rule
def start_round(s: State, starter: int) -> None:
    for seat in range(s.num_players):
        for face in range(FACES):
            s.hands[seat, face] = s.highest[seat, face] = 0
        for _ in range(s.dice_left[seat]):
            s.hands[seat, below(s, int(s.faces))] += 1
    s.round_number += 1
    s.quantity = s.face = s.bid_count = s.shown = 0
    s.bidder = NOBODY
    s.to_act = s.starter = starter


@rule
def begin(s: State) -> None:
    emit(s, ROUND, s.to_act, number=s.round_number)
    if s.palifico:
        emit(s, PALIFICO, s.to_act)
    for seat in range(s.num_players):
        for face in range(FACES):
            for _ in range(s.hands[seat, face]):
                emit(s, ROLLED, seat, card=face, audience=only(seat))


@rule
def wild_face(s: State) -> int:
    return NO_WILD if s.palifico else 0 if s.variant == PERUDO else int(s.faces) - 1


@rule
def matches(s: State, seat: int, face: int) -> int:
    """How many of a seat's dice count as this face."""
    wild = wild_face(s)
    return int(s.hands[seat, face]) + (int(s.hands[seat, wild]) if NO_WILD != wild != face else 0)


@rule
def count(s: State, face: int) -> int:
    found = 0
    for seat in range(s.num_players):
        found += matches(s, seat, face)
    return found


@rule
def lowest(s: State, face: int) -> int:
    """The lowest quantity that may be bid of a face, if there are so many dice."""
    quantity, wild_ones = int(s.quantity), s.variant == PERUDO and not s.palifico
    if face >= s.faces or (s.palifico and quantity > 0 and face != s.face):
        return BARRED
    if quantity == 0:
        return BARRED if wild_ones and face == 0 else 1
    if wild_ones and (face == 0) != (s.face == 0):
        return (quantity + 1) // 2 if face == 0 else 2 * quantity + 1
    return quantity + int(face <= s.face)


@rule
def legal(s: State) -> None:
    for face in range(FACES):
        for step in range(s.total - lowest(s, face) + 1):
            s.legal[np.uint64(face * MOST + step)] = 1
    s.legal[CHALLENGE] = s.quantity > 0


@rule
def play(s: State, move: int) -> None:
    if move == CHALLENGE:
        challenge(s)
        return
    seat, face = int(s.to_act), move // MOST
    s.quantity = s.highest[seat, face] = lowest(s, face) + move % MOST
    s.face, s.bidder, s.to_act = face, seat, next_living(s, seat)
    s.bids[s.bid_count] = (s.quantity - 1) * FACES + face
    s.bid_count += 1
    emit(s, BID, seat, card=face, number=s.quantity)
    mark_claim(s, s.quantity > count(s, face))


@rule
def challenge(s: State) -> None:
    challenger, bidder, found = int(s.to_act), int(s.bidder), count(s, int(s.face))
    emit(s, CHALLENGED, challenger, bidder)
    for seat in range(s.num_players):
        for face in range(FACES):
            if s.hands[seat, face]:
                emit(s, SHOWED, seat, card=face, number=s.hands[seat, face])
    emit(s, COUNTED, NOBODY, card=s.face, number=found)
    emit(s, UPHELD if found >= s.quantity else CAUGHT, bidder, challenger)
    loser = challenger if found >= s.quantity else bidder
    s.shown = 1
    s.challenges[challenger] += 1
    s.caught[bidder] += loser == bidder
    s.dice_left[loser] -= 1
    s.total -= 1
    emit(s, LOST_DIE, loser)
    if s.dice_left[loser] == 0 or s.one_round:
        eliminate(s, loser)
    if s.to_act != NOBODY:
        s.palifico = s.variant == PERUDO and s.dice_left[loser] == 1 and count_living(s) > 2
        start_round(s, loser if s.alive[loser] else next_living(s, loser))
        begin(s)
