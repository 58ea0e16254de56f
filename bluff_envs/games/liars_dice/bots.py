"""The bots of Liar's Dice: one script, which weighs each bid against a challenge, in dice won and lost."""

import math
from typing import Any

import numpy as np

from bluff_envs.engine import MAX_SEATS, Trait, below, chance, rule
from bluff_envs.games.liars_dice.observation import AT_LEAST
from bluff_envs.games.liars_dice.rules import CHALLENGE, MOST
from bluff_envs.games.places import count_rivals

TRAITS = (
    Trait("bluff", "probability, each turn, of bidding as if it held two more of some face", high=0.8, skew=2),
    Trait("doubt", "how much it adds to the worth of a challenge", high=0.6, skew=2),
    Trait("trust", "how far it takes a seat's bids to show its dice", skew=2),
    Trait("nerve", "how far it counts on a plausible bid to pass unchallenged", skew=2),
    Trait("leap", "how much it dislikes a low bid, after which its turn may come again", high=0.4),
)
HONEST = {"bluff": 0.0, "doubt": 0.0, "trust": 0.0, "nerve": 0.0, "leap": 0.1}
STYLES = {
    "honest": HONEST,
    "bluffer": HONEST | {"bluff": 0.5},
    "skeptic": HONEST | {"doubt": 0.4},
    "expert": {"bluff": 0.02, "doubt": 0.0, "trust": 0.79, "nerve": 0.61, "leap": 0.17},
}


@rule
def _at_least(o: Any, face: int, share: float, trust: float) -> Any:
    """The probability that the others hold at least each number of a face. One who bid it is taken to hold more."""
    odds, dice = np.zeros(2 * MOST), 0
    odds[0] = 1
    for place in range(1, MAX_SEATS):
        tilt = 1.0
        if o.highest[place].any():
            tilt = 1 + 2 * trust if o.highest[place, face] else 1 - trust / 2
        hit = share * tilt / (share * tilt + 1 - share)
        for _ in range(int(o.dice_left[place])):
            dice += 1
            for hits in range(dice, 0, -1):
                odds[hits] = odds[hits] * (1 - hit) + odds[hits - 1] * hit
    return odds


@rule
def play_style(o: Any, mask: Any, style: Any, dice: Any) -> int:
    faces, total, gain = int(o.faces), min(int(o.unseen + o.dice_left[0]), MOST), 1 / count_rivals(o)
    pretended = below(dice, faces) if chance(dice, style.bluff) else -1
    best, best_worth = CHALLENGE, -np.inf
    for face in range(faces):
        twice = int(o.wild.any() and not o.wild[face])
        odds, own = _at_least(o, face, (1 + twice) / faces, style.trust), int(o.matches[face])
        if o.face[face]:
            holds = odds[max(int(o.quantity) - own, 0)]
            worth = (1 - holds) * gain - holds + style.doubt
            if worth > best_worth:
                best, best_worth = CHALLENGE, worth
        for step in range(MOST):
            if not mask[face * MOST + step]:
                break
            quantity = int(o.lowest[face]) + step
            holds = odds[max(quantity - own - 2 * (face == pretended), 0)]
            plausible = float(AT_LEAST[faces, twice, total, quantity])
            passes = style.nerve / (1 + math.exp(8 * (0.4 - plausible)))
            worth = (1 - passes) * (holds * gain - (1 - holds)) - style.leap * plausible**4
            if worth > best_worth:
                best, best_worth = face * MOST + step, worth
    return best
