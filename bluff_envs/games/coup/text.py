"""Coup in words: the names of moves, events and positions."""

import functools
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from bluff_envs.engine.events import EventKind
from bluff_envs.engine.game import Position
from bluff_envs.engine.scene import token_text
from bluff_envs.engine.state import State
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.games.coup.rules import targeted
from bluff_envs.games.coup.state import ACTIONS, BLOCKERS, CARDS, HOUSE_RULES, STEAL, TARGETS

MOVES = (
    *ACTIONS[:STEAL],
    *(f"{action} +{place}" for action in ACTIONS[STEAL:] for place in range(1, TARGETS + 1)),
    "pass",
    "challenge",
    *(f"block {CARDS[card]}" for card in BLOCKERS),
    *(f"reveal {card}" for card in CARDS),
    *(f"return {card}" for card in CARDS),
)

EVENTS = (
    EventKind("income", "{seat} took income"),
    EventKind("foreign_aid", "{seat} asked for foreign aid"),
    EventKind("tax", "{seat} claimed {card} to take tax"),
    EventKind("exchange", "{seat} claimed {card} to exchange cards"),
    EventKind("steal", "{seat} claimed {card} to steal from {target}"),
    EventKind("assassinate", "{seat} paid {assassination_cost} and claimed {card} to assassinate {target}"),
    EventKind("coup", "{seat} paid {coup_cost} for a coup against {target}"),
    EventKind("deal", "{seat} started with {card}", "{seat} started with a hidden card", any_order=True),
    EventKind("pass", "{seat} passed"),
    EventKind("block", "{seat} claimed {card} to block {target}"),
    EventKind("show", "{seat} showed {card} and put it in the deck"),
    EventKind("lose", "{seat} lost {card}"),
    EventKind("draw", "{seat} drew {card}", "{seat} drew a card", any_order=True),
    EventKind("return", "{seat} returned {card} to the deck", "{seat} returned a card to the deck"),
    EventKind("gain", "{seat} got {number} from the treasury"),
    EventKind("take", "{seat} took {number} from {target}"),
    EventKind("refund", "{seat} got the fee of {number} back"),
)

QUESTIONS = {
    "action": "choose an action",
    "challenge_action": "pass or challenge the claim",
    "block": "pass or block the action",
    "challenge_block": "pass or challenge the block",
    "prove": "answer the challenge: the claimed card proves it, and any other card is lost",
    "penalty": "give up a card for the lost challenge",
    "hit": "give up a card",
    "return": "return a card to the deck",
}


def word_rules(options: Mapping[str, Any]) -> str:
    text = files("bluff_envs.games.coup").joinpath("rules.txt").read_text(encoding="utf-8")
    amounts = {f"coins_{name}": token_text("coins", options[name]) for name in (*HOUSE_RULES, "starting_coins")}
    words = {"start": "two coins" if options["starting_coins"] == 2 else amounts["coins_starting_coins"]}
    return text.format(**options, **amounts, **words, each="three" if options["copies"] == 3 else options["copies"])


def name_moves(s: State) -> Sequence[str]:
    return _names(int(s["to_act"]), tuple(s["alive"].tolist()))


@functools.cache
def _names(seat: int, alive: tuple[int, ...]) -> tuple[str, ...]:
    clockwise = [(seat + step) % len(alive) for step in range(1, len(alive))]
    names = list(MOVES)
    for place, other in enumerate((other for other in clockwise if alive[other]), start=1):
        for action in range(STEAL, len(ACTIONS)):
            names[targeted(action, place)] = f"{ACTIONS[action]} {SEAT_NAMES[other]}"
    return tuple(names)


def standing(position: Position, names: Sequence[str]) -> str:
    """The action and claim on the table, or nothing between turns."""
    if position["action"] is None:
        return ""
    text = f"{names[position['actor']]} declared {position['action'].replace('_', ' ')}"
    if position["target"] is not None:
        text += f" against {names[position['target']]}"
    if position["claimant"] == position["actor"]:
        text += f", claiming {position['claim']}"
    elif position["claimant"] is not None:
        text += f"; {names[position['claimant']]} blocked, claiming {position['claim']}"
    if position["challenger"] is not None:
        text += f"; {names[position['challenger']]} challenged"
    return text


def describe(position: Position, names: Sequence[str]) -> list[str]:
    lines = []
    for seat, (hand, lost) in enumerate(zip(position["hands"], position["lost"], strict=True)):
        held = f"{token_text('coins', position['coins'][seat])}; cards: {', '.join(hand)}" if hand else "out"
        lines.append(f"{names[seat]}: {held}" + (f"; lost: {', '.join(lost)}" if lost else ""))
    lines.append(f"The deck holds {len(position['deck'])} cards.")
    if position["action"] is not None:
        lines.append(f"This turn: {standing(position, names)}.")
    if position["phase"] is not None:
        lines.append(f"{names[position['to_act']]} must {QUESTIONS[position['phase']]}.")
    return lines
