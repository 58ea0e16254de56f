"""Coyote with one action id for each bid, in place of one for each raise. recipe.py compares the two."""

import dataclasses
from typing import Any

import bluff_envs
from bluff_envs.engine import Bot, State, rule
from bluff_envs.games.coyote import COYOTE, bots, rules
from bluff_envs.games.coyote.state import LOWEST_BID, NO_BID, RAISES


@rule
def legal(s: State) -> None:
    rules.legal(s)
    if s.legal[0]:
        for move in range(RAISES):
            s.legal[move] = LOWEST_BID + move > s.bid


@rule
def play(s: State, move: int) -> None:
    rules.play(s, move - (s.bid - NO_BID) if move < RAISES else move)


@rule
def play_style(o: Any, mask: Any, style: Any, dice: Any) -> int:
    move = bots.play_style(o, mask, style, dice)
    return move + int(o.bid) - NO_BID if move < RAISES else move


GAME = bluff_envs.register_game(
    dataclasses.replace(
        COYOTE,
        name="absolute",
        legal=legal,
        play=play,
        name_moves=None,
        style_policy=play_style,
        bots={name: Bot(play_style, bot.style) for name, bot in COYOTE.bots.items() if bot.policy is bots.play_style},
    )
)
