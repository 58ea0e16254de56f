"""The odds of Coyote's total, from an observation's cards alone."""

from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.games.coyote.state import DECK_SIZE, LOWEST_BID, QUESTION, RAISES
from bluff_envs.games.coyote.totals import MOST_UNKNOWN, total_of


@rule
def seen_in(o: Any) -> int:
    """The set of cards that an observation shows."""
    seen = 0
    for card in range(DECK_SIZE):
        seen |= int(o.seen[card] > 0) << card
    return seen


@rule
def odds_of_totals(o: Any, unknown: int) -> Any:
    """`odds[n - LOWEST_BID]` is the chance that the total is at least n, if `unknown` more cards count.

    The last entry, for a total above the highest bid, is 0.
    """
    seen = seen_in(o)
    # An unseen ? is replaced by another unseen card, which is the same as leaving it out.
    pool = ((1 << DECK_SIZE) - 1) & ~seen & ~(1 << QUESTION)
    drawn = max(min(unknown, MOST_UNKNOWN), 0)

    odds = np.zeros(RAISES + 1)
    picks = _lowest_cards(pool, drawn)
    while True:  # over every set of `drawn` cards of the pool
        odds[min(max(total_of(seen | picks) - LOWEST_BID, 0), RAISES - 1)] += 1
        picks = _next_set(picks, pool)
        if not picks:
            break
    count = 0.0
    for index in range(RAISES - 1, -1, -1):
        count += odds[index]
        odds[index] = count
    for index in range(RAISES):
        odds[index] /= count
    return odds


@rule
def _lowest_cards(cards: int, count: int) -> int:
    rest = cards
    for _ in range(count):
        rest &= rest - 1
    return cards ^ rest


@rule
def _next_set(picks: int, pool: int) -> int:
    """The next higher subset of `pool` with as many cards, or 0 after the last."""
    carried = ((picks | ~pool) + (picks & -picks)) & pool  # the lowest run of picks gives way to the card above it
    if not carried & ~picks:
        return 0
    dropped, refill = picks & ~carried, pool
    while dropped & (dropped - 1):  # and the rest of that run starts again from the lowest cards
        dropped &= dropped - 1
        refill &= refill - 1
    return carried | (pool ^ refill)


@rule
def at_least(odds: Any, amount: int) -> float:
    """The chance that the total is at least `amount`."""
    return float(odds[min(max(amount - LOWEST_BID, 0), RAISES)])
