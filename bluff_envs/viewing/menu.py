"""The moves that a person may make: listing them, and understanding what is typed."""

import difflib
import re
from collections.abc import Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.table import Table as Grid
from rich.text import Text

from bluff_envs.engine.scene import Scene
from bluff_envs.engine.text import moves_text
from bluff_envs.errors import IllegalMove, brief
from bluff_envs.viewing.terminal import plain

COMMANDS = ("hint", "rules", "log", "help", "quit")


class Menu:
    def __init__(self, moves: Sequence[str], scene: Scene) -> None:
        self.moves = list(moves)
        self._help = scene.move_help
        self.numbered = scene.numbered and not any(_is_number(move.split()[-1]) for move in moves)

    def listing(self) -> RenderableType:
        """The moves, with one explanation for each run that differs only in its target or amount."""
        grid = Grid.grid(padding=(0, 2))
        for _, group in groupby(self.moves, lambda move: (move.split()[0], self._meaning(move))):
            run = list(group)
            moves = Text("\n").join(map(self._item, run)) if self.numbered else plain(f"  {moves_text(run)}", "cyan")
            grid.add_row(moves, plain(self._meaning(run[0]), "dim"))
        return grid

    def _meaning(self, move: str) -> str:
        return self._help.get(move, self._help.get(move.split()[0], ""))

    def _item(self, move: str) -> Text:
        return Text.assemble((f"{self.moves.index(move) + 1:>3} ", "bold"), plain(move, "cyan"))

    def read(self, typed: str) -> str:
        """The move that a number or a name stands for. "steal 2" will do, and so will a first word that is enough."""
        if _is_number(typed):
            return self._by_number(int(typed))
        for spell in (str, lambda move: move.replace("player_", ""), lambda move: move.split()[0]):
            matches = [move for move in self.moves if _squeezed(spell(move)) == _squeezed(typed)]
            if len(matches) == 1:
                return matches[0]
        if alike := [move for move in self.moves if _stem(move).split()[:1] == _stem(typed).split()[:1]]:
            raise IllegalMove(f"{brief(typed)} is not a legal move. Choose from: {moves_text(alike)}.")
        # Only words are guessed at: a number that is spelt nearly the same is a very different move.
        nearest = difflib.get_close_matches(_stem(typed[:80]), [*map(_stem, self.moves), *COMMANDS], n=1)
        guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise IllegalMove(f"{brief(typed)} is not a legal move.{guess} Choose from: {moves_text(self.moves)}.")

    def _by_number(self, number: int) -> str:
        if not self.numbered:
            named = [repr(move) for move in self.moves if move.endswith(f" {number}")]
            example = f", such as {named[0]}" if named else f": {moves_text(self.moves)}"
            raise IllegalMove(f"Type a move's name{example}.")
        if not 1 <= number <= len(self.moves):
            raise IllegalMove(f"There is no move {number}. Type a number from 1 to {len(self.moves)}, or a name.")
        return self.moves[number - 1]


def _is_number(text: str) -> bool:
    return text.removeprefix("-").isdecimal() and len(text) < 10


def _stem(text: str) -> str:
    """A move without its amount or target."""
    return re.split(r"player|-?\d", text.lower(), maxsplit=1)[0].strip()


def _squeezed(text: str) -> str:
    return "".join(text.lower().replace("_", " ").split())
