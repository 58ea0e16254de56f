"""Coup positions as plain data: setups in, snapshots out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bluff_envs.engine.game import HIDDEN, Limits, Position
from bluff_envs.engine.setup import MAX_DRAWS, card_ids, check_keys, choose_start, per_seat, take_any, unused_cards
from bluff_envs.engine.state import NOBODY, State, sit_out
from bluff_envs.errors import BadInput, whole_number
from bluff_envs.games.coup.rules import apply_handicap, start_turn
from bluff_envs.games.coup.state import (
    ACTIONS,
    ASK_ACTION,
    ASK_CHALLENGE_ACTION,
    ASK_CHALLENGE_BLOCK,
    CARDS,
    CHARACTERS,
    EXCHANGED,
    HAND_SIZE,
    HOUSE_RULES,
    MAX_COINS,
    NO_CARD,
    PHASES,
)


def check_table(options: Mapping[str, Any]) -> None:
    seats, copies = options["num_players"], options["copies"]
    needed = HAND_SIZE * seats + EXCHANGED
    if CHARACTERS * copies < needed:
        most = (CHARACTERS * copies - EXCHANGED) // HAND_SIZE
        raise BadInput(
            f"copies={copies} makes a deck of {CHARACTERS * copies} cards, but {seats} players need {needed}: "
            f"{HAND_SIZE} each, and {EXCHANGED} for an exchange. Give at least {-(-needed // CHARACTERS)} copies"
            + (f", or at most {most} players." if most >= 2 else ".")
        )
    if options["duel_handicap"] and seats == 2 and not options["starting_coins"]:
        raise BadInput("duel_handicap takes a coin from the first player, so starting_coins must be at least 1.")
    if options["coup_cost"] > options["forced_coup"]:
        raise BadInput(
            f"With coup_cost={options['coup_cost']} and forced_coup={options['forced_coup']}, a player with "
            f"{options['forced_coup']} coins must launch a coup and cannot pay for it. "
            "Make forced_coup at least coup_cost."
        )


def limits(options: Mapping[str, Any]) -> Limits:
    """A game that is truncated after someone went out does not sum to zero."""
    seats = options["num_players"]
    turn = 3 * seats + 4  # the action, three rounds of asking, two cards for each of two challenges, and the effect
    return Limits(options["max_turns"] * turn, -1 / (seats - 1), 1.0, zero_sum=seats == 2)


def arrange(s: State, setup: Mapping[str, Any]) -> None:
    check_keys(setup, ("start", "draws", "hands", "lost", "coins"))
    nothing = [None] * int(s.num_players)
    draws = card_ids("draws", setup.get("draws"), CARDS, MAX_DRAWS)
    lost = [card_ids("lost", cards, CARDS, HAND_SIZE) for cards in per_seat(s, setup, "lost") or nothing]
    given = per_seat(s, setup, "hands") or nothing
    hands = [card_ids("hands", cards, CARDS, HAND_SIZE) for cards in given]
    spare = unused_cards([card for cards in (draws, *hands, *lost) for card in cards], CARDS, int(s.copies))

    for seat, (hand, gone) in enumerate(zip(hands, lost, strict=True)):
        if given[seat] is None:
            hand += [take_any(s, spare) for _ in range(HAND_SIZE - len(gone))]
        if len(hand) + len(gone) > HAND_SIZE:
            raise BadInput(f"setup gives seat {seat} {len(hand) + len(gone)} cards in hands and lost. The most is 2.")
        s.hands[seat] = _counts(hand)
        s.influence[seat] = len(hand)
        s.lost[seat, : len(gone)] = gone
        s.lost_count[seat] = len(gone)
        s.face_up[:] += _counts(gone)
        s.coins[seat] = s.starting_coins if hand else 0
        if not hand:
            sit_out(s, seat)
    s.deck[:] = _counts(spare + draws)
    s.draws[: len(draws)] = draws[::-1]
    s.draws_left = len(draws)
    start_turn(s, choose_start(s, setup))
    apply_handicap(s)
    for seat, coins in enumerate(per_seat(s, setup, "coins") or []):
        s.coins[seat] = whole_number("setup: coins", coins, 0, max(MAX_COINS, int(s.forced_coup)))


def snapshot(s: State) -> Position:
    seats = int(s["num_players"])
    playing = s["to_act"] != NOBODY
    declared = playing and s["phase"] != ASK_ACTION

    def seat(field: str) -> int | None:
        return int(s[field]) if playing and s[field] != NOBODY else None

    changed = {name: int(s[name]) for name, (default, _) in HOUSE_RULES.items() if s[name] != default}
    return {
        "hands": [_spelled(hand) for hand in s["hands"][:seats].tolist()],
        "lost": [[CARDS[card] for card in s["lost"][each, : s["lost_count"][each]]] for each in range(seats)],
        "coins": s["coins"][:seats].tolist(),
        "deck": _spelled(s["deck"].tolist()),
        "turns": int(s["turns"]),
        "phase": PHASES[s["phase"]] if playing else None,
        "actor": seat("actor"),
        "action": ACTIONS[s["action"]] if declared else None,
        "target": seat("target"),
        "claimant": seat("claimant"),
        "claim": CARDS[s["claim"]] if playing and s["claim"] != NO_CARD else None,
        "challenger": seat("challenger"),
        **({"house_rules": changed} if changed else {}),
    }


def conceal(position: Position, seat: int) -> Position:
    hands = [hand if owner == seat else [HIDDEN] * len(hand) for owner, hand in enumerate(position["hands"])]
    return {"hands": hands, "deck": [HIDDEN] * len(position["deck"])}


def hidden_facts(s: State, seat: int, names: Sequence[str]) -> dict[str, dict[str, bool]]:
    hands = s["hands"].tolist()
    facts = {
        f"{names[other]} holds": {card: count > 0 for card, count in zip(CARDS, hands[other], strict=True)}
        for other in range(s["num_players"])
        if other != seat and s["alive"][other]
    }
    if s["to_act"] != NOBODY and s["phase"] in (ASK_CHALLENGE_ACTION, ASK_CHALLENGE_BLOCK) and s["claimant"] != seat:
        return {"the claim": {"is true": hands[s["claimant"]][s["claim"]] > 0}} | facts
    return facts


def claim_facts(position: Position, seat: int) -> dict[str, Any]:
    rivals = [other for other, alive in enumerate(position["alive"]) if alive and other != seat]
    return {
        "held": " ".join(position["hands"][seat]),
        "cards": len(position["hands"][seat]),
        "coins": position["coins"][seat],
        "most_rival_cards": max(len(position["hands"][other]) for other in rivals),
        "most_rival_coins": max(position["coins"][other] for other in rivals),
    }


def _counts(cards: list[int]) -> np.ndarray:
    return np.bincount(np.array(cards, dtype=int), minlength=CHARACTERS).astype(np.int32)


def _spelled(counts: list[int]) -> list[str]:
    return [name for name, count in zip(CARDS, counts, strict=True) for _ in range(count)]
