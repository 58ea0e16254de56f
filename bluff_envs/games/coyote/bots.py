"""Coyote's family of styles: `honest`, `bluffer` and `skeptic` are three settings of one script.

A bot reads `o`, the fields of its observation, in which place 0 is itself.
"""

from typing import Any

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.game import Trait
from bluff_envs.engine.randomness import chance, uniform
from bluff_envs.games.coyote.odds import at_least, odds_of_totals
from bluff_envs.games.coyote.state import (
    CHALLENGE,
    COYOTE,
    DISCARD_CLOSED,
    HIGHEST_BID,
    NO_BID,
    PEEK,
    POINT_BIDDER,
    POINT_CHALLENGER,
)

TRAITS = (
    Trait("bluff", "chance of making a bid that is probably too high", high=0.6, skew=4),
    Trait("challenge", "it challenges a bid whose chance of holding is below this", low=0.25, high=0.75),
    Trait("confidence", "it bids as high as has this chance of holding", low=0.5, high=0.98),
    Trait("creep", "chance of raising by just one where it could go higher"),
    Trait("peek", "it peeks at a bid whose chance of holding is within this of even", high=0.35, skew=1.5),
    Trait("rough", "chance of judging by the total's mean and spread, and not by its exact odds"),
    Trait("whim", "how many points chance may shift its idea of the total", high=6.0, skew=3),
)

HONEST = {"bluff": 0.0, "challenge": 0.5, "confidence": 0.75, "creep": 0.0, "peek": 0.2, "rough": 0.0, "whim": 0.0}
BLUFFER = HONEST | {"bluff": 0.4}
SKEPTIC = HONEST | {"challenge": 0.68, "confidence": 0.8}

_BLUFF_CONFIDENCE = 0.35


@rule
def play_style(o: Any, mask: Any, style: Any, dice: Any) -> int:
    if mask[DISCARD_CLOSED]:
        return DISCARD_CLOSED
    odds = odds_of_totals(o, int(o.unknown))
    if chance(dice, style.rough):
        _roughen(odds, o)
    shift = round(style.whim * (2 * uniform(dice) - 1))
    standing = int(o.bid)
    holds = at_least(odds, standing + shift)
    if mask[POINT_BIDDER]:
        return POINT_BIDDER if holds >= 0.5 else POINT_CHALLENGER

    raise_holds = at_least(odds, standing + 1 + shift)
    if mask[COYOTE] and raise_holds < 0.6:
        with_extra = at_least(odds_of_totals(o, int(o.unknown) + 1), standing + 1 + shift)
        if with_extra > max(raise_holds, 1 - holds):
            return COYOTE
    if mask[CHALLENGE] and (holds < style.challenge or standing == HIGHEST_BID):
        return CHALLENGE
    if mask[PEEK] and not o.peeked[0] and abs(raise_holds - 0.5) < style.peek:
        return PEEK

    bluffing = chance(dice, style.bluff)
    if standing != NO_BID and not bluffing and chance(dice, style.creep):
        return 0
    confidence = _BLUFF_CONFIDENCE if bluffing else style.confidence
    amount = standing + 1
    while amount < HIGHEST_BID and at_least(odds, amount + 1 + shift) >= confidence:
        amount += 1
    return amount - standing - 1


@rule
def _roughen(odds: Any, o: Any) -> None:
    """Replace the odds by a straight line through the expected total."""
    for index in range(len(odds) - 1):
        odds[index] = min(max(0.5 + (o.expected - (index + NO_BID + 1)) / (3.5 * max(o.spread, 1.0)), 0.0), 1.0)
