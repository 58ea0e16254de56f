"""Seeded random play, for the tests of the engine and the games."""

import dataclasses

import numba
import numpy as np
import pytest

from bluff_envs import Table, get_game

TABLES = [
    *(("coup", {"num_players": players}) for players in range(2, 7)),
    ("coup", {"num_players": 2, "duel_handicap": True}),
    ("coup", {"num_players": 5, "max_turns": 6}),
    ("coup", {"num_players": 4, "copies": 2, "starting_coins": 0}),
    ("coup", {"num_players": 3, "copies": 5, "starting_coins": 12}),
    *(
        ("coyote", {"num_players": players, "variant": variant})
        for variant in ("base", "trickster")
        for players in range(3, 7)
    ),
]
every_table = pytest.mark.parametrize(
    ("game", "options"), TABLES, ids=["-".join(map(str, [game, *options.values()])) for game, options in TABLES]
)
every_game = pytest.mark.parametrize("game", ["coup", "coyote"])


def random_actions(game, masks, rng):
    """A legal action a row. Coyote's 96 bids count as a few moves, mostly small ones, so that rounds have depth."""
    weights = np.ones(masks.shape[-1])
    if game.name == "coyote":
        weights[:96] = 0.02
        weights[:3] = 1
    sums = np.cumsum(masks * weights, axis=-1)
    return (sums <= rng.random((*masks.shape[:-1], 1)) * sums[..., -1:]).sum(axis=-1)


def random_action(table, rng):
    return int(random_actions(table.game, table.observe(table.to_act)["action_mask"], rng))


def positions(game, options, seed, history=0):
    """One table at each position of a random game, the last included."""
    table, rng = Table(game, seed=seed, history=history, **options), np.random.default_rng(seed)
    yield table
    while table.to_act is not None:
        table.play(random_action(table, rng))
        yield table


def play(table, moves):
    """Make moves written as "<seat> <move>", and check that those seats are the ones asked."""
    for entry in moves:
        seat, move = entry.split(maxsplit=1)
        assert table.to_act == int(seat), f"before {entry!r}"
        table.play(move)
    return table


def interpreted(monkeypatch, game, **changes):
    """A changed copy of a game that runs as plain Python, so that its rules can be patched and nothing compiles."""
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    return dataclasses.replace(get_game(game), **changes)
