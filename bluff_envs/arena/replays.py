"""A released import path."""

from bluff_envs.replays.format import Move, Replay, ReplayWriter, read_replays  # noqa: F401
