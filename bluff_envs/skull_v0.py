"""Skull for PettingZoo."""

from bluff_envs.adapters.entry import entry_points

__all__ = ["env", "parallel_env", "raw_env"]
env, raw_env, parallel_env = entry_points(__name__)
