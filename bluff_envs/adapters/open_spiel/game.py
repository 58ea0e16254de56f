"""Our games and their trees as OpenSpiel's games and states."""

import functools
import json
import urllib.parse
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyspiel

from bluff_envs.adapters.open_spiel.limits import limits_of, most_outcomes
from bluff_envs.adapters.open_spiel.observer import Observer
from bluff_envs.agents.bots import RANDOM, load_bot
from bluff_envs.engine.game import Game, get_game, registered_id
from bluff_envs.engine.history import check_history
from bluff_envs.engine.table import Table
from bluff_envs.engine.tree import Node
from bluff_envs.errors import BadInput, brief, unknown
from bluff_envs.search.beliefs import Beliefs

HISTORY = 32
"""The events in an information-state tensor, by default."""
_PARTICLES = 64
_Kind = pyspiel.GameType


def _name(game: Game) -> str:
    return f"bluff_{game.short_id.replace('-', '_')}"


def _defaults(game: Game) -> dict[str, Any]:
    own = {option.name: option.default for option in game.options}
    return {"players": game.default_players, "history": HISTORY, "setup": "none", **own}


def _game_type(game: Game, zero_sum: bool) -> Any:
    return _Kind(
        short_name=_name(game),
        long_name=f"{game.shown_name} (bluff_envs)",
        dynamics=_Kind.Dynamics.SEQUENTIAL,
        chance_mode=_Kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=_Kind.Information.IMPERFECT_INFORMATION,
        utility=_Kind.Utility.ZERO_SUM if zero_sum else _Kind.Utility.GENERAL_SUM,
        reward_model=_Kind.RewardModel.TERMINAL,
        max_num_players=game.players[-1],
        min_num_players=game.players[0],
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_defaults(game),
    )


def register(game: Game) -> None:
    # OpenSpiel keeps this until after Python has shut down, which a class survives and a function does not.
    maker = type(_name(game), (SpielGame,), {"game": game})
    pyspiel.register_game(_game_type(game, zero_sum=False), maker)


def load_game(
    game: str | Game, players: int | None = None, setup: Mapping[str, Any] | None = None, **options: Any
) -> Any:
    """`pyspiel.load_game` with a Table's arguments, and `history`."""
    described = get_game(registered_id(get_game(game)))
    given = {"players": options.pop("num_players", players), "history": check_history(options.pop("history", HISTORY))}
    checked = _rules(Table(described, given["players"], 0, setup, **options))
    parameters = given | checked | {"players": checked["num_players"]}
    del parameters["num_players"]
    if setup is not None:
        parameters["setup"] = json.dumps(dict(setup), default=lambda value: value.tolist())
    return pyspiel.load_game(_name(described), parameters)


def state_at(table: Table, history: int = HISTORY) -> Any:
    """The state where a table stands, with `history` events in its tensor. Its `history()` of actions starts there."""
    node = Node.at(table)
    state = _loaded(table.game, (*_rules(table).items(), ("history", check_history(history)))).new_initial_state()
    state.node = node
    return state


def _rules(table: Table) -> dict[str, Any]:
    """Its options, but for table talk, which OpenSpiel has no place for."""
    return {name: value for name, value in table.options.items() if name != "talk"}


@functools.lru_cache(32)
def _loaded(game: Game, options: tuple[tuple[str, Any], ...]) -> Any:
    return load_game(game, **dict(options))


@functools.lru_cache(64)
def _root_and_info(game: Game, options: tuple[tuple[str, Any], ...], setup: str) -> tuple[Node, bool, Any]:
    try:
        given = None if setup == "none" else json.loads(setup)
    except (ValueError, RecursionError):
        raise BadInput(f"setup must be JSON, not {brief(setup)}.") from None
    checked: dict[str, Any] = game.check_options(dict(options))
    root, limits = Node(game, setup=given, **checked), limits_of(game, checked)
    info = pyspiel.GameInfo(
        num_distinct_actions=len(game.moves),
        max_chance_outcomes=most_outcomes(root),
        num_players=checked["num_players"],
        min_utility=limits.lowest,
        max_utility=limits.highest,
        utility_sum=0.0 if limits.zero_sum else None,
        max_game_length=limits.moves,
    )
    return root, limits.zero_sum, info


