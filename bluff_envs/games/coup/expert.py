"""Coup's `expert`. It reads `o`, the fields of its observation, in which place 0 is itself.

expert_beliefs.py infers the hands. expert_table.py prices moves at a table, and expert_duel.py against one opponent.
"""

from typing import Any

from bluff_envs.engine.compiling import rule
from bluff_envs.games.coup.expert_beliefs import has, marked, set_of, suspicion
from bluff_envs.games.coup.expert_duel import (
    BLOCKED_BY,
    Side,
    duel_action,
    duel_block_gain,
    duel_challenge_gain,
    duel_worth,
)
from bluff_envs.games.coup.expert_table import table_action, table_block_gain, table_challenge_gain
from bluff_envs.games.coup.observation import copies_in_play
from bluff_envs.games.coup.rules import targeted
from bluff_envs.games.coup.state import (
    ASK_ACTION,
    ASK_BLOCK,
    ASK_CHALLENGE_ACTION,
    ASK_CHALLENGE_BLOCK,
    ASK_PROOF,
    ASK_RETURN,
    BLOCKERS,
    CHALLENGE,
    CHARACTERS,
    COUP,
    FIRST_BLOCK,
    FIRST_RETURN,
    FIRST_REVEAL,
    INCOME,
    PASS,
    STEAL,
)

# Found by a search against the family of styles and against copies of itself.
WEIGHTS = {
    # Reading hands
    "liars": 0.87,  # prior odds that an opponent is a liar
    "lie_rate": 0.14,  # how likely a liar is to claim a character that it lacks, against one that it holds
    "lie_evidence": 2.6,  # how much each lie seen at the table raises those odds
    "own_record": 4.9,  # and how many more lies its own count for
    "proof_evidence": 0.48,  # how much each proved claim lowers them
    "repeats": 1.6,  # how much repeating a claim supports it
    "rival_claim": 0.54,  # copies taken to be elsewhere, for each other seat that claims the character
    "passed_up": 0.039,  # how likely a player is to pass up a block that it holds
    "skipped_tax": 0.17,  # or to take less than tax with a duke
    # Expecting challenges
    "challenges": 0.077,  # the prior rate
    "table_prior": 7.4,  # the weight of that prior, in chances to challenge
    "seat_prior": 21.0,  # the weight of the table's rate against a seat's own
    "doubt_lost": 0.29,  # more for each face-up copy
    "doubt_caught": 0.24,  # for each time that it was caught
    "doubt_story": 0.45,  # for a claim that does not fit its earlier play
    "doubt_repeat": 0.85,  # a factor for a claim that it has made before
    "doubt_target": 1.5,  # a factor for the seat that the claim hurts
    "last_stand": 1.0,  # more from a seat with nothing to lose
    # Prices at a table, in coins
    "first_card": 14.0,  # losing one of two cards
    "last_card": 26.0,  # losing the last
    "lie_cost": 0.25,  # any false action
    "block_cost": 0.15,  # any false block of coins
    "proof": 4.3,  # being challenged on a true claim, shared among the opponents
    "noise": 0.21,  # the most that chance adds to an action
    "exchange": 6.0,  # exchanging a hand of no use
    "has_duke": 2.8,  # how much less, with a duke
    "has_captain": 1.5,  # with a captain
    "has_other": 0.46,  # with an assassin or a contessa
    "has_tried": 0.26,  # and for each exchange that it has made
    "ready": 1.2,  # having the coins for a coup, shared
    "theft": 1.4,  # each coin that an opponent loses, shared
    "hit": 2.7,  # an opponent's loss of a card
    "hit_share": 4.1,  # more, shared
    "hit_coins": 0.85,  # more for each of its coins
    "hit_last_coins": 0.11,  # and more again if they go out with it
    "hit_healthy": 1.3,  # more if it has two cards
    "hit_healthy_of_two": 1.7,  # the same, when only two opponents are left
    "hit_duke": 0.51,  # more if it claims a duke
    "hit_threat": 0.3,  # more if it claims an assassin
    "hit_thief": 0.37,  # more if it claims a captain
    "hit_duel": 9.4,  # winning the duel that the hit would start
    "hit_duel_par": 0.79,  # the chance in that duel at which it breaks even
    "assassination": 0.42,  # a factor on a hit by an assassin
    "assassin_cost": 0.64,  # spending the coins early
    "exposure": 9.3,  # being the next target, with two cards
    "exposure_last": 15.0,  # and with one
    "focus_width": 2.8,  # the range of leads over which it becomes the target
    "armed": 0.098,  # the chance of a strike from a seat that can only pay an assassin
    "armed_assassin": 0.35,  # if that seat claims one
    "block_steal": 2.7,  # each coin kept from a thief
    "block_aid": 1.3,  # stopping foreign aid, shared
    "false_contessa": 0.64,  # a factor on the risk of losing both cards
    "catch": 4.7,  # catching a lie
    "catch_share": 0.76,  # the power of the number of opponents that divides it
    "catch_contessa": 4.7,  # more if its own assassination then lands
    "catch_blocker": 2.1,  # more if another action of its own does
    # The cards to keep at a table
    "duke": 4.3,
    "assassin": 2.4,
    "captain": 5.1,
    "ambassador": 1.8,
    "contessa": 1.5,
    "keep_claimed": 1.3,  # more for a card that it has claimed
    # The duel, in chances to win
    "race_margin": 1.4,  # how fast a race grows sure with each coin that the loser lacks
    "race_floor": 2.6,  # coins added to that margin
    "race_coins": 0.14,  # a lead in coins, whoever wins the race
    "race_cards": 0.68,  # a lead in cards
    "race_lies": 0.59,  # how far it trusts a race won by lying
    "race_risk": 1.7,  # a factor on the challenge rate for the lies of that race
    "duel_doubt": 1.6,  # and for a lie now
    "duel_proof": 0.34,  # the share of its losses that a wrong challenge turns into wins
    "duel_draw": 0.14,  # the chance of drawing each unseen copy in an exchange
    "duel_caution": 0.037,  # what a challenge must gain
    "duel_noise": 0.0057,  # the most that chance adds to an action
}


