"""Kuhn poker, as the guide to adding a game. Importing this file registers it under the name "kuhn".

python examples/kuhn.py    plays one hand at random
"""

from typing import Any

import numpy as np

import bluff_envs
from bluff_envs.engine import (
    FIRST_GAME_EVENT,
    HIDDEN,
    NOBODY,
    EventKind,
    Field,
    Game,
    Layout,
    Position,
    State,
    below,
    emit,
    finish,
    only,
    rule,
)

RULES = """KUHN POKER, for 2 players. Each stakes 1 chip and gets one hidden card of jack, queen and king.
player_0 starts. On your turn, pass or bet 1 chip. To pass after a bet is to fold, and to bet after a bet is to call.
A fold loses the pot. After a call, or two passes, the higher card wins it."""

CARDS = ("jack", "queen", "king")
PASS, BET = range(2)
DEALT, PASSED, BETTED, SHOWED = range(FIRST_GAME_EVENT, FIRST_GAME_EVENT + 4)
EVENTS = (
    EventKind("deal", "{seat} got the {card}", unseen="{seat} got a card"),
    EventKind("pass", "{seat} passed"),
    EventKind("bet", "{seat} bet a chip"),
    EventKind("show", "{seat} showed the {card}"),
)

# The game's own fields of a table's record. The engine adds to_act, legal, payout, the random stream and the events.
STATE = [("cards", np.int32, (2,)), ("stakes", np.int32, (2,)), ("turns", np.int32), ("shown", np.int32)]

OBSERVATION = Layout(
    [
        Field("card", "one-hot, the observer's card", (3,)),
        Field("starts", "1 if the observer moves first"),
        Field("has_bet", "1 if the observer has bet, and 1 if the opponent has", (2,)),
        Field("turns", "one-hot, the moves made so far", (4,)),
    ]
)


# Functions marked with `rule` are compiled by Numba: numbers, arrays, loops and other rules only.


@rule
def deal(s: State) -> None:
    s.stakes[0] = s.stakes[1] = 1
    s.cards[0] = below(s, 3)
    resample(s, 0)
    s.to_act = 0


@rule
def resample(s: State, seat: int) -> None:
    """Deal anew what `seat` cannot see: the opponent gets either of the other two cards."""
    if seat != NOBODY and not s.shown:
        s.cards[1 - seat] = (s.cards[seat] + 1 + below(s, 2)) % 3


@rule
def begin(s: State) -> None:
    for seat in range(2):
        emit(s, DEALT, seat, card=s.cards[seat], audience=only(seat))


@rule
def legal(s: State) -> None:
    s.legal[PASS] = s.legal[BET] = 1


@rule
def play(s: State, move: int) -> None:
    seat, other = s.to_act, 1 - s.to_act
    emit(s, BETTED if move == BET else PASSED, seat)
    s.stakes[seat] += move == BET
    s.turns += 1
    if s.stakes[seat] < s.stakes[other]:
        award_pot(s, other)
    elif s.stakes[seat] == s.stakes[other] and s.turns > 1:
        s.shown = 1
        for each in range(2):
            emit(s, SHOWED, each, card=s.cards[each])
        award_pot(s, 0 if s.cards[0] > s.cards[1] else 1)
    else:
        s.to_act = other


@rule
def award_pot(s: State, winner: int) -> None:
    loser = 1 - winner
    s.payout[winner] = s.stakes[loser]
    s.payout[loser] = -s.stakes[loser]
    finish(s, winner)


@rule
def observe(s: State, seat: int, o: Any) -> None:
    o.card[s.cards[seat]] = 1
    o.starts = seat == 0
    o.has_bet[0] = s.stakes[seat] - 1
    o.has_bet[1] = s.stakes[1 - seat] - 1
    o.turns[s.turns] = 1


# The rest is plain Python.


def snapshot(s: State) -> Position:
    return {"cards": [CARDS[card] for card in s.cards], "stakes": s.stakes.tolist(), "shown": bool(s.shown)}


def conceal(position: Position, seat: int) -> Position:
    shown = position["shown"]
    return {"cards": [card if shown or owner == seat else HIDDEN for owner, card in enumerate(position["cards"])]}


KUHN = bluff_envs.register_game(
    Game(
        name="kuhn",
        rules=RULES,
        players=[2],
        default_players=2,
        cards=CARDS,
        moves=("pass", "bet"),
        events=EVENTS,
        state=STATE,
        observation=OBSERVATION,
        deal=deal,
        begin=begin,
        legal=legal,
        play=play,
        observe=observe,
        resample=resample,
        snapshot=snapshot,
        conceal=conceal,
    )
)

if __name__ == "__main__":
    table, agent = bluff_envs.Table("kuhn"), bluff_envs.load_agent("random", game="kuhn")
    while table.to_act is not None:
        table.play(agent.act(table.observe(table.to_act)))
    print(table.describe(), f"Payouts: {table.rewards}", sep="\n")