def _unpickle(name: str, parameters: dict[str, Any]) -> Any:
    """A process that loads the pickle imports this module, which registers the games."""
    return pyspiel.load_game(name, parameters)


class SpielGame(pyspiel.Game):
    game: Game

    def __init__(self, parameters: Mapping[str, Any] | None = None) -> None:
        given = _defaults(self.game) | dict(parameters or {})
        for name in given.keys() - _defaults(self.game).keys():
            raise unknown(f"parameter of {_name(self.game)}:", name, _defaults(self.game))
        options = {option.name: given[option.name] for option in self.game.options} | {"num_players": given["players"]}
        setup = urllib.parse.unquote(given["setup"])
        self.root, zero_sum, info = _root_and_info(self.game, tuple(options.items()), setup)
        self.history = check_history(given["history"])
        given["setup"] = urllib.parse.quote(setup, safe="")  # a game's string splits at commas and brackets
        super().__init__(_game_type(self.game, zero_sum), info, given)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (_name(self.game), self.get_parameters())

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return int(min(self.max_game_length() * self.max_chance_outcomes(), 10**9))

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        """An observer of all that one seat sees. For any other kind, OpenSpiel expects None."""
        if isinstance(iig_obs_type, dict):  # OpenSpiel's call without a type
            iig_obs_type, params = None, iig_obs_type
        private = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params:
            raise BadInput(f"An observer here takes no parameters, but got {brief(params)}.")
        if iig_obs_type and not (iig_obs_type.public_info and iig_obs_type.private_info == private):
            return None
        return Observer(self.game, bool(iig_obs_type and iig_obs_type.perfect_recall), self.history)


class SpielState(pyspiel.State):
    """OpenSpiel copies and serialises a state through its attributes. The only one is a node, which never changes."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.node = game.root

    def current_player(self) -> int:
        if self.node.is_chance:
            return int(pyspiel.PlayerId.CHANCE)
        return int(pyspiel.PlayerId.TERMINAL) if self.node.to_act is None else self.node.to_act

    def is_terminal(self) -> bool:
        return not self.node.is_chance and self.node.to_act is None

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(each.id, each.chance) for each in self.node.outcomes()]

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal_actions()

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return next((each.name for each in self.node.outcomes() if each.id == action), f"outcome {action}")
        table = self.node.shared_table
        return table.move_name(action) if table and player == self.node.to_act else self.node.game.move_names[action]

    def returns(self) -> list[float]:
        return [0.0] * self.num_players() if self.node.shared_table is None else self.node.shared_table.rewards

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "SpielState":
        """A state that `player` cannot tell from this one, drawn as if the others played at random."""
        if self.node.is_chance or (table := self.node.shared_table) is None:
            raise BadInput("A state in the middle of a draw cannot be resampled. Apply an outcome first.")
        rng = np.random.default_rng(int(sampler() * 2**53))
        state = self.get_game().new_initial_state()
        state.node = Node.at(_beliefs_at(self.node, player).tables(table, player, 1, rng)[0])
        return state  # type: ignore[no-any-return]

    def __str__(self) -> str:
        table = "" if self.node.shared_table is None else self.node.shared_table.describe()
        return table + (f"\nDrawing, after the outcomes {list(self.node.drawn)}." if self.node.is_chance else "")


@functools.lru_cache(4)
def _beliefs_at(node: Node, player: int) -> Beliefs:
    """A search resamples one state many times."""
    return Beliefs(load_bot(node.game, RANDOM, 0), fewest=_PARTICLES)
