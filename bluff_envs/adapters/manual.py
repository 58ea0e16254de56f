"""A game's rules, moves and observation as the docstring of a module, where PettingZoo's tutorials look for them."""

import sys
import types
from typing import Any

from bluff_envs.engine.game import Game


def manual(game: Game) -> str:
    moves: dict[str, list[int]] = {}
    for action, name in enumerate(game.move_names):
        moves.setdefault(name.partition(" +")[0], []).append(action)
    lines = [game.rules.strip(), "", "OPTIONS, with the defaults that these rules describe."]
    lines += [f"  {each.name} = {each.default}: {each.doc}" for each in game.all_options.values()]
    lines += ["", "MOVES, by action id. The action mask has a 1 for each one that is legal."]
    for ids in moves.values():
        ends = dict.fromkeys((ids[0], ids[-1]))
        lines.append(f"  {' to '.join(map(str, ends))}: {' to '.join(game.move_names[each] for each in ends)}")
    lines += [f"  {game.move_notes}"] * bool(game.move_notes)
    lines += ["", "OBSERVATION: a vector with these fields, by index. Each is divided by the number after it."]
    for field in game.observation.fields:
        place = game.observation.slices[field.name]
        span = " to ".join(map(str, dict.fromkeys((place.start, place.stop - 1))))
        lines.append(f"  {span}: {field.name} / {field.divisor:g}: {field.doc}")
    lines += [f"  {game.observation_notes}"] * bool(game.observation_notes)
    return "\n".join([*lines, f"  The cards, in order: {', '.join(map(str, game.cards))}."])


class Documented:
    """`inspect.getmodule(env).__doc__` is its game's manual, though all games share the env's class."""

    game: Game

    def _point_to_manual(self) -> None:
        name = f"bluff_envs.{self.game.name}_v{self.game.version}"
        if name not in sys.modules:  # the package's own games have a module of this name
            sys.modules[name] = types.ModuleType(name, manual(self.game))
        vars(self)["__module__"] = name

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._point_to_manual()
