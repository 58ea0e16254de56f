"""Adding up Coyote's cards: the true total, and what a seat can expect it to be. A set of cards is a bit a card."""

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.state import State
from bluff_envs.games.coyote.state import MAX0, NO_CARD, QUESTION, VALUE

_TYPICAL_HIGHEST = 8  # stands in for the highest card in play where the seen ones are low


@rule
def holds(cards: int, card: int) -> bool:
    return (cards >> card) & 1 == 1


@rule
def with_card(cards: int, card: int) -> int:
    return cards if card == NO_CARD else cards | 1 << int(card)


@rule
def add_up(cards: int) -> tuple[int, int]:
    """The sum of the number cards in a set, and the highest of them, or 0 if there is none."""
    total, highest = 0, 0
    for card in range(QUESTION):
        present = (cards >> card) & 1
        total += present * VALUE[card]
        highest = VALUE[card] if present else highest
    return total, highest


@rule
def total_of(cards: int) -> int:
    """The total of a set in which `?` has already been replaced. `max0` cancels the highest number card."""
    total, highest = add_up(cards)
    return total - highest if holds(cards, MAX0) else total


@rule
def cards_in_play(s: State) -> int:
    """The cards that count, with the top card of the deck if one of them is `?`."""
    cards = with_card(with_card(0, s.centre), s.extra)
    for seat in range(s.num_players):
        cards = with_card(cards, s.cards[seat])
    return with_card(cards, s.deck[s.top]) if holds(cards, QUESTION) else cards


@rule
def cards_seen(s: State, seat: int) -> tuple[int, int]:
    """The cards that a seat sees before the showdown, and how many more will count."""
    cards, unknown = 0, int(s.cards[seat] != NO_CARD)
    for other in range(s.num_players):
        if other != seat:
            cards = with_card(cards, s.cards[other])
    if s.peeked[seat]:
        cards = with_card(cards, s.centre)
    else:
        unknown += 1
    if seat == s.coyote_holder:
        cards = with_card(cards, s.extra)
    elif s.extra != NO_CARD:
        unknown += 1
    return cards, unknown + int(holds(cards, QUESTION))


@rule
def estimate(seen: int, unknown: int) -> tuple[float, float]:
    """The mean and standard deviation of the total, from the cards seen and how many more will count.

    Without `max0` the mean is exact. With it, each unknown card is weighed as if it were the only one.
    """
    total, highest = add_up(seen)
    cancelling = holds(seen, MAX0)
    ceiling = highest if cancelling else VALUE[QUESTION - 1]
    count, sum_, squares = 0, 0, 0
    for card in range(QUESTION):  # an unseen ? would only be replaced by another of these
        absent = 1 - ((seen >> card) & 1)
        value = min(VALUE[card], ceiling)
        count += absent
        sum_ += absent * value
        squares += absent * value * value
    if cancelling:
        total -= highest
    else:
        cancelled = max(highest, _TYPICAL_HIGHEST)
        count, sum_, squares = count + 1, sum_ - cancelled, squares + cancelled * cancelled
    mean = sum_ / count
    variance = unknown * (squares / count - mean * mean) * (count - unknown) / (count - 1)
    return total + unknown * mean, max(variance, 0.0) ** 0.5
