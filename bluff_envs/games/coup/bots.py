"""Coup's family of styles: `honest`, `bluffer` and `skeptic` are three settings of one script.

A bot reads `o`, the fields of its observation, in which place 0 is itself. `style` also has the table's options.
"""

from typing import Any

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.game import Trait
from bluff_envs.engine.randomness import below, chance, uniform
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.games.coup.observation import copies_in_play
from bluff_envs.games.coup.rules import targeted
from bluff_envs.games.coup.state import (
    AMBASSADOR,
    ASK_ACTION,
    ASK_BLOCK,
    ASK_CHALLENGE_ACTION,
    ASK_CHALLENGE_BLOCK,
    ASK_PROOF,
    ASK_RETURN,
    ASSASSIN,
    ASSASSINATE,
    BLOCKERS,
    CAPTAIN,
    CHALLENGE,
    CHARACTERS,
    CONTESSA,
    COUP,
    DUKE,
    EXCHANGE,
    FIRST_BLOCK,
    FIRST_RETURN,
    FIRST_REVEAL,
    FOREIGN_AID,
    INCOME,
    NO_CARD,
    PASS,
    STEAL,
    TAX,
)

TRAITS = (
    Trait("bluff", "chance, each turn, of acting as if it held a character that it lacks", high=0.8, skew=4),
    Trait("block_bluff", "chance of blocking without the card; doubled against an assassin", high=0.7, skew=4),
    Trait("challenge", "chance of challenging a claim that could be true; higher as cards are seen", high=0.6, skew=4),
    Trait("last_stand", "chance of challenging when passing would put it out", skew=0.4),
    Trait("memory", "chance of avoiding a move that an opponent has claimed it can block", skew=0.5),
    Trait("focus", "chance of attacking the strongest opponent, and not a random one"),
    Trait("patience", "chance of putting off a coup or an assassination", high=0.6, skew=4),
    Trait("aid", "chance of preferring foreign aid to income"),
    Trait("exchange", "chance of using an ambassador when it has nothing better"),
    Trait("whim", "how far chance shifts its ranking of cards and actions", skew=2),
)

HONEST = {
    "bluff": 0.0,
    "block_bluff": 0.0,
    "challenge": 0.0,
    "last_stand": 1.0,
    "memory": 1.0,
    "focus": 1.0,
    "patience": 0.0,
    "aid": 1.0,
    "exchange": 1.0,
    "whim": 0.0,
}
BLUFFER = HONEST | {"bluff": 0.6, "block_bluff": 0.4, "challenge": 0.03}
SKEPTIC = HONEST | {"challenge": 0.3}

_WORTH = (5.0, 3.0, 4.0, 1.0, 2.0)  # duke, assassin, captain, ambassador, contessa
_BLUFFS = (DUKE, DUKE, DUKE, CAPTAIN, CAPTAIN, ASSASSIN)
_NO_TARGET = 0


@rule
def play_style(o: Any, mask: Any, style: Any, dice: Any) -> int:
    if o.phase[ASK_ACTION]:
        return _choose_action(o, mask, style, dice)
    if o.phase[ASK_CHALLENGE_ACTION] or o.phase[ASK_CHALLENGE_BLOCK]:
        return CHALLENGE if _challenges(o, style, dice) else PASS
    if o.phase[ASK_BLOCK]:
        return _choose_block(o, mask, style, dice)
    if o.phase[ASK_PROOF]:
        for card in range(CHARACTERS):
            if o.claim[card] and o.hand[card]:
                return FIRST_REVEAL + card
    return (FIRST_RETURN if o.phase[ASK_RETURN] else FIRST_REVEAL) + _worst_card(o, style, dice)


@rule
def _choose_action(o: Any, mask: Any, style: Any, dice: Any) -> int:
    if not mask[INCOME]:
        return targeted(COUP, _choose_target(o, COUP, False, style, dice))
    pretended = _choose_bluff(o, dice) if chance(dice, style.bluff) else NO_CARD
    wary = chance(dice, style.memory)
    if not chance(dice, style.patience):
        if o.can_assassinate[0] and (o.hand[ASSASSIN] or pretended == ASSASSIN):
            victim = _choose_target(o, ASSASSINATE, wary, style, dice)
            if victim != _NO_TARGET and not (o.can_coup[0] and not o.alive[2] and o.influence[1] == 1):
                return targeted(ASSASSINATE, victim)  # but a coup that wins the game is surer
        if o.can_coup[0]:
            return targeted(COUP, _choose_target(o, COUP, wary, style, dice))

    taxes = (o.hand[DUKE] > 0 or pretended == DUKE) and style.tax_gain > style.income_gain
    if o.hand[CAPTAIN] or pretended == CAPTAIN:
        victim = _choose_target(o, STEAL, wary, style, dice)
        swing = style.steal_gain * (1 if o.alive[2] else 2)  # with one opponent, its loss is a gain too
        if victim != _NO_TARGET and (swing > style.tax_gain or not taxes or chance(dice, style.whim / 2)):
            return targeted(STEAL, victim)
    if taxes:
        return TAX
    if o.hand[AMBASSADOR] and not (o.hand[ASSASSIN] or o.hand[CAPTAIN]) and chance(dice, style.exchange):
        return EXCHANGE
    aid_pays = style.foreign_aid_gain > style.income_gain
    if chance(dice, style.aid) and aid_pays and not (wary and _anyone_claims(o, DUKE)):
        return FOREIGN_AID
    return INCOME


