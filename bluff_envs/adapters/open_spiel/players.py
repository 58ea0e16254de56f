"""Our agents as OpenSpiel's policies and bots, and theirs as our agents."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy

from bluff_envs.adapters.open_spiel.game import HISTORY, SpielGame, state_at
from bluff_envs.adapters.open_spiel.observer import observe
from bluff_envs.agents.agent import Agent, Player
from bluff_envs.agents.bots import RANDOM
from bluff_envs.engine.view import View
from bluff_envs.errors import BadInput, brief
from bluff_envs.loading import load_agent
from bluff_envs.search.beliefs import check_model
from bluff_envs.worlds import sample_worlds


def _load(game: Any, agent: Any, seed: int | None) -> Agent:
    if not isinstance(game, SpielGame):
        raise BadInput(f"game must come from pyspiel.load_game('bluff_...'), not {brief(game)}.")
    return load_agent(agent, game.game, seed)


class _AgentPolicy(Policy):
    def __init__(self, game: Any, agent: Agent) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._agent = agent

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if (seat := state.node.to_act) is None or player_id not in (None, seat):
            return {}
        agent = self._agent.with_seed(0)  # a bot's chances are counted, and must not change from call to call
        if agent.state_size:
            chances = agent.frequencies_at(state.node.shared_table)
        else:
            seen, agent = (
                observe(state.node.shared_table, seat, agent.history),
                agent.under(state.node.shared_table.records),
            )
            chances = agent.action_frequencies(seen["observation"][None], seen["action_mask"][None])[0]
        return {action: float(chances[action] / chances.sum()) for action in state.legal_actions()}


def as_policy(game: Any, agent: Any) -> Any:
    """A policy for all seats. A network's probabilities are exact, and another agent's are counted from its moves."""
    return _AgentPolicy(game, check_model(_load(game, agent, 0)))


class _AgentBot(pyspiel.Bot):
    def __init__(self, agent: Agent) -> None:
        pyspiel.Bot.__init__(self)
        self._agent = agent
        self._players: dict[int, Player] = {}

    def restart(self) -> None:
        self._players = {}

    def restart_at(self, state: Any) -> None:
        self.restart()

    def step(self, state: Any) -> int:
        if (seat := state.node.to_act) is None:
            raise BadInput(f"{self._agent.name} has no move to make: no seat is to act.")
        if seat not in self._players:
            self._players[seat] = self._agent.sit()
        return self._players[seat](state.node.table()).action


def as_bot(game: Any, agent: Any, seed: int | None = None) -> Any:
    """A bot that plays whichever seat is to act. Restart it for each game."""
    return _AgentBot(_load(game, agent, seed))


def _refuse_cpp_search(bot: Any) -> None:
    for kind, module in ((pyspiel.MCTSBot, "mcts"), (pyspiel.ISMCTSBot, "ismcts")):
        if isinstance(bot, kind) or bot is kind:
            raise BadInput(
                f"OpenSpiel's C++ {kind.__name__} crashes on every game that is written in Python. "
                f"Use open_spiel.python.algorithms.{module}.{kind.__name__}."
            )


def _history_for(policy: Any, view: View, name: str) -> int:
    """The `history` of the game that a policy was made for. Another game or table size is refused."""
    own = getattr(policy, "game", None)
    if not isinstance(own, pyspiel.Game):
        return HISTORY
    players = view.options["num_players"]
    if not isinstance(own, SpielGame) or (own.game.id, own.num_players()) != (view.game.id, players):
        raise BadInput(
            f"The policy {name} is for {own.get_type().short_name} with {own.num_players()} players, "
            f"so it cannot play {view.game.short_id} with {players}. Choose its game and number of players."
        )
    return own.history


def as_agent(player: Callable[[Any, int, int], Any] | Any, name: str = "open_spiel") -> type:
    """An agent from a policy, or from a function of the game, a seat and a seed that makes a bot for one game.

    It is given a state in which the hidden cards are dealt anew, so even a bot that looks at them learns nothing.
    """
    _refuse_cpp_search(player)
    if isinstance(player, pyspiel.Bot) or not (hasattr(player, "action_probabilities") or callable(player)):
        raise BadInput(
            f"as_agent takes a policy, or a function that makes a bot for each seat and game, not {brief(player)}. "
            "Write it as lambda game, seat, seed: ..."
        )

    class Seated:
        bot: Any = None

        def choose(self, view: View) -> int:
            state = state_at(sample_worlds(view, None, RANDOM, 1, view.seed)[0], _history_for(player, view, name))
            if hasattr(player, "action_probabilities"):
                actions, chances = zip(*player.action_probabilities(state).items(), strict=True)
                return int(np.random.default_rng(view.seed).choice(actions, p=np.divide(chances, sum(chances))))
            if self.bot is None:
                self.bot = player(state.get_game(), view.seat, view.seed)
            _refuse_cpp_search(self.bot)
            return int(self.bot.step(state))

    Seated.__name__ = name
    return Seated
