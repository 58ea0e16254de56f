"""The rules of Skull, in the order of a round. `rules.txt` has them in words."""

from typing import Any

import numpy as np

from bluff_envs.engine import (
    CAUGHT,
    FIRST_GAME_EVENT,
    MAX_SEATS,
    NOBODY,
    UPHELD,
    HiddenHands,
    State,
    below,
    chance,
    count_living,
    eliminate,
    emit,
    mark_claim,
    next_living,
    only,
    rule,
    seat_at,
    win,
)

CARDS = ("flower", "skull")
FLOWER, SKULL = range(2)
DISCS, POINTS = 4, 2
MOST = DISCS * MAX_SEATS
PLACE, DISCARD, PASS = 0, 2, 4  # to the first two, add a card
BID, FLIP = PASS, PASS + MOST  # add an amount, or a place
PHASES = ("first", "add", "bid", "flip", "discard")
ASK_FIRST, ASK_ADD, ASK_BID, ASK_FLIP, ASK_DISCARD = range(len(PHASES))
ROUND, PLACED, BADE, PASSED, FLIPPED, SCORED, DISCARDED = range(FIRST_GAME_EVENT, FIRST_GAME_EVENT + 7)
IN_HAND = DISCS
"""A seat's hidden part is where its skull is: at a height in its stack, from 0, in its hand, or nowhere."""


@rule
def prior(s: State, seat: int, out: Any) -> None:
    """As if it laid its discs in a random order."""
    if s.alive[seat] and not (s.phase == ASK_DISCARD and seat == s.bidder):
        each = s.skull_odds[seat] / s.discs[seat]
        for height in range(s.laid[seat] - s.flipped[seat]):
            out[height] = each
        out[IN_HAND] = each * (s.discs[seat] - s.laid[seat])
        out[IN_HAND + 1] = 1 - s.skull_odds[seat]


_PLACES = [*(f"the skull as disc {height + 1}" for height in range(DISCS)), "the skull in hand"]
HIDDEN_HANDS = HiddenHands(
    _PLACES, np.eye(DISCS + 2, DISCS + 1), prior, renewed_by=ROUND, secret_moves=range(PLACE, PASS)
)
BY_SEAT = ("discs", "points", "laid", "flipped", "passed", "highest", "flowers_shown", "skulls_shown", "own_skulls")
FIELDS = [
    HIDDEN_HANDS.field,
    *((name, np.int32, (MAX_SEATS,)) for name in BY_SEAT),
    ("skull_odds", np.float64, (MAX_SEATS,)),  # that a seat owns a skull, from what has been shown and lost
    ("bidders", np.int8, (MOST,)),  # for each amount: the seat that bid it this round, plus 1
    *((name, np.int32) for name in ("phase", "round_number", "starter", "on_table", "bid", "bidder", "to_flip")),
]


@rule
def deal(s: State) -> None:
    for seat in range(s.num_players):
        s.discs[seat], s.hands[seat, IN_HAND], s.skull_odds[seat] = DISCS, 1, 1.0
    s.round_number, s.bidder = 1, NOBODY
    s.to_act = s.starter = below(s, int(s.num_players))


@rule
def begin(s: State) -> None:
    emit(s, ROUND, s.to_act, number=s.round_number)


@rule
def owns_skull(s: State, seat: int) -> int:
    found = 0
    for place in range(IN_HAND + 1):
        found += s.hands[seat, place]
    return found


@rule
def legal(s: State) -> None:
    seat = int(s.to_act)
    if s.phase <= ASK_ADD:
        s.legal[PLACE + SKULL] = s.hands[seat, IN_HAND]
        s.legal[PLACE + FLOWER] = s.discs[seat] - s.laid[seat] > s.hands[seat, IN_HAND]
    if s.phase == ASK_ADD or s.phase == ASK_BID:
        s.legal[PASS] = s.phase == ASK_BID
        for amount in range(s.bid + 1, s.on_table + 1):
            s.legal[BID + amount] = 1
    elif s.phase == ASK_FLIP:
        for place in range(1, count_living(s)):
            s.legal[FLIP + place] = s.flipped[seat_at(s, seat, place)] < s.laid[seat_at(s, seat, place)]
    elif s.phase == ASK_DISCARD:
        s.legal[DISCARD + FLOWER] = s.legal[DISCARD + SKULL] = 1  # it has a skull, and more than one disc


