"""Coyote's `expert`. It reads `o`, the fields of its observation, in which place 0 is itself.

expert_beliefs.py infers the total. Here each bid is followed once round the table, to see who would lose by it.
Losing the round is worth -1, and an opponent's loss is worth a share of 1.
"""

from typing import Any

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.randomness import uniform
from bluff_envs.games.coyote.expert_beliefs import (
    bid_holds,
    expectations,
    habits,
    posterior,
    reaches,
    step,
)
from bluff_envs.games.coyote.state import (
    CHALLENGE,
    COYOTE,
    DECK_SIZE,
    DISCARD_CLOSED,
    HIGHEST_BID,
    LOWEST_BID,
    PEEK,
    POINT_BIDDER,
    POINT_CHALLENGER,
)
from bluff_envs.games.places import count_rivals

# Found by a search against the family of styles and against copies of itself. Margins and widths are in points.
WEIGHTS = {
    # Habits, and how fast it learns them
    "leap_margin": 7.4,  # how far below what it expects a seat leaps to
    "peeked_margin": 0.58,  # a factor on that once it has peeked
    "table_prior": 2.2,  # the weight of that prior against the table's record, in rounds
    "seat_prior": 2.6,  # and against the seat's own
    "limit": -0.6,  # the margin from which a seat challenges
    "overshoot": 3.5,  # how far past that the bids that it challenges lie
    "limit_prior": 6.8,  # the weight of that prior against the table's record, in rounds
    "limit_seat_prior": 5.1,  # and against the seat's own, in challenges
    "limit_pass": 0.36,  # how far the boldest bid that it let pass lifts the limit
    # Reading bids
    "leap_width": 5.7,  # how closely a leap follows the habit
    "wild_width": 0.34,  # more for each point by which the seat's leaps have strayed
    "bluffs": 0.21,  # the odds that a leap is a bluff
    "bluff_size": 4.6,  # how much higher that is
    "stray": 0.009,  # the odds that a leap means nothing
    "pass_width": 2.2,  # how sharply a seat keeps to its limit
    "stray_pass": 0.022,  # the odds that letting a bid pass means nothing
    "creep_width": 3.4,  # how sharply a raise of one shows that it had no room to leap
    "creep": 0.14,  # the odds that it shows nothing
    "extra": 4.2,  # what seats expect the Coyote's extra card to add
    # Choosing
    "challenge_width": 3.0,  # how sharply it expects seats to challenge at their limits
    "peeked_insight": 1.9,  # how far a look at the centre moves a seat towards the truth
    "win": 0.26,  # an opponent's loss, shared among the opponents
    "win_weak": 0.068,  # more for each life that the opponent has lost
    "cornered": 0.16,  # the cost of facing an even bid when its turn comes again
    "again": 0.15,  # the worth of facing a clear one
    "caution": 0.032,  # what a challenge must gain over a raise
    "noise": 0.01,  # the most that chance adds to a bid
    "peek": 0.23,  # what a peek adds to an even raise
    "peek_cost": 0.053,  # the worth of keeping the peek, shared among the open cards
    "coyote": 0.06,  # what seeing the extra card adds
}

_SURE = 0.97  # of the bids that are this safe, only the highest is tried
_HOPELESS = 0.2
_UNLIKELY = 0.01
_MOST_BIDS = 10


@rule
def play_expert(o: Any, mask: Any, style: Any, dice: Any) -> int:
    if mask[DISCARD_CLOSED]:
        return DISCARD_CLOSED
    standing, unknown = int(o.bid), int(o.unknown)
    expected, margins = expectations(o), habits(o, style)
    odds = posterior(o, unknown, expected, margins, style)
    holds = bid_holds(odds, standing)
    if mask[POINT_BIDDER]:
        return POINT_BIDDER if holds >= 0.5 else POINT_CHALLENGER
    if standing >= HIGHEST_BID:
        return CHALLENGE

    amount, best = _best_bid(o, odds, expected, style.extra * o.extra_played, margins, style, dice)
    move = amount - standing - 1
    if mask[PEEK] and not o.peeked[0]:
        safe = bid_holds(odds, amount)
        gain = style.peek * 4 * safe * (1 - safe) - style.peek_cost / max(o.open[0], 1.0)
        if gain > 0:
            move, best = PEEK, best + gain
    if mask[COYOTE] and holds < _SURE:
        with_extra = posterior(o, unknown + 1, expected, margins, style)
        worth = _best_bid(o, with_extra, expected, style.extra, margins, style, dice)[1] + style.coyote
        if worth > best:
            move, best = COYOTE, worth
    if mask[CHALLENGE] and (1 - holds) * _prize(o, count_rivals(o), style) - holds > best + style.caution:
        return CHALLENGE
    return move


@rule
def _prize(o: Any, place: int, style: Any) -> float:
    """What it is worth that this opponent loses the round."""
    return float((style.win + style.win_weak * (3 - o.lives[place])) / count_rivals(o))


@rule
def _best_bid(o: Any, odds: Any, expected: Any, extra: float, margins: Any, style: Any, dice: Any) -> tuple[int, float]:
    lowest = int(o.bid) + 1
    while lowest < HIGHEST_BID and bid_holds(odds, lowest + 1) >= _SURE:
        lowest += 1
    highest = lowest
    while highest < HIGHEST_BID and bid_holds(odds, highest + 1) >= _HOPELESS:
        highest += 1
    best, best_worth = lowest, -2.0
    for amount in range(lowest, highest + 1, 1 + (highest - lowest) // _MOST_BIDS):
        worth = style.noise * uniform(dice) + _bid_worth(o, amount, odds, expected, extra, margins, style)
        if worth > best_worth:
            best, best_worth = amount, worth
    return best, best_worth


@rule
def _bid_worth(o: Any, first: int, odds: Any, expected: Any, extra: float, margins: Any, style: Any) -> float:
    """For each card that it may hold, let every opponent in turn challenge or raise as its habits say."""
    rivals, prize, worth = count_rivals(o), _prize(o, 1, style), 0.0
    for own in range(DECK_SIZE):
        going_on = reaches(odds, own, LOWEST_BID)
        if going_on < _UNLIKELY:
            continue
        amount, per_card = first, 1 / going_on
        for place in range(1, rivals + 1):
            holds, expects = reaches(odds, own, amount) * per_card, expected[own, place] + extra
            excess = (amount - expects - margins[place, 1]) / style.challenge_width
            if o.peeked[place] and not o.peeked[0]:
                insight = style.peeked_insight / style.challenge_width
                wrongly, rightly = holds * step(excess - insight), (1 - holds) * step(excess + insight)
            else:
                challenges = step(excess)
                wrongly, rightly = holds * challenges, (1 - holds) * challenges
            worth += going_on * (wrongly * prize - rightly if place == 1 else (wrongly + rightly) * style.win / rivals)
            going_on *= 1 - wrongly - rightly
            amount = max(amount + 1, int(expects + margins[place, 0]))
        holds = reaches(odds, own, amount) * per_card
        worth += going_on * (style.again - style.cornered * 4 * holds * (1 - holds))
    return worth
