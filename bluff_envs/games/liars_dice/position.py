"""Positions of Liar's Dice in plain Python: setups, snapshots, names and pictures."""

import functools
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine import (
    HIDDEN,
    NOBODY,
    Event,
    Face,
    Place,
    Position,
    Scene,
    State,
    below,
    card_ids,
    check_keys,
    choose_start,
    per_seat,
    sit_out,
)
from bluff_envs.engine.events import KIND, Rows
from bluff_envs.errors import BadInput, switch
from bluff_envs.games.liars_dice.rules import FACES, MAX_DICE, MOST, NO_WILD, PERUDO, ROUND, lowest, wild_face

_PLURALS = ("ones", "twos", "threes", "fours", "fives", "sixes")
_WILD = "#7b3fa0"
_BIDDING = ("quantity", "face", "palifico", "variant", "faces")


def check_table(options: Mapping[str, Any]) -> None:
    if options["one_round"] and options["num_players"] != 2:
        raise BadInput(f"one_round is for two players, not {options['num_players']}. Set the table's size to 2.")


def arrange(s: State, setup: Mapping[str, Any]) -> None:
    check_keys(setup, ("start", "rolls", "palifico"))
    for seat, given in enumerate(per_seat(s, setup, "rolls") or [None] * s.num_players):
        dice = card_ids(
            "rolls", [HIDDEN] * s.dice if given is None else given, [*range(1, s.faces + 1), HIDDEN], MAX_DICE
        )
        roll = [below(s, int(s.faces)) if die == s.faces else die for die in dice]
        s.hands[seat], s.dice_left[seat] = [roll.count(face) for face in range(FACES)], len(roll)
        if not roll:
            sit_out(s, seat)
    s.total, s.palifico = s.dice_left.sum(), switch("setup: palifico", setup.get("palifico") or False)
    if s.palifico and s.variant != PERUDO:
        raise BadInput("setup has a palifico, which only the variant perudo knows. Choose that variant.")
    s.to_act = s.starter = choose_start(s, setup)


def rewind(states: NDArray[Any], events: Rows) -> int | None:
    if states["shown"][0] or not len(rounds := np.flatnonzero(events[:, KIND] == ROUND)):
        return None
    for name in ("quantity", "face", "bid_count", "highest"):
        states[name] = 0
    states["bidder"], states["to_act"] = NOBODY, states["starter"]
    return int(rounds[-1])


def prospects(states: NDArray[Any], seat: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A rough guess: more dice are more lives, and more to see."""
    odds = states["dice_left"] ** 2.0
    wins = odds[:, seat] / odds.sum(axis=1)
    return wins - (1 - wins) / (states["num_players"] - 1), wins


def snapshot(s: State) -> Position:
    hands, wild = s["hands"][: s["num_players"]].tolist(), wild_face(s)
    return {
        "rolls": [[face for face, count in enumerate(hand, 1) for _ in range(count)] for hand in hands],
        "dice": s["dice_left"][: len(hands)].tolist(),
        "bid": [int(s["quantity"]), int(s["face"]) + 1] if s["quantity"] else None,
        "bidder": int(s["bidder"]) if s["quantity"] else None,
        "wild": None if wild == NO_WILD else wild + 1,
        "palifico": bool(s["palifico"]),
        "round": int(s["round_number"]),
        "shown": bool(s["shown"]),
    }


def conceal(position: Position, seat: int) -> Position:
    rolls = enumerate(position["rolls"])
    return {"rolls": [roll if at == seat or position["shown"] else [HIDDEN] * len(roll) for at, roll in rolls]}


def claim_facts(position: Position, seat: int) -> dict[str, Any]:
    dice = position["dice"]
    return {"held": " ".join(map(str, position["rolls"][seat])), "dice": dice[seat], "total_dice": sum(dice)}


def name_moves(s: State) -> Sequence[str]:
    return _names(*(int(s[name]) for name in _BIDDING))


@functools.cache
def _names(*bidding: int) -> tuple[str, ...]:
    s = SimpleNamespace(**dict(zip(_BIDDING, bidding, strict=True)))
    return (*(f"bid {lowest(s, face) + k}x{face + 1}" for face in range(FACES) for k in range(MOST)), "challenge")


def scene(position: Position, names: Sequence[str]) -> Scene:
    bid, wild, shown = position["bid"], position["wild"], position["shown"]
    standing, outcome = "" if bid is None else f"{names[position['bidder']]} bid {bid[0]}x{bid[1]}", ()
    if shown:
        found = sum(die in (bid[1], wild) for roll in position["rolls"] for die in roll)
        verdict = "holds" if found >= bid[0] else "fails"
        outcome = (f"{standing}, and {found} counted as {_PLURALS[bid[1] - 1]}, so the bid {verdict}",)  # type: ignore[assignment]
    meanings = {
        f"bid {q}x{face}": f"at least so many {name}" for face, name in enumerate(_PLURALS, 1) for q in range(MOST + 1)
    }
    return Scene(
        places=[
            Place([_face(die, wild) for die in roll], {"dice": dice} if dice else {})
            for roll, dice in zip(position["rolls"], position["dice"], strict=True)
        ],
        centre=[Face(str(wild), caption="wild", colour=_WILD)] if wild else [],
        standing=standing,
        question="" if position["to_act"] is None else "bid higher or challenge" if bid else "make the first bid",
        stage=f"round {position['round']}",
        token_title="dice",
        reminders=(f"{_PLURALS[wild - 1].capitalize()} are wild." if wild else "Palifico: no wilds, and one face.",),
        bluff="bidding more dice than there were, knowingly or not",
        implied=("roll",),
        move_help=meanings | {"challenge": "say that the standing bid is too high"},
        numbered=False,
        outcome=outcome,
        count="" if shown else f"there are {sum(position['dice'])} dice",
    )


def _face(die: int | str, wild: int | None) -> Face:
    return Face("", "hidden") if die == HIDDEN else Face(str(die), colour=_WILD if die == wild else "#1f66b0")


def showdown(before: Position, after: Position, events: Sequence[Event]) -> tuple[Position, int] | None:
    if "round" not in (kinds := [event.kind for event in events]):
        return None
    rolls: list[list[Any]] = [[] for _ in before["rolls"]]
    for event in events:
        if event.kind == "show":
            rolls[event.seat or 0] += [event.card] * (event.number or 0)
    ended = {"rolls": rolls, "shown": True, "to_act": None, "dice": after["dice"], "alive": after["alive"]}
    return before | ended, kinds.index("round")
