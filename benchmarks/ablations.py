"""The recipe's ablations that need code: networks that see fewer fields, and Coyote with absolute bids."""

import dataclasses
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import bluff_envs
from bluff_envs.engine import Bot, State, rule
from bluff_envs.games.coyote import COYOTE, bots, rules
from bluff_envs.games.coyote.state import LOWEST_BID, NO_BID, RAISES


class Blind(BaseFeaturesExtractor):
    """Zeroes the fields of `game` that have one of `words` in their names."""

    game = words = ""

    def __init__(self, observation_space: spaces.Box) -> None:
        layout = bluff_envs.get_game(self.game).observation
        super().__init__(observation_space, layout.size)
        self.kept = torch.ones(layout.size)
        for name, place in layout.slices.items():
            self.kept[place] = not any(word in name for word in self.words.split())

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return observations * self.kept


class NoMemory(Blind):
    game = "coup"
    words = "returned repeats passed_up rivals kinds skipped caught proved claims exchanges challenges declined rate"


class NoTotals(Blind):
    game = "coyote"
    words = "seen_total expected spread room"


# One action id for each bid, in place of one for each raise.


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


ABSOLUTE_BIDS = bluff_envs.register_game(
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
