"""What every game shares. The names here are the toolkit for writing a game."""

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.events import (
    CAUGHT,
    CHALLENGED,
    FIRST_GAME_EVENT,
    UPHELD,
    EventKind,
    all_but,
    emit,
    mark_claim,
    only,
)
from bluff_envs.engine.game import HIDDEN, Bot, Game, Horizon, Limits, Position
from bluff_envs.engine.hands import Hands
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.options import Option
from bluff_envs.engine.randomness import below, chance, draw_card, shuffle, uniform
from bluff_envs.engine.scene import Face, Place, Scene
from bluff_envs.engine.state import NOBODY, State, eliminate, finish, next_living, sit_out, truncate

__all__ = [
    "CAUGHT",
    "CHALLENGED",
    "FIRST_GAME_EVENT",
    "HIDDEN",
    "NOBODY",
    "UPHELD",
    "Bot",
    "EventKind",
    "Face",
    "Field",
    "Game",
    "Hands",
    "Horizon",
    "Layout",
    "Limits",
    "Option",
    "Place",
    "Position",
    "Scene",
    "State",
    "all_but",
    "below",
    "chance",
    "draw_card",
    "eliminate",
    "emit",
    "finish",
    "mark_claim",
    "next_living",
    "only",
    "rule",
    "shuffle",
    "sit_out",
    "truncate",
    "uniform",
]
