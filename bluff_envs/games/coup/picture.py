"""A Coup position as a scene."""

from collections.abc import Sequence

from bluff_envs.engine.game import HIDDEN, Position
from bluff_envs.engine.scene import Face, Place, Scene
from bluff_envs.games.coup.text import QUESTIONS, standing


def scene(position: Position, names: Sequence[str]) -> Scene:
    places = []
    for hand, lost, coins in zip(position["hands"], position["lost"], position["coins"], strict=True):
        cards = [Face("", "hidden") if card == HIDDEN else Face(card) for card in hand]
        places.append(Place(cards + [Face(card, "lost") for card in lost], {"coins": coins}))
    deck = Face("", "hidden", f"deck: {len(position['deck'])}")
    return Scene(places, [deck], standing(position, names), QUESTIONS.get(position["phase"], ""))
