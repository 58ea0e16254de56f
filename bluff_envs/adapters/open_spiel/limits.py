"""The bounds that OpenSpiel must know before a game is played."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bluff_envs.engine.batch import TableBatch
from bluff_envs.engine.game import Game, Limits
from bluff_envs.engine.tree import Node

_GAMES, _MOST_MOVES, _ROOM = 4096, 10_000, 100
_WALKS, _FEWEST_OUTCOMES = 4, 64


def limits_of(game: Game, options: Mapping[str, Any]) -> Limits:
    """The game's own, or else those of many random games, with plenty of room for longer ones."""
    if game.limits is not None:
        return game.limits(game.option_values(options))
    batch, rng = TableBatch(game, _GAMES, seed=0, **options), np.random.default_rng(0)
    moves = 0
    while len(rows := np.flatnonzero(batch.to_act >= 0)) and moves < _MOST_MOVES:
        batch.play(rows, (batch.masks[rows] * (1 + rng.random(batch.masks[rows].shape))).argmax(axis=1))
        moves += 1
    payouts = batch.payouts[:, : options["num_players"]]
    zero_sum = np.allclose(payouts[batch.to_act < 0].sum(axis=1), 0)
    return Limits(_ROOM * max(moves, 1), float(payouts.min()), float(payouts.max()), zero_sum)


def most_outcomes(root: Node) -> int:
    """More than any outcome's id in a few random games."""
    most, rng = max(_FEWEST_OUTCOMES, len(root.game.cards)), np.random.default_rng(0)
    for _ in range(_WALKS):
        node = root
        for _ in range(_MOST_MOVES):
            if not (steps := [each.id for each in node.outcomes()] or node.legal_actions()):
                break
            most = max(most, steps[-1] + 1) if node.is_chance else most
            node = node.child(steps[rng.integers(len(steps))])
    return most
