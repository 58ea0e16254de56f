"""Coup's expert against one opponent: it tries each move against each hand, and plays out the race for coins."""

from typing import Any, NamedTuple

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.randomness import uniform
from bluff_envs.games.coup.expert_beliefs import (
    HANDS,
    challenge_rate,
    hand_odds,
    has,
    marked,
    patience,
    set_of,
    suspicion,
)
from bluff_envs.games.coup.observation import copies_in_play
from bluff_envs.games.coup.rules import cost, from_treasury
from bluff_envs.games.coup.state import (
    ACTIONS,
    AMBASSADOR,
    ASK_CHALLENGE_ACTION,
    ASSASSIN,
    ASSASSINATE,
    CAPTAIN,
    CHARACTERS,
    CLAIMS,
    CONTESSA,
    COUP,
    DUKE,
    EXCHANGE,
    FOREIGN_AID,
    INCOME,
    NO_CARD,
    STEAL,
    TAX,
)

BLOCKED_BY = (0, 1 << DUKE, 0, 0, 1 << CAPTAIN | 1 << AMBASSADOR, 1 << CONTESSA, 0)
"""By action, the set of characters that block it."""
_BEST_FIRST = (CAPTAIN, DUKE, ASSASSIN, CONTESSA, AMBASSADOR)
_LONGEST_RACE = 40
_UNLIKELY = 0.015  # hands below this chance are not played out


class Side(NamedTuple):
    cards: int
    """The characters that it plays, a bit each."""
    influence: int
    coins: int


@rule
def own_side(o: Any) -> Side:
    return Side(set_of(o.hand), int(o.influence[0]), int(o.coins[0]))


@rule
def _rival_side(o: Any, place: int, hand: int) -> Side:
    """An opponent goes on playing the characters that it has claimed, held or not."""
    return Side(hand | set_of(o.claims[place]), int(o.influence[place]), int(o.coins[place]))


@rule
def _paid(side: Side, coins: int) -> Side:
    return Side(side.cards, side.influence, side.coins + coins)


@rule
def _hit(side: Side) -> Side:
    for card in _BEST_FIRST:
        if has(side.cards, card):
            return Side(1 << card, side.influence - 1, side.coins)
    return Side(0, side.influence - 1, side.coins)


@rule
def _resolved(action: int, actor: Side, other: Side, style: Any) -> tuple[Side, Side]:
    """Both sides after an action, already paid for, takes effect."""
    if action >= ASSASSINATE:
        return actor, _hit(other)
    taken = min(other.coins, int(style.steal_gain)) if action == STEAL else 0
    return _paid(actor, from_treasury(style, action) + taken), _paid(other, -taken)


@rule
def _is_fatal(action: int, actor: Side, other: Side, style: Any) -> bool:
    """Whether the other side has nothing to lose by challenging."""
    gain = int(style.steal_gain) if action == STEAL else from_treasury(style, action)
    return other.influence == 1 and (action == ASSASSINATE or (gain > 0 and actor.coins + gain >= style.coup_cost))


@rule
def _racing_action(actor: Side, other: Side, fakes: int, blocks: int, style: Any) -> int:
    """The quickest way on for a side that may also fake some characters, against these blocking characters."""
    plays = actor.cards | fakes
    desperate = other.influence == 1
    if actor.coins >= style.coup_cost and (desperate or actor.coins >= style.forced_coup):
        return COUP
    if actor.coins >= style.assassination_cost and has(actor.cards, ASSASSIN) and not blocks & BLOCKED_BY[ASSASSINATE]:
        return ASSASSINATE
    if actor.coins >= style.coup_cost:
        return COUP
    robs = other.coins >= max(style.steal_gain, 1) and not blocks & BLOCKED_BY[STEAL]
    if robs and has(actor.cards if _is_fatal(STEAL, actor, other, style) else plays, CAPTAIN):
        return STEAL
    if has(actor.cards if _is_fatal(TAX, actor, other, style) else plays, DUKE):
        return TAX
    return INCOME if blocks & BLOCKED_BY[FOREIGN_AID] else FOREIGN_AID


