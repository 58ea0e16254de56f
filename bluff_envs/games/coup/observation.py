"""What one seat knows of a game of Coup.

Per-seat fields have six places: the observer, then the other living seats clockwise. Those who are out drop away, so
the end of a six-player game looks like a small game.
"""

from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State, count_living, place_of, seat_at
from bluff_envs.games.coup.state import (
    ACTIONS,
    ASK_ACTION,
    ASK_CHALLENGE_ACTION,
    ASK_CHALLENGE_BLOCK,
    CHARACTERS,
    COPIES,
    MAX_COINS,
    NO_CARD,
    PHASES,
)
from bluff_envs.games.places import has_place

_CARDS, _SEATS, _BOTH = (CHARACTERS,), (MAX_SEATS,), (MAX_SEATS, CHARACTERS)
_COIN_STEPS = 9
_AT_LEAST = np.tri(MAX_COINS + 1, dtype=np.float32)
"""1 where the first index is at least the second. A comparison would compile to a branch that goes either way."""

OBSERVATION = Layout(
    [
        Field("hand", "own cards, by character", _CARDS, high=COPIES, unit=1),
        Field("lost", "face-up cards of all seats, by character", _CARDS, high=COPIES, unit=2),
        Field("returned", "cards that the observer put in the deck since the last draw", _CARDS, high=2, unit=1),
        Field("unseen", "copies that could be in another hand", _CARDS, high=COPIES, unit=2),
        Field("num_players", "the size of the table", high=MAX_SEATS),
        Field("turns", "actions declared so far", high=64, unit=32),
        Field("turns_left", "actions left before `max_turns`", high=16),
        Field("to_act", "1 if the observer is to act"),
        Field("phase", f"one-hot, what is being asked: {', '.join(PHASES)}", (len(PHASES),)),
        Field("action", f"one-hot, this turn's action: {', '.join(ACTIONS)}", (len(ACTIONS),)),
        Field("actor", "one-hot, whose turn it is", _SEATS),
        Field("target", "one-hot, the action's target", _SEATS),
        Field("claimant", "one-hot, who made this turn's latest claim", _SEATS),
        Field("claim", "one-hot, the character of that claim", _CARDS),
        Field("claim_unseen", "one-hot, `unseen` of that character, 0 to 3", (COPIES + 1,)),
        Field("claim_held", "1 if the observer holds that character"),
        Field("claim_repeats", "the claimant's `claims` of it, this one included", high=4, unit=2),
        Field("claim_passed_up", "the claimant's `passed_up` of it", high=2, unit=1),
        Field("claim_rivals", "other opponents who claim it too", high=5, unit=2),
        Field("claimant_influence", "the claimant's `influence`", high=2),
        Field("claimant_coins", "the claimant's `coins`", high=MAX_COINS, unit=4),
        Field("claimant_kinds", "the claimant's `claimed_kinds`", high=CHARACTERS, unit=2),
        Field("claimant_skipped_tax", "the claimant's `skipped_tax`", high=2, unit=1),
        Field("claimant_caught", "the claimant's `caught`", high=2, unit=1),
        Field("claimant_proved", "the claimant's `proved`", high=4, unit=2),
        Field("asked_later", "seats that may still challenge if the one asked passes", high=4, unit=2),
        Field("alive", "1 for each place that holds a living seat", _SEATS),
        Field("influence", "hidden cards, not counting an exchange's extra two", _SEATS, high=2, unit=1),
        Field("coins", "coins", _SEATS, high=MAX_COINS, unit=4),
        Field("can_assassinate", "1 with the coins for an assassination", _SEATS),
        Field("can_coup", "1 with the coins for a coup", _SEATS),
        Field("coin_steps", "for the observer and the next seat: 1 for each of its first 9 coins", (2, _COIN_STEPS)),
        Field("claims", "claims of each character since that card last left the hand", _BOTH, high=4, unit=2),
        Field("claimed_kinds", "how many different characters those are", _SEATS, high=CHARACTERS, unit=2),
        Field("passed_up", "blocks passed up, and claims left unproved, since the last draw", _BOTH, high=2, unit=1),
        Field("skipped_tax", "incomes and foreign aids since the seat's last draw", _SEATS, high=2, unit=1),
        Field("exchanges", "exchanges this game", _SEATS, high=4, unit=2),
        Field("challenges", "challenges this game", _SEATS, high=4, unit=2),
        Field("declined", "chances to challenge that it let go this game", _SEATS, high=32, unit=8),
        Field("caught", "challenges lost as the claimant this game", _SEATS, high=2, unit=1),
        Field("proved", "challenges won as the claimant this game", _SEATS, high=4, unit=2),
        Field("table_challenges", "`challenges` of all other seats, living or out", high=12, unit=4),
        Field("table_declined", "`declined` of all other seats", high=64, unit=16),
        Field("table_challenge_rate", "the first of those over their sum plus one", unit=0.25),
        Field("table_caught", "`caught` of all other seats", high=8, unit=2),
        Field("table_proved", "`proved` of all other seats", high=8, unit=2),
    ]
)

