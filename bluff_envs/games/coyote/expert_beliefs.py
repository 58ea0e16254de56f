"""What Coyote's expert infers from the bids: its own card, the centre card, and so the total.

Everybody else sees its card. So for each card that it may hold, it works out the total that each opponent would
expect, and asks how well that explains the opponent's bids.
"""

import math
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.games.coyote.odds import seen_in
from bluff_envs.games.coyote.state import (
    ASK_AFTER_COYOTE,
    ASK_AFTER_PEEK,
    DECK_SIZE,
    LOWEST_BID,
    MAX0,
    NO_CARD,
    QUESTION,
    RAISES,
    VALUE,
)
from bluff_envs.games.coyote.totals import add_up, estimate, holds, with_card
from bluff_envs.games.places import count_rivals

_NO_NUMBER = -99
_HIGHEST_LIMIT = 6.0  # challenging a wild bid says nothing about where a seat draws the line


@rule
def step(x: float) -> float:
    """A smooth rise from 0 to 1 that is 0.5 at 0 and about 0.85 at 1."""
    return float(0.5 + 0.5 * x / math.sqrt(1 + x * x))


@rule
def _card_at(o: Any, place: int) -> int:
    if o.special[place]:
        return QUESTION if o.special[place] > 0 else MAX0
    return _card_worth(o.card[place], (1 << QUESTION) - 1)


@rule
def _card_worth(value: float, among: int) -> int:
    for card in range(DECK_SIZE):
        if holds(among, card) and VALUE[card] == value:
            return card
    return NO_CARD


@rule
def expectations(o: Any) -> Any:
    """By own card and place: the total that the seat expects, the Coyote's extra card aside."""
    seen, rivals, public = seen_in(o), count_rivals(o), 0
    for place in range(1, rivals + 1):
        public = with_card(public, _card_at(o, place))
    centre = _card_worth(o.centre, seen & ~public) if o.peeked[0] else NO_CARD
    expected = np.zeros((DECK_SIZE, MAX_SEATS))
    for place in range(1, rivals + 1):
        shared, unknown = public & ~with_card(0, _card_at(o, place)), 2
        if o.peeked[place] and centre != NO_CARD:
            shared, unknown = with_card(shared, centre), 1
        for own in range(DECK_SIZE):
            if not holds(seen, own):
                view = with_card(shared, own)
                expected[own, place] = estimate(view, unknown + int(holds(view, QUESTION)))[0]
    return expected


@rule
def habits(o: Any, style: Any) -> Any:
    """By place, as margins over what the seat expects: where it leaps to, and from where it challenges."""
    margins = np.zeros((MAX_SEATS, 2))
    rounds = max(o.round_number - 1, 0.0)
    for place in range(1, count_rivals(o) + 1):
        leap = -style.leap_margin * (style.peeked_margin if o.peeked[place] else 1.0)
        if o.table_leap_margin:
            leap += (o.table_leap_margin - leap) * rounds / (rounds + style.table_prior)
        if o.leap_rate[place]:
            leap += (o.leap_margin[place] - leap) * rounds / (rounds + style.seat_prior)
        limit = style.limit
        if o.table_challenge_margin:
            table = min(o.table_challenge_margin - style.overshoot, _HIGHEST_LIMIT)
            limit += (table - limit) * rounds / (rounds + style.limit_prior)
        if o.challenges[place]:
            own = min(o.challenge_margin[place] - style.overshoot, _HIGHEST_LIMIT)
            limit += (own - limit) * o.challenges[place] / (o.challenges[place] + style.limit_seat_prior)
        if o.boldest_pass[place] and o.boldest_pass[place] > limit:
            limit += (o.boldest_pass[place] - limit) * min(style.limit_pass, 1.0)
        margins[place, 0], margins[place, 1] = leap, limit
    return margins


@rule
def _bell(miss: float, width: float) -> float:
    fall = 1 + (miss / width) ** 2
    return 1 / (fall * fall)


@rule
def _likelihood(o: Any, place: int, early: float, late: float, margins: Any, style: Any) -> float:
    """How well a seat's play fits its expecting `early` at an earlier leap, and `late` at its last bid.

    Both are measured like `bid_over`.
    """
    fit = 1.0
    leap, limit = margins[place, 0], margins[place, 1]
    if o.leaps[place]:
        margin = o.leap_over[place] - (early if o.last_raise[place] == 1 else late)
        bold = max(o.boldest_leap[place], leap + style.bluff_size)
        width = style.leap_width + style.wild_width * max(o.boldest_leap[place] - o.leap_margin[place], leap, 0.0)
        fit = _bell(margin - leap, width) + style.bluffs * _bell(margin - bold, width) + style.stray
    if o.last_raise[place]:
        passed = o.bid_over[place] - o.last_raise[place] - (early if o.peeked[place] else late)
        fit *= step((limit - passed) / style.pass_width) + style.stray_pass
    if o.last_raise[place] == 1:
        fit *= step((o.bid_over[place] - late - leap) / style.creep_width) + style.creep / (0.1 + o.leap_rate[place])
    return float(fit)


