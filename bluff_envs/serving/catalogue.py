"""The games and agents that a browser may choose from. Only the command line adds to them."""

import contextlib
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.bots import ladder
from bluff_envs.agents.shipped import CHAMPION, CHAMPIONS, PRETRAINED, is_shipped
from bluff_envs.engine.game import Game, registered_games
from bluff_envs.engine.table import Table
from bluff_envs.errors import BadInput, brief, printable
from bluff_envs.loading import game_for, load_agent, parse_agent
from bluff_envs.serving.choices import rules_for_buttons
from bluff_envs.serving.limits import Refusal
from bluff_envs.viewing.lineup import PERSON


class Catalogue:
    def __init__(self, agents: Sequence[Any] = (), game: str | Game | None = None, network: Any = None) -> None:
        self.first = game_for(game, list(agents))
        self._games = {each.id: each for each in (self.first, *registered_games())}
        self._agents: dict[str, dict[str, Agent]] = {key: {} for key in self._games}
        for given in agents:
            if any(parse_agent(given, each).is_built_in for each in self._games.values()):
                self._add_everywhere(given)
            elif parse_agent(given).kind == "llm":
                self._add_everywhere(given)
                load_agent(given, self.first).sit()(Table(self.first))  # so that a wrong key or model stops it now
            else:
                self._add(load_agent(given, game_for(game, [given]), network=network))
        for each in self._games.values():
            shipped = [name for name in (*reversed(CHAMPIONS), PRETRAINED) if is_shipped(name, each)]
            for name in (*shipped, *reversed(ladder(each))):
                self._add(load_agent(name, each))

    def _add_everywhere(self, name: str) -> None:
        """For an agent of several games. It must suit the first, and joins every other one that has it."""
        self._add(load_agent(name, self.first))
        for game in self._games.values():
            with contextlib.suppress(BadInput):
                self._add(load_agent(name, game))

    def _add(self, agent: Agent) -> None:
        own = self._agents[agent.game.id]
        if any(each.name == agent.name for each in own.values()):
            return
        parts = (not agent.is_language_model and PurePath(agent.name).parts) or (agent.name,)
        labels = [printable("/".join(parts[-count:])) for count in range(1, len(parts) + 1)]
        taken = {*own, PERSON, *(name for name in (*ladder(agent.game), *CHAMPIONS, PRETRAINED) if name != agent.name)}
        own[next((label for label in labels if label not in taken), f"{labels[0]} ({len(own) + 1})")] = agent

    def game(self, key: object) -> Game:
        key = next((game.id for game in self._games.values() if key == game.short_id), key)
        if not isinstance(key, str) or key not in self._games:
            raise Refusal(400, f"There is no game {brief(key)} here. Choose from: {', '.join(self._games)}.")
        return self._games[key]

    def agent(self, game: Game, label: object) -> Agent:
        own = self._agents[game.id]
        if label == CHAMPION and CHAMPION not in own:
            label = CHAMPIONS[-1]
        if not isinstance(label, str) or label not in own:
            raise Refusal(400, f"There is no agent {brief(label)} here. Choose from: {', '.join(own)}.")
        return own[label]

    def labels(self, game: Game) -> list[str]:
        """Those of the command line first, and then the strongest."""
        return list(self._agents[game.id])

    def loaded_as(self, game: Game, name: str) -> Agent | None:
        """The agent that a stored table names, if this server has it."""
        return next((agent for agent in self._agents[game.id].values() if agent.name == name), None)

    def label_of(self, game: Game, name: str) -> str:
        return next((label for label, agent in self._agents[game.id].items() if agent.name == name), name)

    def adviser(self, game: Game) -> tuple[str, Agent]:
        """Who gives hints: the first network, or else the strongest bot."""
        for label, agent in self._agents[game.id].items():
            model = agent.without_search
            if model.is_network and not (model.needs_view or model.has_memory):
                return label, model
        return ladder(game)[-1], self._agents[game.id][ladder(game)[-1]]

    def listing(self) -> list[dict[str, Any]]:
        return [
            {
                "id": game.id,
                "name": game.shown_name + game.short_id.removeprefix(game.name),
                "variants": game.variants,
                "players": list(game.players),
                "default_players": game.default_players,
                "agents": self.labels(game),
                "rules": game.rules,
                "page_rules": rules_for_buttons(game.rules),
            }
            for game in self._games.values()
        ]
