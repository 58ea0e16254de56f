"""Saying how many requests some games will take, before the first is made."""

import functools
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bluff_envs.agents.bots import ladder, load_bot
from bluff_envs.arena.entrants import Entrant
from bluff_envs.arena.pairings import Pairing
from bluff_envs.engine.batch import TableBatch
from bluff_envs.engine.game import Game

_GAMES = 64


def announce_requests(entrants: Sequence[Entrant], pairings: Iterable[Pairing], resume: bool) -> None:
    if not any(each.agent.is_language_model for each in entrants):
        return
    games = requests = 0.0
    for pairing in pairings:
        at, paid = pairing.conditions, np.array([each.agent.is_language_model for each in pairing.entrants])
        seats, repeats = paid[pairing.lineups].sum(axis=1), at.rounds(pairing.lineups.shape[1]) * at.match
        games += np.count_nonzero(seats) * repeats
        requests += seats.sum() * repeats * _decisions(at.game, tuple(pairing.options.items()))
    advice = "Saved games need none." if resume else "With --replays FILE, an interrupted run can go on."
    print(
        f"{games:,.0f} games will take about {float(f'{requests:.2g}'):,.0f} requests, "
        f"and more if replies are refused. --games sets how many. {advice}",
        file=sys.stderr,
    )


@functools.cache
def _decisions(game: Game, options: tuple[tuple[str, Any], ...]) -> float:
    """A seat's decisions in a game that are not forced, where the simplest bot takes every seat."""
    batch, count = TableBatch(game, _GAMES, seed=0, **dict(options)), 0
    bot = load_bot(game, ladder(game)[:2][-1], 0).under(batch.states)
    while len(rows := np.flatnonzero(batch.to_act >= 0)):
        count += int((batch.masks[rows].sum(axis=1) > 1).sum())
        batch.play(rows, bot.decide(batch.observations[rows], batch.masks[rows]))
    return count / _GAMES / int(batch.num_players[0])
