"""What one seat knows of a game of Liar's Dice."""

import math
from typing import Any

import numpy as np

from bluff_envs.engine import MAX_SEATS, Field, Layout, State, count_living, rule, seat_at
from bluff_envs.games.liars_dice.rules import BARRED, FACES, MAX_DICE, MOST, NO_WILD, lowest, matches, wild_face

AT_LEAST = np.zeros((FACES + 1, 2, MOST + 1, 2 * BARRED + 1), np.float32)
"""By the faces of a die, whether two of them count, and the dice: the probability that at least so many count."""
for _faces, _twice, _dice in np.ndindex(FACES - 1, 2, MOST + 1):
    _p = (1 + _twice) / (_faces + 2)
    _exactly = [math.comb(_dice, hits) * _p**hits * (1 - _p) ** (_dice - hits) for hits in range(_dice + 1)]
    AT_LEAST[_faces + 2, _twice, _dice, : _dice + 1] = np.cumsum(_exactly[::-1])[::-1]

_FACES, _SEATS = (FACES,), (MAX_SEATS,)
OBSERVATION = Layout(
    [
        Field("hand", "own dice, by face", _FACES, high=MAX_DICE, unit=1),
        Field("matches", "own dice that count as each face, wild ones included", _FACES, high=MAX_DICE, unit=2),
        Field("wild", "one-hot, the wild face, if there is one", _FACES),
        Field("faces", "the faces of a die", high=FACES),
        Field("num_players", "the size of the table", high=MAX_SEATS),
        Field("to_act", "1 if the observer is to act"),
        Field("alive", "1 for each place that holds a living seat", _SEATS),
        Field("dice_left", "each seat's number of dice", _SEATS, high=MAX_DICE, unit=2),
        Field("unseen", "the other seats' dice together", high=MOST, unit=8),
        Field("quantity", "of the standing bid, or 0", high=MOST, unit=4),
        Field("face", "one-hot, the face of the standing bid", _FACES),
        Field("needed", "how many of the unseen dice that bid needs", low=-MAX_DICE, high=MOST, unit=4),
        Field("holds", "the probability of that, by the observer's dice alone", unit=0.5),
        Field("lowest", "the lowest legal quantity of each face, or 0", _FACES, high=MOST, unit=4),
        Field("raise_holds", "the same probability for that bid, and for one die more", (2, FACES), unit=0.5),
        Field("bids", "1 for each bid of this round, by quantity and face", (MOST, FACES)),
        Field("highest", "each seat's highest quantity of each face this round", (MAX_SEATS, FACES), high=MOST, unit=4),
        Field("backers", "how many other seats have bid each face this round", _FACES, high=MAX_SEATS, unit=1),
        Field("challenges", "challenges this game", _SEATS, high=MOST, unit=4),
        Field("caught", "challenges lost as the bidder this game", _SEATS, high=MAX_DICE, unit=2),
    ]
)


@rule
def observe(s: State, seat: int, o: Any) -> None:
    wild, unseen = wild_face(s), s.total - s.dice_left[seat]
    o.faces, o.num_players, o.to_act, o.unseen, o.quantity = (
        s.faces,
        s.num_players,
        s.to_act == seat,
        unseen,
        s.quantity,
    )
    for face in range(s.faces):
        own, least, twice = matches(s, seat, face), lowest(s, face), int(NO_WILD != wild != face)
        o.hand[face], o.matches[face], o.wild[face] = s.hands[seat, face], own, face == wild
        if least <= s.total:
            o.lowest[face] = least
            for step in range(2):
                o.raise_holds[step, face] = AT_LEAST[s.faces, twice, unseen, max(least + step - own, 0)]
        if s.quantity > 0 and face == s.face:
            o.face[face], o.needed = 1, s.quantity - own
            o.holds = AT_LEAST[s.faces, twice, unseen, max(s.quantity - own, 0)]
    for index in range(s.bid_count):
        o.bids[s.bids[index] // FACES, s.bids[index] % FACES] = 1
    for place in range(count_living(s) + 1 - s.alive[seat]):
        other = seat_at(s, seat, place)
        o.alive[place], o.dice_left[place] = s.alive[other], s.dice_left[other]
        o.challenges[place], o.caught[place] = s.challenges[other], s.caught[other]
        for face in range(FACES):
            o.highest[place, face] = s.highest[other, face]
            o.backers[face] += (s.highest[other, face] > 0) & (place > 0)
