"""The trained agents that come with the package. Each has a folder beside this file, with its weights and configs."""

import os
from importlib.resources import files
from pathlib import Path

from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput

PRETRAINED, CHAMPION = "pretrained", "champion"
CHAMPIONS = ("champion-v1",)
"""Oldest first. CHAMPION stands for the last."""


def shipped_name(given: object) -> str | None:
    """The pinned name of the agent that this names, or None. A user's own file called `champion` comes first."""
    name = given.strip().lower() if isinstance(given, str) else ""
    if name in (CHAMPION, *CHAMPIONS) and not os.path.exists(str(given)):  # noqa: PTH110
        return CHAMPIONS[-1] if name == CHAMPION else name
    return PRETRAINED if name == PRETRAINED else None


def is_shipped(name: str, game: Game) -> bool:
    return _file(name, game.short_id).is_file()


def shipped_files(name: str, game: Game) -> list[Path]:
    """Its checkpoint, and after that the one for tables of two if it has another for those."""
    if not is_shipped(name, game):
        raise BadInput(f"There is no {name} agent for {game.short_id}. Train one, or name a bot.")
    return [file for file in (_file(name, game.short_id), _file(name, f"{game.short_id}-duel")) if file.is_file()]


def _file(name: str, stem: str) -> Path:
    return Path(str(files("bluff_envs.agents") / name / f"{stem}.safetensors"))
