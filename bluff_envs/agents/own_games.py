"""A user's own game, named as `file.py:name` or `module:name`."""

from typing import Any

from bluff_envs.engine.game import Game, get_game, register_game
from bluff_envs.errors import BadInput, brief
from bluff_envs.importing import import_named, names_code

_SOURCES: dict[str, str] = {}
"""By id, the text that each imported game was named by."""


def load_game(game: Any) -> Game:
    """`get_game` for an argument or a flag, which may name code. Never give it text from a stored file."""
    if not isinstance(game, str):
        return get_game(game)
    if game.strip().lower().endswith(".py"):
        raise BadInput(f"{game} is a file, so name the Game in it too, as in {game}:GAME.")
    if not names_code(game):
        return get_game(game)
    found = import_named(game)
    if not isinstance(found, Game):
        raise BadInput(f"{game} is {brief(found)}, not a Game. Give the name that holds the bluff_envs.Game.")
    _SOURCES[register_game(found).id] = game
    return found


def game_source(game: Game) -> str | None:
    """The text that imports this game in another process, if it came from one."""
    return _SOURCES.get(game.id)
