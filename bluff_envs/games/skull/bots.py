"""The bots of Skull: one script, which bids as far as it thinks that it can turn up flowers."""

from typing import Any

import numpy as np

from bluff_envs.engine import MAX_SEATS, Trait, chance, rule
from bluff_envs.games.skull.rules import (
    ASK_ADD,
    ASK_BID,
    ASK_DISCARD,
    ASK_FLIP,
    BID,
    DISCARD,
    FLIP,
    FLOWER,
    PASS,
    PLACE,
    SKULL,
)

TRAITS = (
    Trait("skull", "probability of laying its skull", low=0.05, high=0.7),
    Trait("bluff", "probability of a low bid although its own skull is in the way", high=0.7, skew=2),
    Trait("wait", "probability of laying another disc when it could bid safely", high=0.6),
    Trait("caution", "how likely a bid must be to succeed", low=0.2, high=0.9),
    Trait("trust", "how far it takes a bid to mean flowers, and a pass a skull", skew=2),
    Trait("guard", "how much more it lays its skull, and outbids, when a rival needs only one point", skew=2),
    Trait("leap", "probability of making its highest good bid at once", skew=2),
)
HONEST = {"skull": 0.3, "bluff": 0.0, "wait": 0.2, "caution": 0.5, "trust": 0.0, "guard": 0.0, "leap": 0.0}
STYLES = {
    "honest": HONEST,
    "bluffer": HONEST | {"skull": 0.5, "bluff": 0.5},
    "skeptic": HONEST | {"caution": 0.8},
    "expert": {"skull": 0.05, "bluff": 0.2, "wait": 0.6, "caution": 0.45, "trust": 0.75, "guard": 0.75, "leap": 0.7},
}


@rule
def _safest(o: Any, flipped: Any, style: Any) -> tuple[int, float]:
    """The rival whose next disc is likeliest to be a flower, and that probability."""
    best, best_odds = 0, -1.0
    for place in range(1, MAX_SEATS):
        if flipped[place] < o.laid[place]:
            laid = float(o.skull_odds[place] * (o.laid[place] + 0.4) / (o.discs[place] + 0.4))  # its skull, that is
            sign = (
                1 - style.trust / (1 + o.own_skulls[place]) if o.has_bid[place] else 1 + style.trust * o.passed[place]
            )
            each = laid * sign / (laid * sign + 1 - laid + 1e-6) / o.laid[place]
            odds = 1 - each / (1 - each * flipped[place])
            if odds > best_odds:
                best, best_odds = place, odds
    return best, best_odds


@rule
def _highest_good_bid(o: Any, needed: float, style: Any) -> int:
    for depth in range(len(o.skull_depth)):
        if o.skull_depth[depth]:
            return depth
    flipped, amount, odds = np.zeros(MAX_SEATS), int(o.laid[0]), 1.0
    while amount < o.on_table:
        place, safe = _safest(o, flipped, style)
        odds *= safe
        if odds < needed:
            break
        flipped[place] += 1
        amount += 1
    return amount


@rule
def play_style(o: Any, mask: Any, style: Any, dice: Any) -> int:
    if o.phase[ASK_FLIP]:
        return FLIP + _safest(o, o.flipped, style)[0]
    if o.phase[ASK_DISCARD]:
        return DISCARD + (FLOWER if o.discs[0] > 2 else SKULL)  # a skull alone can never score
    lays = mask[PLACE + FLOWER] or mask[PLACE + SKULL]
    if o.phase[ASK_ADD] or o.phase[ASK_BID]:
        least, threat = int(o.bid) + 1, (o.bidder * o.points).any()
        good = _highest_good_bid(o, style.caution * (1 - style.guard * threat), style)
        if good >= least and not (lays and chance(dice, style.wait)):
            return BID + (good if chance(dice, style.leap) else least)
        if good < least and o.skull_at.any() and 2 * least <= o.on_table and chance(dice, style.bluff):
            return BID + least
        if not lays:
            return PASS if mask[PASS] else BID + least
    guards = o.points[1:].any() and not o.points[0]
    skull = mask[PLACE + SKULL] and (
        not mask[PLACE + FLOWER] or chance(dice, min(style.skull + style.guard * guards / 2, 1.0))
    )
    return PLACE + (SKULL if skull else FLOWER)
