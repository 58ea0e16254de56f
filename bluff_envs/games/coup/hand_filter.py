"""A particle filter over Coup's hidden cards alone, which looks ahead so that few particles are wasted.

A *step* is something that happened to one hand: a card came in, went back to the deck or was lost, or its holder made a
move that is likelier with some hands than with others. First each seat's steps are run backwards, as if the deck had
no end. That says how well each hand fits all that is still to come. Then the particles run forwards with the real
deck, choose the unseen cards by that fit, and are weighed so that the result is exact for many particles. The field's
name for this is twisted sequential Monte Carlo.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import array, compile_kernel, rule
from bluff_envs.engine.randomness import DICE, uniform
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.games.coup.state import CHARACTERS, EXCHANGED, HAND_SIZE

# A set of cards has a number, and the smaller sets come first. Returned cards are numbered like hands.
_SETS = [
    cards
    for size in range(HAND_SIZE + EXCHANGED + 1)
    for cards in itertools.combinations_with_replacement(range(CHARACTERS), size)
]
NUMBER_OF = {cards: number for number, cards in enumerate(_SETS)}
COUNTS = np.array([[cards.count(card) for card in range(CHARACTERS)] for cards in _SETS], np.int32)
FIRST = np.searchsorted(COUNTS.sum(axis=1), np.arange(HAND_SIZE + EXCHANGED + 2))
"""By size: the number of the first set."""
HANDS, RETURNS = len(_SETS), int(FIRST[EXCHANGED + 1])
_WITH = np.array([[NUMBER_OF.get(tuple(sorted((*x, card))), -1) for card in range(CHARACTERS)] for x in _SETS])
_WITHOUT = np.full_like(_WITH, -1)
for _number, _card in zip(*np.nonzero(_WITH >= 0), strict=True):
    _WITHOUT[_WITH[_number, _card], _card] = _number

# The columns of a step. CARD is UNSEEN or a card. TABLE is the move's place in `likelihoods`, or for an unseen return
# the first of five, or NO_TABLE. HELD and KNOWN count the seat's cards and those that it knows in the deck, before it.
WHAT, WHO, CARD, TABLE, HELD, KNOWN = range(6)
COMES_IN, SHOWN, RETURNED, LOST, MOVE = range(5)
UNSEEN = NO_TABLE = -1


@rule
def _fit(step: Any, hand: int, known: int, card: int, likelihoods: Any, ahead: Any, remembers: bool) -> float:
    """How well a hand fits this step with this card, and all the seat's steps after it."""
    chance = 1.0
    if step[TABLE] != NO_TABLE:
        chance = likelihoods[step[TABLE] + (card if step[CARD] == UNSEEN and step[WHAT] != MOVE else 0), hand, known]
    after = _hand_after(step, hand, card)
    if after < 0:
        return 0.0
    if remembers and step[WHAT] == RETURNED:
        known = _WITH[known, card]
    return float(chance * ahead[after, known if remembers else 0])


@rule
def _hand_after(step: Any, hand: int, card: int) -> int:
    if step[WHAT] == MOVE:
        return hand
    return int(_WITH[hand, card] if step[WHAT] == COMES_IN else _WITHOUT[hand, card])


@rule
def _cards_of(step: Any) -> tuple[int, int]:
    if step[WHAT] == MOVE:
        return 0, 1
    return (0, CHARACTERS) if step[CARD] == UNSEEN else (int(step[CARD]), int(step[CARD]) + 1)


@rule
def _look_ahead(steps: Any, likelihoods: Any, ends: Any, fits: Any, following: Any) -> None:
    """Fill `fits`, a table for each step and after those one for each seat's end, and each step's `following` one."""
    nearest = np.arange(len(steps), len(steps) + MAX_SEATS)
    for seat in range(MAX_SEATS):
        for hand in range(HANDS):
            fits[len(steps) + seat, hand, 0] = ends[seat] == UNSEEN or ends[seat] == hand
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        later = following[index] = nearest[step[WHO]]
        nearest[step[WHO]] = index
        remembers = later < len(steps) and steps[later, KNOWN] > 0
        first, stop = _cards_of(step)
        most = 1e-300
        for hand in range(FIRST[step[HELD]], FIRST[step[HELD] + 1]):
            for known in range(FIRST[step[KNOWN]], FIRST[step[KNOWN] + 1]):
                for card in range(first, stop):
                    fits[index, hand, known] += _fit(step, hand, known, card, likelihoods, fits[later], remembers)
                most = max(most, fits[index, hand, known])
        for hand in range(FIRST[step[HELD]], FIRST[step[HELD] + 1]):
            for known in range(FIRST[step[KNOWN]], FIRST[step[KNOWN] + 1]):
                fits[index, hand, known] /= most


