"""Adding up Coyote's cards: the true total, and what a seat can expect it to be. A set of cards is a bit a card."""

import math

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.state import MAX_SEATS, State
from bluff_envs.games.coyote.state import MAX0, NO_CARD, QUESTION, VALUE

NUMBER_CARDS = (1 << QUESTION) - 1
MOST_UNKNOWN = 4  # a seat's own card, the centre card, the extra card, and the replacement of a ?


def _tabulate(values: np.ndarray) -> np.ndarray:
    """For each set of eight cards with these values: their count, sum, sum of squares and highest value."""
    held = (np.arange(256)[:, None] >> np.arange(len(values))) & 1
    highest = np.where(held, values, VALUE[0]).max(axis=1)
    return np.stack([held.sum(axis=1), held @ values, held @ values**2, highest], axis=1).astype(np.int16)


_COUNT, _SUM, _SQUARES, _HIGHEST = range(4)
_LOW_CARDS, _HIGH_CARDS = _tabulate(VALUE[:8]), _tabulate(VALUE[8:QUESTION])
_MEAN_HIGHEST = np.zeros((MOST_UNKNOWN + 1, QUESTION + 1, VALUE[QUESTION - 1] - VALUE[0] + 1))
"""By number cards drawn, number cards left, and the highest seen (from the lowest): the mean of the highest number."""
for _drawn, _left in np.ndindex(_MEAN_HIGHEST.shape[:2]):
    _seen = np.arange(VALUE[0], VALUE[QUESTION - 1] + 1)
    _MEAN_HIGHEST[_drawn, _left] = _seen
    for _rank in range(_left - _drawn + 1 if _drawn else 0):  # every card above the highest seen one is left
        _chance = math.comb(_left - _rank - 1, _drawn - 1) / math.comb(_left, _drawn)
        _MEAN_HIGHEST[_drawn, _left] += _chance * np.maximum(VALUE[QUESTION - 1 - _rank] - _seen, 0)


@rule
def holds(cards: int, card: int) -> bool:
    return (cards >> card) & 1 == 1


@rule
def with_card(cards: int, card: int) -> int:
    return cards | (2 << int(card) - NO_CARD) >> 2  # nothing for NO_CARD, and without a branch


@rule
def _over(cards: int, column: int) -> int:
    return int(_LOW_CARDS[cards & 255, column]) + int(_HIGH_CARDS[(cards >> 8) & 255, column])


@rule
def _highest(cards: int) -> int:
    """The highest number in a set, or the lowest number of all if it has none."""
    return int(max(_LOW_CARDS[cards & 255, _HIGHEST], _HIGH_CARDS[(cards >> 8) & 255, _HIGHEST]))


@rule
def add_up(cards: int) -> tuple[int, int]:
    """The sum of the number cards in a set, and the highest of them, or 0 if there is none."""
    return _over(cards, _SUM), _highest(cards) if cards & NUMBER_CARDS else 0


@rule
def total_of(cards: int) -> int:
    """The total of a set in which `?` has already been replaced. `max0` cancels the highest number card."""
    total, highest = add_up(cards)
    return total - highest * (cards >> MAX0 & 1)


@rule
def cards_in_play(s: State) -> int:
    """The cards that count, with the top card of the deck if one of them is `?`."""
    cards = with_card(with_card(0, s.centre), s.extra)
    for seat in range(MAX_SEATS):
        cards = with_card(cards, s.cards[seat])
    return with_card(cards, s.deck[s.top]) if holds(cards, QUESTION) else cards


@rule
def cards_seen(s: State, seat: int) -> tuple[int, int]:
    """The cards that a seat sees before the showdown, and how many more will count."""
    cards = 0
    for other in range(MAX_SEATS):
        cards = with_card(cards, s.cards[other])
    cards ^= with_card(0, s.cards[seat])
    cards |= with_card(0, s.centre) * s.peeked[seat]
    unknown = int(s.cards[seat] != NO_CARD) + 1 - s.peeked[seat]
    if s.extra != NO_CARD:
        if seat == s.coyote_holder:
            cards = with_card(cards, s.extra)
        else:
            unknown += 1
    return int(cards), int(unknown) + int(holds(cards, QUESTION))


@rule
def estimate(seen: int, unknown: int) -> tuple[float, float]:
    """The exact mean of the total and roughly its deviation, from the cards seen and how many more will count."""
    if unknown == 0:
        return float(total_of(seen)), 0.0
    pool = NUMBER_CARDS & ~seen  # an unseen ? would only be replaced by another unseen card
    count, sum_, squares = _over(pool, _COUNT), float(_over(pool, _SUM)), float(_over(pool, _SQUARES))
    # A max0 that is seen cancels the highest card. One that is not counts as a card worth minus the highest other one.
    unseen_max0 = 1 - (seen >> MAX0 & 1)
    highest = _expected_highest(seen, unknown - unseen_max0)
    cancelled = highest * unseen_max0
    count, sum_, squares = count + unseen_max0, sum_ - cancelled, squares + cancelled * cancelled
    mean = _over(seen, _SUM) + unknown * sum_ / count - (highest - cancelled)
    # The variance is about halved where max0 may cancel an unseen card, since the highest varies most.
    halves = 1 + (unseen_max0 | int(_highest(seen) > _highest(pool)))
    variance = halves * unknown * (count - unknown) * (squares * count - sum_ * sum_)
    return mean, math.sqrt(max(variance / (2 * count * count * max(count - 1, 1)), 0.0))


@rule
def _expected_highest(seen: int, drawn: int) -> float:
    """The mean of the highest number, if `drawn` unseen number cards join the seen ones."""
    return float(_MEAN_HIGHEST[drawn, _over(NUMBER_CARDS & ~seen, _COUNT), _highest(seen) - VALUE[0]])
