"""The render modes, the same in every adapter."""

import sys
import time
import warnings
from typing import Any

from bluff_envs.engine.game import Game
from bluff_envs.engine.table import Table
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.errors import unknown, whole_number

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2
SPECTATOR = "spectator"


def metadata(game: Game | None = None) -> dict[str, Any]:
    named = {} if game is None else {"name": f"{game.name}_v{game.version}"}
    return {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS, **named}


class Renderer:
    """Shows a table to `viewer`: "spectator", a seat's number or name, or None for the adapter's default."""

    def __init__(self, mode: str | None, viewer: int | str | None, seats: int) -> None:
        if mode is not None and (not isinstance(mode, str) or mode.strip().lower() not in RENDER_MODES):
            raise unknown("render_mode", mode, RENDER_MODES)
        self.mode = None if mode is None else mode.strip().lower()
        self._default = viewer is None
        self._seat = None if viewer is None else _seat_of(viewer, seats)

    def render(self, table: Table, fps: float, default: int | None = None) -> Any:
        seat = default if self._default else self._seat
        if self.mode == "ansi":
            return table.describe(seat)
        if self.mode == "rgb_array":
            from bluff_envs.viewing import draw

            return draw(table, seat)
        if self.mode == "human":
            from bluff_envs.viewing import show

            show(table, seat)
            if sys.stdout is not None and sys.stdout.isatty():
                time.sleep(1 / fps)
        else:
            warnings.warn(f"render() does nothing without a render_mode: {', '.join(RENDER_MODES)}.", stacklevel=3)
        return None


def _seat_of(viewer: int | str, seats: int) -> int | None:
    if not isinstance(viewer, str):
        return whole_number("viewer", viewer, 0, seats - 1)
    name = viewer.strip().lower()
    if name not in (SPECTATOR, *SEAT_NAMES[:seats]):
        raise unknown("viewer", viewer, (SPECTATOR, *SEAT_NAMES[:seats]))
    return None if name == SPECTATOR else SEAT_NAMES.index(name)