@rule
def _race(me: Side, rival: Side, my_turn: bool, fakes: int, style: Any) -> tuple[float, int]:
    """Play both sides out with no challenges. Returns the chance to win, by the margin, and the lies that it took."""
    lies = 0
    for _ in range(_LONGEST_RACE):
        if me.influence <= 0 or rival.influence <= 0:
            break
        if my_turn:
            action = _racing_action(me, rival, fakes, rival.cards, style)
            lies += CLAIMS[action] != NO_CARD and not has(me.cards, CLAIMS[action])
            me, rival = _resolved(action, _paid(me, -cost(style, action)), rival, style)
        else:
            action = _racing_action(rival, me, 0, me.cards, style)
            if BLOCKED_BY[action] & fakes and action != FOREIGN_AID:
                lies += 1
                fakes_known = Side(me.cards | BLOCKED_BY[action] & fakes & ~(1 << CAPTAIN), me.influence, me.coins)
                me, rival = fakes_known, _paid(rival, -cost(style, action))
            else:
                rival, me = _resolved(action, _paid(rival, -cost(style, action)), me, style)
        my_turn = not my_turn
    if (me.influence > 0) == (rival.influence > 0):
        return 0.5, lies
    winner, loser = (me, rival) if me.influence > 0 else (rival, me)
    margin = max(style.coup_cost * winner.influence - loser.coins, 0) + style.race_floor
    upset = 0.5 / (1 + style.race_margin * margin)
    return (1 - upset if me.influence > 0 else upset), lies


@rule
def _worth(me: Side, rival: Side, my_turn: bool, fakes: int, risk: float, style: Any) -> float:
    """The chance to win, racing truthfully or with lies that are each caught with chance `risk`."""
    if me.influence <= 0 or rival.influence <= 0:
        return 1.0 if me.influence > 0 else 0.0
    worth = _race(me, rival, my_turn, 0, style)[0]
    if worth < 0.5:
        with_lies, lies = _race(me, rival, my_turn, fakes, style)
        worth = max(worth, worth + (with_lies * (1 - risk) ** lies - worth) * min(style.race_lies, 1.0))
    lead = style.race_coins * (me.coins - rival.coins) + style.race_cards * (me.influence - rival.influence)
    return float(0.8 * worth + 0.1 + 0.1 * lead / (1 + abs(lead)))


@rule
def _outlook(o: Any, place: int, style: Any) -> tuple[Any, int, float]:
    """The odds of the opponent's hands, the characters that are safe to fake, and the risk of each later lie."""
    odds, fakes = hand_odds(o, place, style), 0
    for index in range(len(HANDS)):
        odds[index] *= odds[index] >= _UNLIKELY
    for card in range(CHARACTERS):
        fakes |= int(copies_in_play(o, card) > 1) << card
    return odds, fakes, min(style.race_risk * challenge_rate(o, place, style), 1.0)


@rule
def _challenged(o: Any, card: int, hand: int, fatal: bool, style: Any) -> float:
    """The chance that an opponent with this hand challenges a claim."""
    if copies_in_play(o, card) <= has(hand, card):
        return 1.0
    usual = style.duel_doubt * challenge_rate(o, 1, style) * suspicion(o, card, style)
    return float(min(usual + (style.last_stand if fatal else 0.0), 1.0))


@rule
def duel_worth(o: Any, place: int, me: Side, my_turn: bool, style: Any) -> float:
    """The chance to win if only the opponent at `place` were left."""
    odds, fakes, risk = _outlook(o, place, style)
    worth = 0.0
    for index in range(len(HANDS)):
        if odds[index]:
            worth += odds[index] * _worth(me, _rival_side(o, place, HANDS[index]), my_turn, fakes, risk, style)
    return worth


