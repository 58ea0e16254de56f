"""Coup's expert against several opponents: it prices each move in coins."""

from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.randomness import uniform
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.games.coup.expert_beliefs import (
    challenge_rate,
    hand_odds,
    holds_any,
    marked,
    patience,
    set_of,
    suspicion,
)
from bluff_envs.games.coup.expert_duel import BLOCKED_BY, Side, duel_worth, own_side
from bluff_envs.games.coup.observation import copies_in_play
from bluff_envs.games.coup.rules import cost, targeted
from bluff_envs.games.coup.state import (
    ASK_CHALLENGE_ACTION,
    ASSASSIN,
    ASSASSINATE,
    CAPTAIN,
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
from bluff_envs.games.places import count_rivals


@rule
def _card_price(o: Any, style: Any) -> float:
    """What losing one of its own cards costs."""
    return float(style.first_card if o.influence[0] > 1 else style.last_card)


@rule
def _challenged(o: Any, card: int, target: int, style: Any) -> float:
    """The chance that somebody challenges its claim."""
    left, doubt, unchallenged = copies_in_play(o, card), suspicion(o, card, style), 1.0
    if left <= 0:
        return 1.0
    for place in range(1, count_rivals(o) + 1):
        rate = challenge_rate(o, place, style) * doubt * (style.doubt_target if place == target else 1.0)
        if left == 1 and not o.hand[card]:  # whoever holds the last copy knows
            rate += 0.8 if o.claims[place, card] else 0.12 * o.influence[place]
        if place == target and card == ASSASSIN and o.influence[place] == 1:
            rate += style.last_stand
        unchallenged *= max(1 - rate, 0.0)
    return 1 - unchallenged


@rule
def _blocked(o: Any, place: int, action: int, style: Any) -> float:
    if set_of(o.claims[place]) & BLOCKED_BY[action]:
        return 1.0
    return holds_any(hand_odds(o, place, style), BLOCKED_BY[action])


@rule
def _hit_gain(o: Any, place: int, price: int, style: Any) -> float:
    """What it is worth that an opponent loses a card."""
    rivals = count_rivals(o)
    gain = style.hit + style.hit_share / rivals + style.hit_coins * o.coins[place]
    gain += style.hit_threat * (o.claims[place, ASSASSIN] > 0) + style.hit_thief * (o.claims[place, CAPTAIN] > 0)
    gain += style.hit_duke * (o.claims[place, DUKE] > 0)
    if o.influence[place] > 1:
        return float(gain + (style.hit_healthy if rivals > 2 else style.hit_healthy_of_two))
    gain += style.hit_last_coins * o.coins[place]
    if rivals == 2:  # this would start the duel, with the other opponent to move
        me = own_side(o)
        after = Side(me.cards, me.influence, me.coins - price)
        gain += style.hit_duel * (duel_worth(o, 3 - place, after, False, style) - style.hit_duel_par)
    return float(gain)


@rule
def _exposure(o: Any, coins: float, victim: int, style: Any) -> float:
    """The cost of ending its turn as the likely target of those who can strike, once `victim` has lost a card."""
    rivals, spared = count_rivals(o), 1.0
    for striker in range(1, rivals + 1):
        if not o.can_assassinate[striker] or (striker == victim and o.influence[victim] == 1):
            continue
        armed = style.armed_assassin if o.claims[striker, ASSASSIN] else style.armed
        armed = 1.0 if o.can_coup[striker] else 0.0 if o.hand[CONTESSA] else min(armed, 1.0)
        strongest = -np.inf
        for other in range(1, rivals + 1):
            cards = o.influence[other] - (other == victim)
            if other != striker and cards > 0:
                strongest = max(strongest, o.coins[other] + style.coup_cost * cards)
        lead = coins + style.coup_cost * o.influence[0] - strongest
        spared *= 1 - armed * min(max(0.5 + lead / style.focus_width, 0.0), 1.0)
    return float((1 - spared) * (style.exposure if o.influence[0] > 1 else style.exposure_last))


@rule
def table_action(o: Any, mask: Any, style: Any, dice: Any) -> int:
    rivals = count_rivals(o)
    best, best_gain = INCOME, -np.inf
    for action in range(COUP + 1):
        for place in range(1, (rivals if action >= STEAL else 1) + 1):
            move = targeted(action, place) if action >= STEAL else action
            if not mask[move]:
                continue
            gain, card = _action_gain(o, action, place, style), CLAIMS[action]
            if card != NO_CARD:
                doubted = _challenged(o, card, place if action >= STEAL else MAX_SEATS, style)
                if o.hand[card]:
                    gain += doubted * style.proof / rivals
                else:
                    gain -= doubted * (gain + _card_price(o, style)) + style.lie_cost
            gain += style.noise * uniform(dice)
            if gain > best_gain:
                best, best_gain = move, gain
    return best


@rule
def _action_gain(o: Any, action: int, place: int, style: Any) -> float:
    coins, extra = -float(cost(style, action)), 0.0
    if action == INCOME:
        coins = style.income_gain
    elif action == FOREIGN_AID:
        coins = style.foreign_aid_gain
        for other in range(1, count_rivals(o) + 1):
            coins *= 1 - _blocked(o, other, action, style)
    elif action == TAX:
        coins = style.tax_gain
    elif action == EXCHANGE:
        content = style.has_duke * o.hand[DUKE] + style.has_captain * o.hand[CAPTAIN] + style.has_tried * o.exchanges[0]
        extra = style.exchange / (1 + content + style.has_other * (o.hand[ASSASSIN] + o.hand[CONTESSA]))
    elif action == STEAL:
        coins = min(o.coins[place], style.steal_gain) * (1 - _blocked(o, place, action, style))
        extra = coins * style.theft / count_rivals(o)
    elif action == ASSASSINATE:
        lands = style.assassination * (1 - _blocked(o, place, action, style))
        extra = lands * _hit_gain(o, place, cost(style, action), style) - style.assassin_cost
    else:
        extra = _hit_gain(o, place, cost(style, action), style)
    if action < ASSASSINATE and coins < 0.5:  # it gets nowhere
        extra -= (1 - patience(o)) * style.last_card
    after = o.coins[0] + coins
    extra += style.ready * (after >= style.coup_cost) / count_rivals(o)
    return float(coins + extra - _exposure(o, after, place if action >= ASSASSINATE else 0, style))


@rule
def table_block_gain(o: Any, card: int, style: Any) -> float:
    """What a false block is worth."""
    doubted = _challenged(o, card, marked(o.actor), style)
    if o.action[ASSASSINATE]:
        at_stake = style.last_card if o.influence[0] > 1 else 0.0
        return float((1 - doubted) * _card_price(o, style) - doubted * style.false_contessa * at_stake)
    at_risk = min(o.coins[0], style.steal_gain)
    saved = style.block_steal * at_risk if o.action[STEAL] else style.block_aid / count_rivals(o)
    return float((1 - doubted) * saved - doubted * _card_price(o, style) - style.block_cost)


@rule
def table_challenge_gain(o: Any, false_block_gain: float, style: Any) -> float:
    """What a challenge is worth, where a false block would be worth `false_block_gain`."""
    true = holds_any(hand_odds(o, marked(o.claimant), style), 1 << marked(o.claim))
    if_right, if_wrong = style.catch / count_rivals(o) ** style.catch_share, _card_price(o, style)
    if o.phase[ASK_CHALLENGE_ACTION]:
        if o.target[0] and not set_of(o.hand) & BLOCKED_BY[marked(o.action)]:
            if o.action[ASSASSINATE]:
                if_right += _card_price(o, style)
                if_wrong = style.last_card if o.influence[0] > 1 else 0.0
            else:
                if_right += style.block_steal * min(o.coins[0], style.steal_gain)
    elif o.actor[0]:
        if_right += style.catch_contessa if o.action[ASSASSINATE] else style.catch_blocker
    return float((1 - true) * if_right - true * if_wrong - false_block_gain)
