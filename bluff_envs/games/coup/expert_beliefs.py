"""What Coup's expert infers: the hands that an opponent may hold, and how likely a claim is to be challenged."""

from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.games.coup.state import CHARACTERS, DUKE

HANDS = np.array([1 << first | 1 << second for first in range(CHARACTERS) for second in range(first + 1)])
"""The sets of characters that a hand can hold, a bit a character. A pair looks like a single card."""

_SLIP = 0.004  # how often even a truthful player is allowed to have lied
_RESTLESS, _OUT_OF_PATIENCE = 44, 64  # turns


@rule
def has(cards: int, card: int) -> bool:
    return (cards >> card) & 1 == 1


@rule
def set_of(counts: Any) -> int:
    cards = 0
    for card in range(CHARACTERS):
        cards |= int(counts[card] > 0) << card
    return cards


@rule
def marked(flags: Any) -> int:
    """The index that a one-hot field marks, or 0."""
    for index in range(len(flags)):
        if flags[index]:
            return index
    return 0


@rule
def hand_odds(o: Any, place: int, style: Any) -> Any:
    """The chance of each of HANDS at a place, by Bayes' rule over a truthful player and a liar."""
    odds, copies, if_held = np.zeros(len(HANDS)), np.empty(CHARACTERS), np.empty(CHARACTERS)
    lies_seen = o.table_caught + style.own_record * o.caught[place]
    for other in range(1, MAX_SEATS):
        if other != place and o.claimed_kinds[other] > o.influence[other]:
            lies_seen += 1
    liar = style.liars * (1 + style.lie_evidence * lies_seen) / (1 + style.proof_evidence * o.table_proved)
    lie = min(style.lie_rate * (1 + o.caught[place]), 1.0)
    for card in range(CHARACTERS):
        elsewhere = 0.0
        for other in range(1, MAX_SEATS):
            if other != place and o.claims[other, card]:
                elsewhere += min(style.rival_claim, 1.0)
        copies[card] = max(o.unseen[card] - elsewhere, 0.15 * o.unseen[card])
        if_held[card] = style.passed_up if o.passed_up[place, card] else 1.0
    if o.skipped_tax[place]:
        if_held[DUKE] *= style.skipped_tax

    index, total = 0, 1e-30
    for first in range(CHARACTERS):
        for second in range(first + 1):
            weight = copies[first] * if_held[first]
            if o.influence[place] < 2:
                weight *= first == second
            elif first == second:
                weight *= max(copies[first] - 1, 0.0) / 2
            else:
                weight *= copies[second] * if_held[second]
            if_truthful, if_liar = 1.0, liar
            for card in range(CHARACTERS):
                if o.claims[place, card] and card != first and card != second:
                    if_truthful *= _SLIP
                    if_liar *= lie / (1 + style.repeats * (o.claims[place, card] - 1))
            odds[index] = weight * (if_truthful + if_liar)
            total += odds[index]
            index += 1
    for index in range(len(HANDS)):
        odds[index] /= total
    return odds


@rule
def holds_any(odds: Any, cards: int) -> float:
    """The chance of holding at least one of a set of characters."""
    total = 0.0
    for index in range(len(HANDS)):
        if HANDS[index] & cards:
            total += odds[index]
    return total


@rule
def challenge_rate(o: Any, place: int, style: Any) -> float:
    """How often a seat challenges: its own record, drawn towards the table's, drawn towards a prior."""
    chances = o.table_challenges + o.table_declined
    table = (o.table_challenges + style.challenges * style.table_prior) / (chances + style.table_prior)
    return float(
        (o.challenges[place] + table * style.seat_prior) / (o.challenges[place] + o.declined[place] + style.seat_prior)
    )


@rule
def suspicion(o: Any, card: int, style: Any) -> float:
    """How much more than usual its own claim of a character invites a challenge."""
    kinds = o.claimed_kinds[0] + (o.claims[0, card] == 0)
    doubt = 1 + style.doubt_lost * o.lost[card] + style.doubt_caught * o.caught[0]
    doubt += style.doubt_story * (max(kinds - o.influence[0], 0.0) + (o.passed_up[0, card] > 0))
    return float(doubt * (style.doubt_repeat if o.claims[0, card] else 1.0))


@rule
def patience(o: Any) -> float:
    """From 1 down to 0 as a game drags on. Without it, experts could wait for each other until the turn limit."""
    return float(min(max((_OUT_OF_PATIENCE - o.turns) / (_OUT_OF_PATIENCE - _RESTLESS), 0.0), 1.0))
