"""Positions of Skull in plain Python: setups, snapshots, names and pictures."""

from collections.abc import Mapping, Sequence
from typing import Any

from bluff_envs.engine import (
    HIDDEN,
    NOBODY,
    Face,
    Place,
    Position,
    Scene,
    State,
    card_ids,
    check_keys,
    choose_start,
    per_seat,
    sit_out,
)
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.errors import BadInput, whole_number
from bluff_envs.games.skull.rules import CARDS, DISCS, FLIP, FLOWER, IN_HAND, MOST, PHASES, POINTS, SKULL

MOVES = (
    *(f"{verb} {card}" for verb in ("place", "discard") for card in CARDS),
    "pass",
    *(f"bid {amount}" for amount in range(1, MOST + 1)),
    *(f"flip +{place}" for place in range(1, len(SEAT_NAMES))),
)
_PETALS = ((5, 0), (6.3, 3.2), (9.8, 3.5), (7.1, 5.7), (7.9, 9), (5, 7.2), (2.1, 9), (2.9, 5.7), (0.2, 3.5), (3.7, 3.2))
_BONE = ((3, 0), (7, 0), (9.5, 2.5), (9.5, 5.5), (7.5, 7), (7.5, 10), (2.5, 10), (2.5, 7), (0.5, 5.5), (0.5, 2.5))
_FACES = {
    HIDDEN: Face("", "hidden"),
    "flower": Face("flower", colour="#3c7a28", emblem=_PETALS),
    "skull": Face("skull", colour="#b8324a", emblem=_BONE),
}
_QUESTIONS = {
    "first": "lay a disc",
    "add": "lay another disc, or open the bidding",
    "bid": "bid higher or pass",
    "flip": "turn up another player's disc",
    "discard": "give up a disc",
}
_HELP = {
    "place": "lay it face down on your stack",
    "bid": "say that you can turn up so many flowers, your own discs first",
    "pass": "bid no more in this round",
    "flip": "turn up the top disc of that stack",
    "discard": "lose this disc for good",
}


def arrange(s: State, setup: Mapping[str, Any]) -> None:
    check_keys(setup, ("start", "points", "discs"))
    for seat, given in enumerate(per_seat(s, setup, "discs") or []):
        if given is not None:
            discs = card_ids("discs", given, CARDS, DISCS)
            if discs.count(SKULL) > 1 or discs.count(FLOWER) == DISCS:
                raise BadInput(f"setup gives seat {seat} other discs than it can own: up to three flowers and a skull.")
            s.discs[seat], s.hands[seat, IN_HAND], s.skull_odds[seat] = len(discs), SKULL in discs, len(discs) / DISCS
            if not discs:
                sit_out(s, seat)
    for seat, points in enumerate(per_seat(s, setup, "points") or []):
        s.points[seat] = whole_number("setup: points", points, 0, POINTS - 1)
    s.to_act = s.starter = choose_start(s, setup)


def snapshot(s: State) -> Position:
    seats = int(s["num_players"])
    hands, discs, laid = (s[name][:seats].tolist() for name in ("hands", "discs", "laid"))
    return {
        "discs": [
            ["flower"] * (count - sum(hand)) + ["skull"] * sum(hand) for hand, count in zip(hands, discs, strict=True)
        ],
        "stacks": [[CARDS[card] for card in hand[:count]] for hand, count in zip(hands, laid, strict=True)],
        **{name: s[name][:seats].tolist() for name in ("points", "flipped")},
        "passed": (s["passed"][:seats] > 0).tolist(),
        "bid": int(s["bid"]) or None,
        "bidder": None if s["bidder"] == NOBODY else int(s["bidder"]),
        "phase": None if s["to_act"] == NOBODY else PHASES[s["phase"]],
        "round": int(s["round_number"]),
    }


def conceal(position: Position, seat: int) -> Position:
    discs, stacks = [*position["discs"]], [*position["stacks"]]
    for other in set(range(len(discs))) - {seat}:
        down = len(stacks[other]) - position["flipped"][other]
        discs[other], stacks[other] = [HIDDEN] * len(discs[other]), [HIDDEN] * down + stacks[other][down:]
    return {"discs": discs, "stacks": stacks}


def claim_facts(position: Position, seat: int) -> dict[str, Any]:
    held, on_table = " ".join(position["stacks"][seat]), sum(map(len, position["stacks"]))
    return {"held": held, "discs": len(position["discs"][seat]), "points": position["points"][seat], "laid": on_table}


def name_moves(s: State) -> Sequence[str]:
    seat, alive = int(s["to_act"]), s["alive"].tolist()
    others = [f"flip {SEAT_NAMES[at]}" for at in (*range(seat + 1, len(alive)), *range(seat)) if alive[at]]
    return (*MOVES[: FLIP + 1], *others, *MOVES[FLIP + 1 + len(others) :])


def scene(position: Position, names: Sequence[str]) -> Scene:
    bid = position["bid"]
    return Scene(
        places=[_place(position, seat) for seat in range(len(position["discs"]))],
        standing=f"{names[position['bidder']]} bid {bid}" if bid else "",
        question=_QUESTIONS.get(position["phase"], ""),
        stage=f"round {position['round']}",
        token_title="discs and points",
        reminders=("A stack is shown from its bottom disc to its top one.",),
        bluff="bidding although one's own skull would have to be turned up",
        move_help=_HELP,
        numbered=False,
        count=f"the discs on the table come to {sum(map(len, position['stacks']))}",
    )


def _place(position: Position, seat: int) -> Place:
    discs, flipped = position["discs"][seat], position["flipped"][seat]
    remarks = {
        f"bid {position['bid']}": position["bidder"] == seat,
        "passed": position["passed"][seat],
        f"{flipped} turned up": flipped,
        "owns no skull": discs and HIDDEN not in discs and "skull" not in discs,
        "owns its skull": "skull" in discs and len(discs) < DISCS,
    }
    return Place(
        [_FACES[card] for card in position["stacks"][seat]],
        {"discs": len(discs), "points": position["points"][seat]} if discs else {},
        [remark for remark, applies in remarks.items() if applies],
    )
