"""Seating agents for a single game."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import ladder
from bluff_envs.agents.shipped import CHAMPIONS, PRETRAINED, is_shipped
from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput, brief
from bluff_envs.loading import load_agent, options_of

PERSON = "human"
"""A person's name in a saved game."""


def table_options(
    game: Game, options: Mapping[str, Any], players: int | None, variant: str | None, agents: int, people: int = 0
) -> dict[str, Any]:
    """Every option, checked. With no size given, several agents get a seat each, and one gets the usual table."""
    chosen = dict(options)
    for name, value in (("num_players", players), ("variant", variant)):
        if value is not None and chosen.setdefault(name, value) != value:
            raise BadInput(f"{name} is given twice, as {brief(value)} and {brief(chosen[name])}. Keep one.")
    if agents > 1:
        chosen.setdefault("num_players", min(max(agents + people, game.players[0]), game.players[-1]))
    checked = options_of(game, chosen)
    size = int(checked["num_players"])
    if agents + people > size:
        raise BadInput(f"A table of {size} has room for {size - people} of the {agents} agents given. Name fewer.")
    return checked


def fill_seats(agents: Sequence[Any], seats: int, game: Game, seed: int, network: Any = None) -> list[Agent]:
    """An agent a seat, in order, with the last one in all seats that are left. Each has its own random stream."""
    seeds = np.random.SeedSequence(seed).generate_state(seats).tolist()
    names = [*agents, *[agents[-1]] * seats]
    return [load_agent(name, game, own, network=network) for name, own in zip(names, seeds, strict=False)]


def default_adviser(game: Game, fallback: str) -> str:
    """Who gives hints: the pretrained agent, or `fallback` in a game that has none."""
    return PRETRAINED if is_shipped(PRETRAINED, game) else fallback


def strongest(game: Game) -> str:
    """The agent that is hardest to exploit, or else `pretrained`, or else the last bot of the game's ladder."""
    return next((name for name in (CHAMPIONS[-1], PRETRAINED) if is_shipped(name, game)), ladder(game)[-1])


def compiling_notice() -> None:
    """For `announce_compiling`: says why the first game is slow to start."""
    print("Compiling. This takes some seconds, the first time only.", file=sys.stderr)
