"""A person's legal moves, as the page offers them."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from bluff_envs.engine.events import BLUFF, NONE, RING_SIZE
from bluff_envs.engine.game import Evidence
from bluff_envs.engine.particles import dealt_anew
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.scene import Scene
from bluff_envs.engine.table import Table, copy_records, take_records
from bluff_envs.engine.text import AMOUNT, SEAT_NAMES
from bluff_envs.viewing.board import move_label

_DEALS = 50
_AT_ONCE = 200
"""Records that are tried together. More would not fit in the processor's cache."""
_EVENTS_A_CLAIM = 3
"""A claim is looked for among so many of a move's first events."""
_FEWEST_AMOUNTS = 7


def rules_for_buttons(rules: str) -> str:
    """The rules spell moves as they are typed, such as `foreign_aid` and `steal player_k`, and buttons do not."""
    return re.sub(r"(?<=[a-z])_(?=[a-z])", " ", rules.replace(" player_k", " " * len(" player_k")))


def grouped_moves(table: Table, scene: Scene, names: Sequence[str]) -> list[dict[str, Any]]:
    """Moves that differ only in a target or an amount make one group."""

    def kind(move: str) -> tuple[str, str]:
        stem, _, last = move.rpartition(" ")
        varies = stem and (last in SEAT_NAMES or AMOUNT.search(move))
        return stem if varies else move, scene.move_help.get(move, scene.move_help.get(move.split()[0], ""))

    ids = table.observe(table.to_act or 0, 0)["action_mask"].nonzero()[0].tolist()
    groups = []
    for (stem, meaning), run in itertools.groupby(zip(ids, table.legal_moves(), strict=True), lambda x: kind(x[1])):
        rests = [(action, move[len(stem) + 1 :]) for action, move in run]
        choices = [[action, rest if rest.isdecimal() else move_label(rest, names)] for action, rest in rests]
        amounts = len(choices) >= _FEWEST_AMOUNTS
        groups.append({"name": move_label(stem, names), "help": meaning, "amounts": amounts, "choices": choices})
    return groups


def bluff_probabilities(table: Table, seat: int) -> dict[int, float]:
    """For each legal move that makes a claim: the share of uniform deals in which the rules mark it as a bluff."""
    seen = table.evidence(seat)
    claims = list(_marks(seen, seat, seen.present["legal"][0].nonzero()[0].tolist(), 1))
    return _marks(seen, seat, claims, _DEALS)


def _marks(seen: Evidence, seat: int, actions: list[int], deals: int) -> dict[int, float]:
    states = dealt_anew(seen.game, seen.present, seat, deals, np.random.default_rng(0))
    step = max(min(_AT_ONCE // deals, len(actions)), 1)
    fresh = take_records(states, np.tile(np.arange(deals), step))
    tried = Playouts(seen.game, copy_records(fresh))
    probabilities: dict[int, float] = {}
    numbers = int(states["event_count"][0]) + np.arange(_EVENTS_A_CLAIM)
    for some in (actions[start : start + step] for start in range(0, len(actions), step)):
        tried.states.view(np.uint8)[:] = fresh.view(np.uint8)
        tried.advance(np.arange(len(some) * deals), np.repeat(some, deals))
        made = numbers < tried.states["event_count"][:, None]
        marks = np.where(made, tried.states["ring"][:, numbers % RING_SIZE, BLUFF], NONE).max(axis=1).reshape(-1, deals)
        rows = zip(some, (marks == 1).mean(axis=1).tolist(), marks.max(axis=1).tolist(), strict=False)
        probabilities |= {action: share for action, share, mark in rows if mark != NONE}
    return probabilities