SECRETS = Layout(
    [
        Field("hands", "every seat's cards, by place and character", _BOTH, high=COPIES, unit=2),
        Field("claim_true", "1 if the claimant holds the character of this turn's latest claim, -1 if not", low=-1),
    ]
)


@rule
def observe(s: State, seat: int, o: Any) -> None:
    for card in range(CHARACTERS):
        held, lost, returned = s.hands[seat, card], s.face_up[card], s.returned[card] * (s.returned_by == seat)
        o.hand[card] = held
        o.lost[card] = lost
        o.returned[card] = returned
        o.unseen[card] = s.copies - held - lost - returned
    o.num_players = s.num_players
    o.turns = s.turns
    o.turns_left = s.max_turns - s.turns
    o.to_act = s.to_act == seat

    for place in range(count_living(s) + 1 - s.alive[seat]):
        _observe_seat(s, seat_at(s, seat, place), place, o)
    for place in range(2):
        coins = min(int(o.coins[place]), MAX_COINS)
        for step in range(_COIN_STEPS):
            o.coin_steps[place, step] = _AT_LEAST[coins, step + 1]
    challenges = _of_others(s.challenges, seat)
    chances = _of_others(s.chances, seat)
    o.table_challenges = challenges
    o.table_declined = chances - challenges
    o.table_challenge_rate = challenges / (chances + 1)
    o.table_caught = _of_others(s.caught, seat)
    o.table_proved = _of_others(s.proved, seat)

    if s.to_act != NOBODY:
        o.phase[s.phase] = 1
        if s.phase != ASK_ACTION:
            o.action[s.action] = 1
        if has_place(s, seat, s.actor):
            o.actor[place_of(s, seat, s.actor)] = 1
        if has_place(s, seat, s.target):
            o.target[place_of(s, seat, s.target)] = 1
        if s.claim != NO_CARD:
            _observe_claim(s, seat, o)


@rule
def _of_others(counts: Any, seat: int) -> int:
    total = -int(counts[seat])
    for other in range(MAX_SEATS):
        total += counts[other]
    return total


@rule
def _observe_seat(s: State, seat: int, place: int, o: Any) -> None:
    coins = s.coins[seat]
    o.alive[place] = s.alive[seat]
    o.influence[place] = s.influence[seat]
    o.coins[place] = coins
    o.can_assassinate[place] = min(max(coins - s.assassination_cost + 1, 0), 1)
    o.can_coup[place] = min(max(coins - s.coup_cost + 1, 0), 1)
    kinds = 0
    for card in range(CHARACTERS):
        o.claims[place, card] = s.claims[seat, card]
        o.passed_up[place, card] = s.passed_up[seat, card]
        kinds += s.claims[seat, card] > 0
    o.claimed_kinds[place] = kinds
    o.skipped_tax[place] = s.skipped_tax[seat]
    o.exchanges[place] = s.exchanges[seat]
    o.challenges[place] = s.challenges[seat]
    o.declined[place] = s.chances[seat] - s.challenges[seat]
    o.caught[place] = s.caught[seat]
    o.proved[place] = s.proved[seat]


@rule
def _observe_claim(s: State, seat: int, o: Any) -> None:
    claimant, card = s.claimant, s.claim
    o.claim[card] = 1
    if has_place(s, seat, claimant):
        place = place_of(s, seat, claimant)
        o.claimant[place] = 1
        o.claimant_kinds = o.claimed_kinds[place]
    rivals = 0
    for other in range(MAX_SEATS):
        rivals += (s.claims[other, card] > 0) & (other != seat) & (other != claimant) & (s.alive[other] > 0)
    o.claim_rivals = rivals
    o.claim_unseen[min(int(o.unseen[card]), COPIES)] = 1
    o.claim_held = s.hands[seat, card] > 0
    o.claim_repeats = s.claims[claimant, card]
    o.claim_passed_up = s.passed_up[claimant, card]
    o.claimant_influence = s.influence[claimant]
    o.claimant_coins = s.coins[claimant]
    o.claimant_skipped_tax = s.skipped_tax[claimant]
    o.claimant_caught = s.caught[claimant]
    o.claimant_proved = s.proved[claimant]
    if s.phase == ASK_CHALLENGE_ACTION or s.phase == ASK_CHALLENGE_BLOCK:
        o.asked_later = place_of(s, int(s.to_act), int(claimant)) - 1


@rule
def copies_in_play(o: Any, card: int) -> float:
    """For bots: the copies of a character that are not face up, by an observation's fields."""
    return float(o.hand[card] + o.returned[card] + o.unseen[card])


@rule
def observe_secrets(s: State, seat: int, o: Any) -> None:
    for other in range(s.num_players):
        place = place_of(s, seat, other)
        for card in range(CHARACTERS):
            o.hands[place, card] = s.hands[other, card]
    if s.to_act != NOBODY and s.claim != NO_CARD:
        o.claim_true = 1 if s.hands[s.claimant, s.claim] else -1
