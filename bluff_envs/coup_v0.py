"""Coup for PettingZoo.

Every environment takes the game's options, and `illegal_move`, `history`, `mask_in`, `render_mode`, `viewer`, `match`,
`event_rewards` and `reward_fn`.
"""

from typing import Any

from bluff_envs import adapters
from bluff_envs.adapters.aec import TurnEnv
from bluff_envs.adapters.manual import manual
from bluff_envs.adapters.parallel import SimultaneousEnv
from bluff_envs.engine.game import get_game

__doc__ = f"{__doc__ or ''}\n{manual(get_game('coup-v0'))}"
__all__ = ["env", "parallel_env", "raw_env"]


def env(**options: Any) -> TurnEnv:
    """The AEC environment. An illegal move forfeits the game."""
    return adapters.env("coup-v0", **options)


def raw_env(**options: Any) -> TurnEnv:
    """The AEC environment. An illegal move raises IllegalMove."""
    return adapters.raw_env("coup-v0", **options)


def parallel_env(**options: Any) -> SimultaneousEnv:
    """The parallel environment, in which the seats that are not to act play the no-op."""
    return adapters.parallel_env("coup-v0", **options)
