"""The benchmark's tables, and who is entered at which."""

import functools
import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import yaml

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.custom import ActingAgent, is_sb3_model
from bluff_envs.agents.own_games import load_game
from bluff_envs.agents.shipped import is_shipped
from bluff_envs.arena.entrants import Entrant, check_count, listed, load_entrants, named_apart
from bluff_envs.engine.game import Game, get_game
from bluff_envs.errors import BadInput
from bluff_envs.loading import game_of, parse_agent

_SUITE = yaml.safe_load(files("bluff_envs.arena").joinpath("suite.yaml").read_bytes())
VERSION: int = _SUITE["version"]
GAMES: dict[Game, dict[str, Any]] = {get_game(name): about for name, about in _SUITE["games"].items()}
TABLES: list[tuple[Game, int, str]] = [
    (game, *table) for game, about in GAMES.items() for table in itertools.product(about["players"], about["against"])
]
"""Each one's game, number of players and opponent."""


@dataclass(frozen=True)
class Entry:
    """What gets one score: an agent for each of some games."""

    name: str
    agents: dict[Game, Entrant]

    @property
    def tables(self) -> list[int]:
        return [number for number, (game, _, _) in enumerate(TABLES) if game in self.agents]


@functools.cache
def opponent(name: str, game: Game) -> Entrant:
    return load_entrants([name], game, None)[0]


def suite_game(given: Any) -> Game:
    if (game := load_game(given)) not in GAMES:
        raise BadInput(f"The benchmark has no {game.short_id}, only {_names(GAMES)}. Use evaluate for it.")
    return game


def load_entries(agents: Any, games: list[Game], network: Any) -> tuple[list[Entry], list[str | None]]:
    """Also returns what to type for each agent. Agents of one game each, all different, make one entry together."""
    by_game = isinstance(agents, Mapping)
    listing = listed("agents", list(agents.items()) if by_game else agents)
    given = [(suite_game(each[0]), each[1]) if by_game else _with_its_game(each) for each in listing]
    check_count(given)
    loaded = [_load(each, game, games, network) for game, each in given]
    firsts = [next(iter(each.values())) for each in loaded]
    typed = [
        x.source and f"{game.short_id}={x.source}" if game else x.source
        for x, (game, _) in zip(firsts, given, strict=True)
    ]
    entries = [Entry(first.name, each) for first, each in zip(named_apart(firsts), loaded, strict=True)]
    single = [each for each in entries if len(each.agents) == 1]
    if 1 < len(single) == len(team := {game: x for each in single for game, x in each.agents.items()}):
        name = " + ".join(dict.fromkeys(each.name for each in team.values()))
        entries = [Entry(name, team), *(each for each in entries if len(each.agents) > 1)]
    return entries, typed


def _with_its_game(given: Any) -> tuple[Game | None, Any]:
    """`GAME=AGENT` enters an agent for that game alone."""
    if isinstance(given, str) and not os.path.exists(given):  # noqa: PTH110  (it never raises)
        name, _, agent = given.partition("=")
        for game in GAMES:
            if agent and name.strip().lower() in (game.short_id, game.id):
                return game, agent
    return None, given


def _load(given: Any, game: Game | None, games: list[Game], network: Any) -> dict[Game, Entrant]:
    spec, own = parse_agent(given), list(games)
    if game is not None or spec.kind == "file" or isinstance(given, Agent) or is_sb3_model(given):
        own = [suite_game(game or game_of([given]))]
    elif spec.kind == "shipped":
        own = [each for each in GAMES if is_shipped(spec.source, each)]
    if not (chosen := [each for each in games if each in own]):
        raise BadInput(f"{spec.name} is an agent for {_names(own)}, not {_names(games)}. Leave it out, or --game.")
    first = load_entrants([given], chosen[0], network)[0]
    if spec.runs_code and (isinstance(first.agent, ActingAgent) or first.agent.is_network):
        chosen = chosen[:1]  # it reads one game's observations
    return {chosen[0]: first} | {each: load_entrants([given], each, network)[0] for each in chosen[1:]}


def _names(games: Any) -> str:
    return ", ".join(each.short_id for each in games)