@rule
def _keep_the_likely(weights: Any, particles: Any, stories: Any, told: int, dice: Any) -> None:
    """Systematic resampling in place, once the weights have grown uneven."""
    total = squares = 0.0
    for weight in weights:
        total, squares = total + weight, squares + weight * weight
    if 2 * total * total > squares * len(weights):
        for index in range(len(weights)):
            weights[index] /= total
        return
    copies, reached, offset = np.zeros(len(weights), np.int64), 0.0, uniform(dice)
    for index in range(len(weights)):
        before = int(reached * len(weights) / total + offset)
        reached += weights[index]
        copies[index] = min(int(reached * len(weights) / total + offset), len(weights)) - before
    free = 0
    for index in range(len(weights)):
        weights[index] = copies[index] > 0
    for index in range(len(weights)):
        for _ in range(copies[index] - 1):
            while weights[free]:
                free += 1
            weights[free] = 1
            for column in range(particles.shape[1]):
                particles[free, column] = particles[index, column]
            for column in range(told):
                stories[free, column] = stories[index, column]


_DECK, _RETURNED = MAX_SEATS, MAX_SEATS + CHARACTERS  # a particle is each seat's hand, the deck, and the returned cards


def _filter(steps: Any, deck: Any, likelihoods: Any, ends: Any, stream: Any, stories: Any, weights: Any) -> bool:
    dice = stream.view(DICE)[0]
    fits = np.zeros((len(steps) + MAX_SEATS, HANDS, likelihoods.shape[2]))
    following = np.zeros(len(steps), np.int64)
    _look_ahead(steps, likelihoods, ends, fits, following)
    particles = np.zeros((len(weights), _RETURNED + 1), np.int64)
    for index in range(len(weights)):
        weights[index] = 1
        for card in range(CHARACTERS):
            particles[index, _DECK + card] = deck[card]
    sums = np.zeros(CHARACTERS)
    for told in range(len(steps)):
        step, later = steps[told], following[told]
        if step[WHAT] == MOVE:
            continue  # the fit has counted it already
        remembers = later < len(steps) and steps[later, KNOWN] > 0
        first, stop = _cards_of(step)
        ahead, alive = fits[later], False
        for index in range(len(weights)):
            if not weights[index]:
                continue
            hand, known = particles[index, step[WHO]], particles[index, _RETURNED] if step[KNOWN] else 0
            total = 0.0
            for card in range(first, stop):
                in_deck = particles[index, _DECK + card] if step[WHAT] == COMES_IN else 1
                total += in_deck * _fit(step, hand, known, card, likelihoods, ahead, remembers)
                sums[card] = total
            weights[index] = weights[index] * total / fits[told, hand, known] if total else 0.0
            if not weights[index]:
                continue
            alive, card, place = True, first, uniform(dice) * total
            while card < stop - 1 and sums[card] <= place:
                card += 1
            stories[index, told] = card
            particles[index, step[WHO]] = _hand_after(step, hand, card)
            if step[WHAT] != LOST:
                particles[index, _DECK + card] += -1 if step[WHAT] == COMES_IN else 1
            if step[WHAT] == RETURNED:
                particles[index, _RETURNED] = _WITH[known, card]
        if not alive:
            return False
        _keep_the_likely(weights, particles, stories, told + 1, dice)
    return True


@functools.cache
def kernel() -> Callable[..., bool]:
    """Fills `stories` with each particle's card at each step, and `weights`. Returns whether any particle is left.

    `deck` is the cards before the deal. `ends` has the number of the hand that each seat must end with, or UNSEEN.
    `likelihoods` is by table, hand and returned cards.
    """
    ints, floats = array(np.int64), array(np.float64)
    arguments = (array(np.int64, 2), ints, array(np.float64, 3), ints, array(np.uint64), array(np.int8, 2), floats)
    return compile_kernel(_filter, "coup_hand_filter", arguments)
