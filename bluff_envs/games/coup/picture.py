"""A Coup position as a scene."""

from collections.abc import Sequence
from dataclasses import replace

from bluff_envs.engine.game import HIDDEN, Position
from bluff_envs.engine.scene import Face, Place, Scene, token_text
from bluff_envs.games.coup.state import HOUSE_RULES
from bluff_envs.games.coup.text import QUESTIONS, standing

_CROWN = ((0, 2), (3, 5), (5, 1), (7, 5), (10, 2), (9, 9), (1, 9))
_DAGGER = ((4.3, 0), (5.7, 0), (5.7, 2), (8, 2), (8, 3), (6.2, 3), (5, 10), (3.8, 3), (2, 3), (2, 2), (4.3, 2))
_BOAT = ((4.5, 0), (9, 6), (5.3, 6), (5.3, 7), (10, 7), (8, 10), (2, 10), (0, 7), (4.5, 7))
_FLAG = ((1, 0), (10, 0), (7.5, 3), (10, 6), (2.2, 6), (2.2, 10), (1, 10))
_SHIELD = ((5, 0), (9, 1.5), (9, 5), (7.5, 8), (5, 10), (2.5, 8), (1, 5), (1, 1.5))
_FACES = {
    HIDDEN: Face("", "hidden"),
    "duke": Face("duke", colour="#7b3fa0", emblem=_CROWN),
    "assassin": Face("assassin", colour="#8a4b12", emblem=_DAGGER),
    "captain": Face("captain", colour="#1f66b0", emblem=_BOAT),
    "ambassador": Face("ambassador", colour="#3c7a28", emblem=_FLAG),
    "contessa": Face("contessa", colour="#b8324a", emblem=_SHIELD),
}
_CLAIMS = {
    "tax": ("duke", "take {coins[tax_gain]}"),
    "exchange": ("ambassador", "draw 2 cards, return any 2"),
    "steal": ("captain", "take up to {steal_gain} of their coins"),
    "assassinate": ("assassin", "pay {assassination_cost}, and they lose a card"),
    **{f"block {card}": (card, "stop the action") for card in ("duke", "captain", "ambassador", "contessa")},
}
_HELP = {
    "income": "take {coins[income_gain]}",
    "foreign_aid": "take {coins[foreign_aid_gain]}, unless a duke blocks it",
    "coup": "pay {coup_cost}, and they lose a card",
    "pass": "let it stand",
    "challenge": "call it a bluff: whoever is wrong loses a card",
    "reveal": "lose this card",
    "return": "put this card back in the deck",
}


def scene(position: Position, names: Sequence[str]) -> Scene:
    return Scene(
        places=[_place(position, seat) for seat in range(len(position["hands"]))],
        centre=[Face("", "hidden", f"deck of {len(position['deck'])}")],
        standing=standing(position, names),
        question=QUESTIONS.get(position["phase"], ""),
        stage=f"turn {position['turns'] + (position['phase'] == 'action')}",
        token_title="coins",
        bluff="claiming a card that was not in the hand",
        implied=("deal",),
        move_help=_move_help(position),
    )


def _place(position: Position, seat: int) -> Place:
    cards = [_FACES[card] for card in position["hands"][seat]]
    cards += [replace(_FACES[card], state="lost") for card in position["lost"][seat]]
    roles = {"claimant": f"claims {position['claim']}", "challenger": "challenger", "target": "target"}
    remarks = [remark for role, remark in roles.items() if position[role] == seat and position["alive"][seat]]
    return Place(cards, {"coins": position["coins"][seat]} if position["alive"][seat] else {}, remarks)


def _move_help(position: Position) -> dict[str, str]:
    if position["to_act"] is None or HIDDEN in (hand := position["hands"][position["to_act"]]):
        return {}
    claims = {
        move: f"claim {card}{'' if card in hand else ' (not in your hand)'}: {effect}"
        for move, (card, effect) in _CLAIMS.items()
    }
    proof = {f"reveal {position['claim']}": "prove your claim, and draw a new card"}
    texts = _HELP | claims | (proof if position["phase"] == "prove" else {})
    numbers = {name: default for name, (default, _) in HOUSE_RULES.items()} | position.get("house_rules", {})
    amounts = {name: token_text("coins", number) for name, number in numbers.items()}
    return {move: text.format(**numbers, coins=amounts) for move, text in texts.items()}
