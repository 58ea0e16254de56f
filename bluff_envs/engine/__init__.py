"""What every game shares. The names here are the toolkit for writing a game, which `docs/reference/games.md` lists."""

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.events import (
    CAUGHT,
    CHALLENGED,
    FIRST_GAME_EVENT,
    UPHELD,
    Event,
    EventKind,
    all_but,
    emit,
    mark_claim,
    only,
)
from bluff_envs.engine.game import HIDDEN, Bot, Game, Horizon, Limits, Position, Trait
from bluff_envs.engine.hands import Hands
from bluff_envs.engine.hidden import HiddenHands
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.options import Option
from bluff_envs.engine.randomness import below, chance, draw_card, shuffle, uniform
from bluff_envs.engine.scene import Face, Place, Scene, described_by
from bluff_envs.engine.setup import card_ids, check_keys, choose_start, per_seat
from bluff_envs.engine.state import (
    MAX_SEATS,
    NOBODY,
    State,
    count_living,
    eliminate,
    finish,
    next_living,
    place_of,
    seat_at,
    sit_out,
    truncate,
    win,
)

__all__ = [
    "CAUGHT",
    "CHALLENGED",
    "FIRST_GAME_EVENT",
    "HIDDEN",
    "MAX_SEATS",
    "NOBODY",
    "UPHELD",
    "Bot",
    "Event",
    "EventKind",
    "Face",
    "Field",
    "Game",
    "Hands",
    "HiddenHands",
    "Horizon",
    "Layout",
    "Limits",
    "Option",
    "Place",
    "Position",
    "Scene",
    "State",
    "Trait",
    "all_but",
    "below",
    "card_ids",
    "chance",
    "check_keys",
    "choose_start",
    "count_living",
    "described_by",
    "draw_card",
    "eliminate",
    "emit",
    "finish",
    "mark_claim",
    "next_living",
    "only",
    "per_seat",
    "place_of",
    "rule",
    "seat_at",
    "shuffle",
    "sit_out",
    "truncate",
    "uniform",
    "win",
]