@rule
def play_expert(o: Any, mask: Any, style: Any, dice: Any) -> int:
    duel = not o.alive[2]
    if o.phase[ASK_ACTION]:
        if not duel:
            return table_action(o, mask, style, dice)
        action = duel_action(o, style, dice) if mask[INCOME] else COUP
        return targeted(action, 1) if action >= STEAL else action
    if o.phase[ASK_BLOCK]:
        return _best_block(o, style)[0]
    if o.phase[ASK_CHALLENGE_ACTION] or o.phase[ASK_CHALLENGE_BLOCK]:
        if o.claim_unseen[0]:
            return CHALLENGE
        instead = _best_block(o, style)[1] if o.phase[ASK_CHALLENGE_ACTION] and o.target[0] else 0.0
        gain = duel_challenge_gain(o, instead, style) if duel else table_challenge_gain(o, instead, style)
        return CHALLENGE if gain > 0 else PASS
    if o.phase[ASK_PROOF] and o.claim_held:
        return FIRST_REVEAL + marked(o.claim)
    return (FIRST_RETURN if o.phase[ASK_RETURN] else FIRST_REVEAL) + _spare_card(o, style)


@rule
def _best_block(o: Any, style: Any) -> tuple[int, float]:
    """A true block, or the false one that best fits its story, or a pass. With it comes what the lie gains."""
    blockers = BLOCKED_BY[marked(o.action)]
    best, least_doubt = -1, 1e9
    for index in range(len(BLOCKERS)):
        card = BLOCKERS[index]
        if has(blockers, card):
            if o.hand[card]:
                return FIRST_BLOCK + index, 0.0
            doubt = suspicion(o, card, style)
            if copies_in_play(o, card) > 0 and doubt < least_doubt:
                best, least_doubt = index, doubt
    if best < 0:
        return PASS, 0.0
    gain = table_block_gain(o, BLOCKERS[best], style) if o.alive[2] else duel_block_gain(o, BLOCKERS[best], style)
    return (FIRST_BLOCK + best, gain) if gain > 0 else (PASS, 0.0)


@rule
def _spare_card(o: Any, style: Any) -> int:
    """A card outside the best hand that it can keep."""
    cards = set_of(o.hand)
    keep = int(o.influence[0]) if o.phase[ASK_RETURN] else 1
    prices = (style.duke, style.assassin, style.captain, style.ambassador, style.contessa)
    best, best_worth = 0, -1.0
    for first in range(CHARACTERS):
        for second in range(first + 1):
            kept = 1 << first | 1 << second
            if kept & ~cards or (first != second and keep < 2):
                continue
            worth = prices[first] + style.keep_claimed * (o.claims[0, first] > 0)
            worth += prices[second] if first != second else 0.0
            if not o.alive[2]:
                worth = 0.002 * worth + duel_worth(o, 1, Side(kept, keep, int(o.coins[0])), not o.actor[0], style)
            if worth > best_worth:
                best, best_worth = kept, worth
    spare = marked(o.hand)
    for card in range(CHARACTERS):
        if o.hand[card] > has(best, card):
            spare = card
    return spare
