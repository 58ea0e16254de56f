"""A person's legal moves, as the page offers them."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from bluff_envs.engine.events import BLUFF, NONE, RING_SIZE
from bluff_envs.engine.particles import dealt_anew
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.scene import Scene
from bluff_envs.engine.table import Table, take_records
from bluff_envs.engine.text import SEAT_NAMES

_DEALS = 100
_EVENTS_A_CLAIM = 3
"""A claim is looked for among so many of a move's first events."""
_FEWEST_AMOUNTS = 7


def move_label(move: str, names: Sequence[str]) -> str:
    """A move's name with the players' own names in it."""
    seats = dict(zip(SEAT_NAMES, names, strict=False))
    return " ".join(seats.get(word) or word.replace("_", " ") for word in move.split())


def grouped_moves(table: Table, scene: Scene, names: Sequence[str]) -> list[dict[str, Any]]:
    """Moves that differ only in a target or an amount make one group."""

    def kind(move: str) -> tuple[str, str]:
        stem, _, last = move.rpartition(" ")
        varies = stem and (last in SEAT_NAMES or last.removeprefix("-").isdecimal())
        return stem if varies else move, scene.move_help.get(move, scene.move_help.get(move.split()[0], ""))

    ids = table.observe(table.to_act or 0, 0)["action_mask"].nonzero()[0].tolist()
    groups = []
    for (stem, meaning), run in itertools.groupby(zip(ids, table.legal_moves(), strict=True), lambda x: kind(x[1])):
        choices = [[action, move_label(move.removeprefix(stem), names)] for action, move in run]
        amounts = len(choices) >= _FEWEST_AMOUNTS
        groups.append({"name": move_label(stem, names), "help": meaning, "amounts": amounts, "choices": choices})
    return groups


def bluff_chances(table: Table, seat: int) -> dict[int, float]:
    """For each legal move that makes a claim: the share of uniform deals in which the rules mark it as a bluff."""
    seen = table._concealed(seat)
    actions = seen._record["legal"].nonzero()[0]
    claims = np.array(list(_marks(seen, seat, actions, 1)), np.int64)
    return _marks(seen, seat, claims, _DEALS) if len(claims) else {}


def _marks(seen: Table, seat: int, actions: Any, deals: int) -> dict[int, float]:
    states = dealt_anew(seen.game, seen._states, seat, deals, np.random.default_rng(0))
    tried = Playouts(seen.game, take_records(states, np.tile(np.arange(deals), len(actions))))
    tried.advance(np.arange(len(tried.states)), np.repeat(actions, deals))
    numbers = int(states["event_count"][0]) + np.arange(_EVENTS_A_CLAIM)
    marks = tried.states["ring"][:, numbers % RING_SIZE, BLUFF]
    marks = np.where(numbers < tried.states["event_count"][:, None], marks, NONE).max(axis=1).reshape(-1, deals)
    return {int(action): float(np.mean(own == 1)) for action, own in zip(actions, marks, strict=True) if own.max() >= 0}
