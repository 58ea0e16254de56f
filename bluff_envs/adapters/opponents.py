"""The seats that a Gymnasium or SB3 environment plays itself."""

import functools
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import RANDOM
from bluff_envs.agents.custom import is_sb3_model
from bluff_envs.agents.seating import VACANT
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.errors import BadInput, as_list, is_sequence
from bluff_envs.loading import load_agent

DEFAULT_OPPONENT = "honest"
MAX_DEALS = 1000
"""Games that end before the learner's first decision are dealt again, but not for ever."""


class Opponents:
    """One agent for every other seat, or a list with one a seat, clockwise from the learner."""

    def __init__(self, game: Game, opponents: Any, sizes: Iterable[int], network: Any) -> None:
        if opponents is None:
            opponents = DEFAULT_OPPONENT if DEFAULT_OPPONENT in game.bots else RANDOM
        others, opponents = max(sizes) - 1, one_or_list(opponents)
        listed = isinstance(opponents, list)
        for size in sizes:
            if listed and len(opponents) != size - 1:
                raise BadInput(
                    f"A table of {size} needs {size - 1} opponents, but the list has {len(opponents)}. "
                    "Give one for each other seat, or one agent for them all."
                )
        self.agents: list[Agent] = []
        """Each different agent once, so that a batch asks it once for all its seats."""
        self.order: list[int] = []
        """The index in `agents` of each opponent."""
        known: dict[object, int] = {}
        for given in opponents if listed else [opponents] * others:
            key = given if isinstance(given, str | os.PathLike) else id(given)
            if key not in known:
                known[key] = len(self.agents)
                # With a seed this copies an Agent, so reseeding it later leaves the user's own stream alone.
                self.agents.append(load_agent(given, game, seed=0, network=network))
            self.order.append(known[key])
        self.seeded = False

    @functools.cached_property
    def lineups(self) -> Ints:
        """By table size and the learner's seat: the index in `agents` of who takes each seat, or VACANT."""
        found = np.full((MAX_SEATS + 1, MAX_SEATS, MAX_SEATS), VACANT)
        for size in range(2, len(self.order) + 2):
            for seat in range(size):
                found[size, seat, :size] = np.roll([VACANT, *self.order[: size - 1]], seat)
        return found

    def seed(self, rng: np.random.Generator) -> None:
        for agent in self.agents:
            agent.restart_stream(int(rng.integers(2**31)))
        self.seeded = True


class CopiesModels:
    """Gymnasium keeps an env's arguments in its `spec`, and copies that. A model that has trained cannot be copied."""

    game: Game

    @property
    def spec(self) -> Any:
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: Any) -> None:
        given = None if spec is None else spec.kwargs.get("opponents")
        seats = given if isinstance(given, list | tuple) else [given]
        if any(map(is_sb3_model, seats)):
            agents = [load_agent(each, self.game) if is_sb3_model(each) else each for each in seats]
            spec.kwargs = spec.kwargs | {"opponents": agents if seats is given else agents[0]}
        vars(self)["spec"] = spec


def one_or_list(opponents: Any) -> Any:
    return as_list("opponents", opponents) if is_sequence(opponents) else opponents


def with_table_size(options: dict[str, Any], opponents: Any, game: Game) -> dict[str, Any]:
    """The game's options, with `num_players` taken from a list of opponents if it is not given."""
    if options.get("num_players") is None and isinstance(opponents, list) and len(opponents) + 1 in game.players:
        return options | {"num_players": len(opponents) + 1}
    return options


def never_asked() -> BadInput:
    return BadInput(
        f"In {MAX_DEALS:,} games in a row the learner never had a move to make. "
        "Choose a seat, setup and options that let it play."
    )
