"""The trained agents that come with the package. Each has a folder beside this file, with its weights and configs."""

import os
from importlib.resources import files
from pathlib import Path

from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput

PRETRAINED, CHAMPION = "pretrained", "champion"
CHAMPIONS = ("champion-v1", "champion-v2")
"""Oldest first. CHAMPION stands for the last."""
ANY_SIZE = 0


def shipped_name(given: object) -> str | None:
    """The pinned name of the agent that this names, or None. A user's own file called `champion` comes first."""
    name = given.strip().lower() if isinstance(given, str) else ""
    if name in (CHAMPION, *CHAMPIONS) and not os.path.exists(str(given)):  # noqa: PTH110
        return CHAMPIONS[-1] if name == CHAMPION else name
    return PRETRAINED if name == PRETRAINED else None


def is_shipped(name: str, game: Game) -> bool:
    return _file(name, game.short_id).is_file()


def shipped_files(name: str, game: Game) -> dict[int, Path]:
    """Its checkpoint for ANY_SIZE, and then by number of players those that replace it at one size of table."""
    if not is_shipped(name, game):
        raise BadInput(f"There is no {name} agent for {game.short_id}. Train one, or name a bot.")
    sized = {size: _file(name, f"{game.short_id}-{size_label(size)}") for size in game.players}
    return {ANY_SIZE: _file(name, game.short_id)} | {size: file for size, file in sized.items() if file.is_file()}


def critic_file(checkpoint: Path) -> Path:
    """Where a shipped checkpoint's critic lies, if one was fitted to it after its release."""
    return checkpoint.parent / "critics" / checkpoint.name


def size_label(players: int) -> str:
    """What a network for one size of table is called, in the name of its file and in an agent's `training`."""
    return "duel" if players == 2 else f"{players}_players"


def _file(name: str, stem: str) -> Path:
    return Path(str(files("bluff_envs.agents") / name / f"{stem}.safetensors"))
