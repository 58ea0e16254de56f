"""A released import path."""

from bluff_envs.ppo.losses import *  # noqa: F403
