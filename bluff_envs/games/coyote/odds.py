"""The odds of Coyote's total, from an observation's cards alone."""

from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.games.coyote.state import DECK_SIZE, LOWEST_BID, MAX0, QUESTION, RAISES, VALUE

_MOST_UNKNOWN = 4  # its own card, the centre card, the extra card, and the replacement of a ?
_NO_NUMBER = -99


@rule
def odds_of_totals(o: Any, unknown: int) -> Any:
    """`odds[n - LOWEST_BID]` is the chance that the total is at least n, if `unknown` more cards count.

    The last entry, for a total above the highest bid, is 0.
    """
    # An unseen ? is replaced by another unseen card, which is the same as leaving it out.
    pool = np.empty(DECK_SIZE, np.int64)
    size, total, highest = 0, 0, _NO_NUMBER
    for card in range(DECK_SIZE):
        if o.seen[card] and card < QUESTION:
            total, highest = total + VALUE[card], VALUE[card]
        elif not o.seen[card] and card != QUESTION:
            pool[size] = card
            size += 1

    odds = np.zeros(RAISES + 1)
    drawn = max(min(unknown, size, _MOST_UNKNOWN), 0)
    picks = np.arange(drawn)
    while True:  # over every set of `drawn` cards of the pool
        outcome, top, cancels = total, highest, o.seen[MAX0] > 0
        for index in range(drawn):
            card = pool[picks[index]]
            outcome += VALUE[card]
            cancels = cancels or card == MAX0
            top = top if card == MAX0 else max(top, VALUE[card])
        outcome -= top if cancels and top != _NO_NUMBER else 0
        odds[min(max(outcome - LOWEST_BID, 0), RAISES - 1)] += 1
        if not _next_set(picks, size):
            break
    for index in range(RAISES - 1, -1, -1):
        odds[index] += odds[index + 1]
    count = odds[0]
    for index in range(RAISES):
        odds[index] /= count
    return odds


@rule
def _next_set(picks: Any, size: int) -> bool:
    """Move rising indices below `size` on to the next combination. False after the last."""
    index = len(picks) - 1
    while index >= 0 and picks[index] == size - len(picks) + index:
        index -= 1
    if index < 0:
        return False
    picks[index] += 1
    for later in range(index + 1, len(picks)):
        picks[later] = picks[later - 1] + 1
    return True


@rule
def at_least(odds: Any, amount: int) -> float:
    """The chance that the total is at least `amount`."""
    return float(odds[min(max(amount - LOWEST_BID, 0), RAISES)])
