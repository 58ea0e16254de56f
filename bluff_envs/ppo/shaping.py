"""Reward shaping: a weight for the change in named observation fields."""

import re
from collections.abc import Mapping

import numpy as np

from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.errors import BadInput, unknown

_ENTRY = re.compile(r"(\w+)\[(\d{1,6})\]")


def shaping_weights(game: Game, shaping: Mapping[str, float]) -> Floats:
    """A vector whose dot product with an observation is the weighted sum of the named fields, in the game's units.

    `name[i]` is entry i of a field. A bare name is the sum, or entry 0 (the seat's own) where there are six.
    """
    layout = game.observation
    weights = np.zeros(layout.size, np.float32)
    fields = {each.name: each for each in layout.fields}
    for key, weight in shaping.items():
        indexed = _ENTRY.fullmatch(key)
        name = indexed[1] if indexed else key
        if name not in fields:
            raise unknown(f"{game.name} observation field in shaping:", name, fields)
        shape = fields[name].shape or (1,)
        entries = weights[layout.slices[name]].reshape(shape)
        if indexed and int(indexed[2]) >= shape[0]:
            raise BadInput(f"shaping names {key}, but {name} has only the entries 0 to {shape[0] - 1}.")
        entries[int(indexed[2]) if indexed else 0 if shape[0] == MAX_SEATS else slice(None)] += weight
    return weights * layout.divisors