@rule
def _choose_bluff(o: Any, dice: Any) -> int:
    """A character to pretend: the one already claimed, if there is one, and never one that all can see is gone."""
    card = _BLUFFS[below(dice, len(_BLUFFS))]
    for claimed in (CAPTAIN, DUKE):
        if o.claims[0, claimed] and not o.hand[claimed] and card != ASSASSIN:
            card = claimed
    return card if copies_in_play(o, card) > 0 else NO_CARD


@rule
def _choose_target(o: Any, action: int, wary: bool, style: Any, dice: Any) -> int:
    focused = chance(dice, style.focus)
    best, best_score = _NO_TARGET, -1.0
    for place in range(1, MAX_SEATS):
        if not o.alive[place] or (action == STEAL and o.coins[place] < max(style.steal_gain, 1)):
            continue
        if wary and action == STEAL and (o.claims[place, CAPTAIN] or o.claims[place, AMBASSADOR]):
            continue
        if wary and action == ASSASSINATE and o.claims[place, CONTESSA]:
            continue
        strength = o.coins[place] + (0 if action == STEAL else style.coup_cost * o.influence[place])
        score = (strength if focused else 0.0) + uniform(dice)
        if score > best_score:
            best, best_score = place, score
    return best


@rule
def _anyone_claims(o: Any, card: int) -> bool:
    claims = 0.0
    for place in range(1, MAX_SEATS):
        claims += o.claims[place, card]
    return claims > 0 and o.unseen[card] > 0


@rule
def _challenges(o: Any, style: Any, dice: Any) -> bool:
    if o.claim_unseen[0]:
        return True
    if _passing_is_fatal(o, style):
        stalls = o.action[ASSASSINATE] and chance(dice, style.block_bluff)  # it may try a false contessa instead
        return not stalls and chance(dice, style.last_stand)
    doubt = 1.6 if o.claim_unseen[1] else 1.0 if o.claim_unseen[2] else 0.7
    concerned = o.target[0] or o.actor[0] or not o.alive[2]
    return chance(dice, style.challenge * doubt * (1.5 if concerned else 0.8))


@rule
def _passing_is_fatal(o: Any, style: Any) -> bool:
    """Its last card is being assassinated, or its last opponent is reaching a coup that it cannot forestall."""
    if o.influence[0] > 1 or not o.phase[ASK_CHALLENGE_ACTION]:
        return False
    if o.action[ASSASSINATE]:
        return bool(o.target[0] and not o.hand[CONTESSA])
    if o.alive[2]:
        return False
    gain = style.tax_gain if o.action[TAX] else 0.0
    if o.action[STEAL] and not (o.hand[CAPTAIN] or o.hand[AMBASSADOR]):
        gain = min(style.steal_gain, o.coins[0])
    left = o.coins[0] - (gain if o.action[STEAL] else 0.0)
    can_strike = left >= style.coup_cost or (left >= style.assassination_cost and o.hand[ASSASSIN] > 0)
    strikes_first = o.influence[1] == 1 and can_strike
    stolen_back = style.steal_gain if o.hand[CAPTAIN] else 0
    return gain > 0 and o.coins[1] + gain - stolen_back >= style.coup_cost and not strikes_first


@rule
def _choose_block(o: Any, mask: Any, style: Any, dice: Any) -> int:
    bluff = PASS
    for index in range(len(BLOCKERS)):
        card = BLOCKERS[index]
        if mask[FIRST_BLOCK + index]:
            if o.hand[card]:
                return FIRST_BLOCK + index
            if copies_in_play(o, card) > 0 and (bluff == PASS or o.claims[0, card]):
                bluff = FIRST_BLOCK + index
    if o.action[ASSASSINATE]:
        nothing_to_lose = o.influence[0] == 1 and style.block_bluff > 0
        return bluff if nothing_to_lose or chance(dice, 2 * style.block_bluff) else PASS
    return bluff if chance(dice, style.block_bluff * (0.5 if o.action[FOREIGN_AID] else 1.0)) else PASS


@rule
def _worst_card(o: Any, style: Any, dice: Any) -> int:
    worst, lowest = 0, 1e9
    for card in range(CHARACTERS):
        if o.hand[card]:
            worth = _WORTH[card] + 8 * style.whim * uniform(dice) - (20 if o.hand[card] > 1 else 0)
            if worth < lowest:
                worst, lowest = card, worth
    return worst