@rule
def _bid_since_extra(o: Any, place: int) -> bool:
    """Whether a seat's last bid came after the extra card, if that was played on the holder's latest turn."""
    if not o.extra_played or (o.holder[0] and (o.phase[ASK_AFTER_COYOTE] or o.phase[ASK_AFTER_PEEK])):
        return False
    for holder in range(MAX_SEATS):
        if o.holder[holder]:
            return bool(o.bids[place] >= o.bids[holder])
    return False


@rule
def _with(hand: tuple[int, int, bool], card: int) -> tuple[int, int, bool]:
    """Add a card to a sum, a highest number, and whether `max0` is in play."""
    total, highest, cancels = hand
    if card >= QUESTION:
        return total, highest, cancels or card == MAX0
    return total + VALUE[card], max(highest, VALUE[card]), cancels


@rule
def _total(hand: tuple[int, int, bool]) -> int:
    total, highest, cancels = hand
    return total - highest if cancels and highest != _NO_NUMBER else total


@rule
def posterior(o: Any, unknown: int, expected: Any, margins: Any, style: Any) -> Any:
    """`odds[n - LOWEST_BID, own]`: the chance that it holds `own` and that the total is at least n."""
    seen, rivals = seen_in(o), count_rivals(o)
    total, highest = add_up(seen)
    known = (total, highest if seen & ((1 << QUESTION) - 1) else _NO_NUMBER, holds(seen, MAX0))
    pool, size = np.empty(DECK_SIZE, np.int64), 0
    for card in range(DECK_SIZE):
        if not holds(seen, card) and card != QUESTION:  # a ? that nobody sees only stands for another of these
            pool[size] = card
            size += 1
    others, since_extra = 0.0, np.zeros(MAX_SEATS)
    for place in range(1, rivals + 1):
        others += o.card[place]
        since_extra[place] = style.extra * _bid_since_extra(o, place)

    odds = np.zeros((RAISES + 1, DECK_SIZE))
    for own in range(DECK_SIZE):
        if holds(seen, own):
            continue
        hand, left = _with(known, own), unknown - int(own != QUESTION)
        weight, mean, choices = 1.0, 0.0, max(size - int(own != QUESTION), 1)
        for place in range(1, rivals + 1):
            if o.bids[place] and (o.peeked[0] or not o.peeked[place]):
                early = expected[own, place] - others + o.card[place]
                weight *= _likelihood(o, place, early, early + since_extra[place], margins, style)
        if left <= 0:
            odds[_slot(_total(hand)), own] += weight
            continue
        for index in range(size):
            mean += _total(_with(hand, pool[index])) * (pool[index] != own) / choices
        for index in range(size):  # the centre card, unless it has seen that
            if pool[index] == own:
                continue
            pair, share = _with(hand, pool[index]), weight / choices
            for place in range(1, rivals + 1):
                if o.peeked[place] and o.bids[place] and not o.peeked[0]:
                    early = expected[own, place] - others + o.card[place]
                    late = early + since_extra[place] + _total(pair) - mean
                    share *= _likelihood(o, place, early, late, margins, style)
            if left == 1:
                odds[_slot(_total(pair)), own] += share
                continue
            for third in range(size):
                if third != index and pool[third] != own:
                    rest = _with(pair, pool[third])
                    if left > 2:  # a fourth card is rare, and is sampled
                        rest = _with(rest, pool[(own + 3 * index + 5 * third) % size])
                    odds[_slot(_total(rest)), own] += share / max(choices - 1, 1)

    for slot in range(RAISES - 1, -1, -1):
        for own in range(DECK_SIZE):
            odds[slot, own] += odds[slot + 1, own]
    odds *= 1 / (odds[0].sum() + 1e-30)
    return odds


@rule
def _slot(total: int) -> int:
    return min(max(total - LOWEST_BID, 0), RAISES - 1)


@rule
def reaches(odds: Any, own: int, amount: int) -> float:
    """The chance that it holds `own` and that the total is at least `amount`."""
    return float(odds[min(max(amount - LOWEST_BID, 0), RAISES), own])


@rule
def bid_holds(odds: Any, amount: int) -> float:
    chance = 0.0
    for own in range(DECK_SIZE):
        chance += reaches(odds, own, amount)
    return chance
