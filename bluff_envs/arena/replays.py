"""A released import path."""

from bluff_envs.replays.format import Move, Replay  # noqa: F401
from bluff_envs.replays.storage import ReplayWriter, read_replay, read_replays  # noqa: F401