@rule
def play(s: State, move: int) -> None:
    seat = int(s.to_act)
    if move < DISCARD:
        lay(s, seat, move - PLACE)
    elif move < PASS:
        lose_disc(s, move - DISCARD, seat)
    elif move <= FLIP:
        bid_or_pass(s, seat, move - BID)
    else:
        flip(s, seat_at(s, seat, move - FLIP))


@rule
def lay(s: State, seat: int, card: int) -> None:
    s.hands[seat, s.laid[seat]] = card
    s.hands[seat, IN_HAND] -= card
    s.laid[seat] += 1
    s.on_table += 1
    emit(s, PLACED, seat, card=card, audience=only(seat))
    s.to_act = next_living(s, seat)
    s.phase = ASK_ADD if s.laid[s.to_act] else ASK_FIRST


@rule
def bid_or_pass(s: State, seat: int, amount: int) -> None:
    if amount:
        s.bid, s.bidder, s.highest[seat], s.bidders[amount - 1] = amount, seat, amount, seat + 1
        emit(s, BADE, seat, number=amount)
        mark_claim(s, s.hands[seat, max(s.laid[seat] - amount, 0) : s.laid[seat]].any())
    else:
        s.passed[seat] = 1
        emit(s, PASSED, seat)
    s.phase, s.to_act = ASK_BID, next_living(s, seat)
    while s.passed[s.to_act]:
        s.to_act = next_living(s, s.to_act)
    if s.to_act == s.bidder or s.bid == s.on_table:
        s.phase, s.to_act, s.to_flip = ASK_FLIP, s.bidder, s.bid
        while s.to_flip and s.flipped[s.bidder] < s.laid[s.bidder]:
            flip(s, int(s.bidder))


@rule
def flip(s: State, owner: int) -> None:
    bidder = int(s.bidder)
    s.flipped[owner] += 1
    s.to_flip -= 1
    card = int(s.hands[owner, s.laid[owner] - s.flipped[owner]])
    emit(s, FLIPPED, bidder, owner, card)
    s.skulls_shown[owner] += card == SKULL
    s.flowers_shown[owner] += card == FLOWER
    if card == SKULL:
        s.to_flip = 0
        fail(s, bidder, owner)
    elif s.to_flip == 0:
        s.points[bidder] += 1
        emit(s, UPHELD, bidder)
        emit(s, SCORED, bidder, number=s.points[bidder])
        take_back(s, NOBODY)
        if s.points[bidder] == POINTS:
            win(s, bidder)
        else:
            next_round(s, bidder)


@rule
def fail(s: State, bidder: int, owner: int) -> None:
    emit(s, CAUGHT, bidder, NOBODY if owner == bidder else owner)
    s.own_skulls[bidder] += owner == bidder
    if owner == bidder and s.discs[bidder] > 1:
        s.phase = ASK_DISCARD
    else:
        lose_disc(s, SKULL if chance(s, owns_skull(s, bidder) / s.discs[bidder]) else FLOWER, owner)


@rule
def lose_disc(s: State, card: int, owner: int) -> None:
    """`owner` laid the skull that the bidder turned up."""
    bidder, chosen = int(s.bidder), s.phase == ASK_DISCARD
    take_back(s, owner)
    s.skull_odds[bidder] = 0.5 if chosen else s.skull_odds[bidder] * (1 - 1 / s.discs[bidder])
    s.discs[bidder] -= 1
    s.hands[bidder, IN_HAND] -= card
    emit(s, DISCARDED, bidder, card=card, audience=only(bidder))
    if s.discs[bidder] == 0:
        eliminate(s, bidder)
    if s.to_act != NOBODY:
        next_round(s, bidder if s.alive[bidder] else owner if owner != bidder else next_living(s, bidder))


@rule
def take_back(s: State, showed_skull: int) -> None:
    for seat in range(s.num_players):
        odds, seen = s.skull_odds[seat], s.flipped[seat] / max(s.discs[seat], 1)
        s.skull_odds[seat] = 1.0 if seat == showed_skull else odds * (1 - seen) / (1 - odds * seen)
        s.hands[seat, IN_HAND] = owns_skull(s, seat)
        for height in range(DISCS):
            s.hands[seat, height] = 0
        s.laid[seat] = s.flipped[seat] = s.passed[seat] = s.highest[seat] = 0
    for amount in range(MOST):
        s.bidders[amount] = 0
    s.phase, s.on_table, s.bid, s.bidder = ASK_FIRST, 0, 0, NOBODY


@rule
def next_round(s: State, starter: int) -> None:
    s.round_number += 1
    s.to_act = s.starter = starter
    begin(s)
