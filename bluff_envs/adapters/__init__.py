"""Any registered game as a PettingZoo, Gymnasium or SB3 environment. `docs/reference/environments.md` is the guide."""

from typing import TYPE_CHECKING, Any

from bluff_envs.adapters.aec import env, raw_env
from bluff_envs.adapters.parallel import parallel_env

if TYPE_CHECKING:
    from bluff_envs.adapters.sb3 import SB3VecEnv

__all__ = ["SB3VecEnv", "env", "parallel_env", "raw_env"]


def __getattr__(name: str) -> Any:
    if name != "SB3VecEnv":
        raise AttributeError(f"module 'bluff_envs.adapters' has no attribute {name!r}")
    from bluff_envs.adapters.sb3 import SB3VecEnv  # needs torch

    return SB3VecEnv
