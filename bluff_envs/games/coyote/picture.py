"""A Coyote position as a scene."""

from collections.abc import Sequence

from bluff_envs.engine.events import Card
from bluff_envs.engine.game import HIDDEN, Position
from bluff_envs.engine.scene import Face, Place, Scene
from bluff_envs.games.coyote.text import QUESTIONS, standing


def scene(position: Position, names: Sequence[str]) -> Scene:
    places = [
        Place(
            [] if card is None else [_face(card)], {"open": position["open"][seat], "closed": position["closed"][seat]}
        )
        for seat, card in enumerate(position["cards"])
    ]
    centre = [_face(position[key], key) for key in ("centre", "extra", "replacement") if position[key] is not None]
    return Scene(places, centre, standing(position, names), QUESTIONS.get(position["phase"], ""))


def _face(card: Card, caption: str = "") -> Face:
    return Face("", "hidden", caption) if card == HIDDEN else Face(str(card), "up", caption)