@rule
def duel_action(o: Any, style: Any, dice: Any) -> int:
    odds, fakes, risk = _outlook(o, 1, style)
    me, worths = own_side(o), np.zeros(len(ACTIONS))
    for index in range(len(HANDS)):
        if not odds[index]:
            continue
        rival = _rival_side(o, 1, HANDS[index])
        caught = _worth(_hit(me), rival, False, fakes, risk, style)
        for action in range(len(ACTIONS)):
            card = CLAIMS[action]
            if me.coins < cost(style, action) or (action == EXCHANGE and not has(me.cards, AMBASSADOR)):
                continue
            mine, theirs = _paid(me, -cost(style, action)), rival
            if not rival.cards & BLOCKED_BY[action]:
                mine, theirs = _resolved(action, mine, rival, style)
            worth = _worth(mine, theirs, False, fakes, risk, style)
            if action == EXCHANGE:
                worth = _exchanged(o, me, rival, worth, fakes, risk, style)
            if card != NO_CARD:
                fatal = _is_fatal(action, me, rival, style) and not rival.cards & BLOCKED_BY[action]
                doubted = _challenged(o, card, HANDS[index], fatal, style)
                worth += doubted * (style.duel_proof * (1 - worth) if has(me.cards, card) else caught - worth)
            if (
                action == EXCHANGE
                or rival.cards & BLOCKED_BY[action]
                or (action == STEAL and rival.coins < style.steal_gain)
            ):
                worth *= 0.5 + 0.5 * patience(o)  # it gets nowhere
            worths[action] += odds[index] * worth
    best, best_worth = COUP, -1.0
    for action in range(len(ACTIONS)):
        worth = worths[action] + style.duel_noise * uniform(dice)
        if worths[action] > 0 and worth > best_worth:
            best, best_worth = action, worth
    return best


@rule
def _exchanged(o: Any, me: Side, rival: Side, unchanged: float, fakes: int, risk: float, style: Any) -> float:
    worth, kept = unchanged, me.cards & ~(1 << AMBASSADOR)
    for card in (DUKE, ASSASSIN, CAPTAIN):
        drawn = _worth(Side(kept | 1 << card, me.influence, me.coins), rival, False, fakes, risk, style)
        worth += min(style.duel_draw * o.unseen[card], 1.0) * max(drawn - worth, 0.0)
    return worth


@rule
def _suffered(action: int, me: Side, rival: Side, fakes: int, risk: float, style: Any) -> float:
    """Its chance to win once the opponent's action, which it blocks if it truly can, is over."""
    if not me.cards & BLOCKED_BY[action]:
        rival, me = _resolved(action, rival, me, style)
    return _worth(me, rival, True, fakes, risk, style)


@rule
def duel_block_gain(o: Any, card: int, style: Any) -> float:
    """What a false block adds to its chance to win."""
    odds, fakes, risk = _outlook(o, 1, style)
    me, action, gain = own_side(o), marked(o.action), 0.0
    believed = Side(me.cards | (1 << card) & ~(1 << CAPTAIN | 1 << DUKE), me.influence, me.coins)
    for index in range(len(HANDS)):
        if odds[index]:
            rival = _rival_side(o, 1, HANDS[index])
            doubted = _challenged(o, card, HANDS[index], False, style)
            worth = doubted * _suffered(action, _hit(me), rival, fakes, risk, style)
            worth += (1 - doubted) * _worth(believed, rival, True, fakes, risk, style)
            gain += odds[index] * (worth - _suffered(action, me, rival, fakes, risk, style))
    return gain


@rule
def duel_challenge_gain(o: Any, false_block_gain: float, style: Any) -> float:
    """What a challenge adds to its chance to win, where a false block would add `false_block_gain`."""
    odds, fakes, risk = _outlook(o, 1, style)
    me, action, card = own_side(o), marked(o.action), marked(o.claim)
    gain = -false_block_gain - style.duel_caution
    for index in range(len(HANDS)):
        if not odds[index]:
            continue
        rival, true = _rival_side(o, 1, HANDS[index]), has(HANDS[index], card)
        exposed = _hit(Side(HANDS[index], rival.influence, rival.coins))
        if o.phase[ASK_CHALLENGE_ACTION]:
            passed = _suffered(action, me, rival, fakes, risk, style)
            if true:
                challenged = _suffered(action, _hit(me), rival, fakes, risk, style)
            else:
                challenged = _worth(me, _paid(exposed, cost(style, action)), True, fakes, risk, style)
        else:
            passed = _worth(me, rival, False, fakes, risk, style)
            mine, theirs = (_hit(me), rival) if true else _resolved(action, me, exposed, style)
            challenged = _worth(mine, theirs, False, fakes, risk, style)
        gain += odds[index] * (challenged - passed)
    return float(gain)
