"""What PettingZoo's users expect of a module such as `coup_v0`."""

import sys
from collections.abc import Callable
from typing import Any

from bluff_envs.adapters import aec, parallel
from bluff_envs.adapters.manual import manual
from bluff_envs.engine.game import get_game

_SHARED = """Every environment takes the game's options, and `illegal_move`, `history`, `mask_in`, `render_mode`,
`viewer`, `match`, `event_rewards` and `reward_fn`."""


def entry_points(
    module: str,
) -> tuple[Callable[..., aec.TurnEnv], Callable[..., aec.TurnEnv], Callable[..., parallel.SimultaneousEnv]]:
    """For the module of this name: `env`, `raw_env` and `parallel_env`. Its docstring gains the game's manual."""
    game = get_game(module.rpartition(".")[2])
    sys.modules[module].__doc__ = f"{sys.modules[module].__doc__ or ''}\n\n{_SHARED}\n\n{manual(game)}"

    def env(**options: Any) -> aec.TurnEnv:
        """The AEC environment. An illegal move forfeits the game."""
        return aec.env(game, **options)

    def raw_env(**options: Any) -> aec.TurnEnv:
        """The AEC environment. An illegal move raises IllegalMove."""
        return aec.raw_env(game, **options)

    def parallel_env(**options: Any) -> parallel.SimultaneousEnv:
        """The parallel environment, in which the seats that are not to act play the no-op."""
        return parallel.parallel_env(game, **options)

    for each in (env, raw_env, parallel_env):  # so that they pickle by name
        each.__module__, each.__qualname__ = module, each.__name__
    return env, raw_env, parallel_env
