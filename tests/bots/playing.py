"""Seeded games between bots, for the tests beside this file."""

import numpy as np

import bluff_envs
from bluff_envs.agents.seating import Seating

LADDER = ["random", "honest", "bluffer", "skeptic", "expert"]
TABLES = {
    "coup": [{"num_players": size} for size in range(2, 7)] + [{"num_players": 2, "duel_handicap": True}],
    "coyote": [{"num_players": size, "variant": variant} for variant in ("base", "trickster") for size in range(3, 7)],
}


def play(game, first, others, games, *, watch=None, keep_events=False, **options):
    """Play `first` in seat 0 against `others`. `watch(batch, rows, actions)` sees each step before it is made."""
    batch = bluff_envs.TableBatch(game, games, seed=1, keep_events=keep_events, **options)
    agents = [bluff_envs.load_agent(first, game, seed=2), bluff_envs.load_agent(others, game, seed=3)]
    seating, rows = Seating(batch, agents), np.arange(games)
    seating.seat(rows, [0, 1, 1, 1, 1, 1])
    while len(rows):
        actions = seating.decide(rows)
        if watch:
            watch(batch, rows, actions)
        batch.play(rows, actions)
        rows = rows[batch.to_act[rows] >= 0]
    return batch, agents


def events_of(game, first, others, games, **options):
    """The full view of all that seat 0 did."""
    batch, _ = play(game, first, others, games, keep_events=True, **options)
    return [event for row in range(games) for event in batch.table(row).events() if event.seat == 0]


def move_of(bot, game, setup, moves=(), seed=1, **options):
    """The name of the bot's move after these moves."""
    table = bluff_envs.Table(game, seed=1, setup={"start": 0} | setup, **options)
    for move in moves:
        table.play(move)
    return table.move_name(bluff_envs.load_agent(bot, game, seed=seed).act(table.observe(table.to_act)))
