"""`tournament`: ratings from mixed tables, and a cross-play matrix."""

import copy
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bluff_envs.arena.behaviour import Tally, usage_of
from bluff_envs.arena.conditions import MAX_GAMES, Conditions, check_conditions
from bluff_envs.arena.cost import announce_requests
from bluff_envs.arena.entrants import Entrant, listed, load_checkpoints, load_entrants
from bluff_envs.arena.pairings import Pairing, open_arena
from bluff_envs.arena.parts import Outcomes
from bluff_envs.arena.resuming import should_resume
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput, truth
from bluff_envs.files import PathLike, pinned
from bluff_envs.loading import game_for, parse_agent
from bluff_envs.reports.outputs import check_outputs
from bluff_envs.reports.ratings import rate
from bluff_envs.reports.report import Tournament
from bluff_envs.reports.rows import PooledBehaviour, Rating


def tournament(
    agents: Any,
    *,
    game: str | Game | None = None,
    players: int | Sequence[int] | None = None,
    variant: str | Sequence[str] | None = None,
    games: int = 1000,
    seed: int | None = 0,
    checkpoints: bool = False,
    options: Mapping[str, Any] | None = None,
    network: Any = None,
    json: PathLike | None = None,
    csv: PathLike | None = None,
    html: PathLike | None = None,
    replays: PathLike | None = None,
    progress: bool = False,
    concurrency: int = 1,
    jobs: int | None = None,
    talk: bool = False,
    resume: bool | None = None,
) -> Tournament:
    """Rate agents at mixed tables, and play each against a table of each other.

    A run folder stands for all of its checkpoints if it is the only agent, or with `checkpoints`. Each cell of the
    matrix has `games` games, and the mixed tables that many for each agent. The default is the game's usual table.
    The other arguments are those of `evaluate`.
    """
    given = listed("agents", agents)
    described = game_for(game, given)
    conditions = check_conditions(described, players, variant, options, games, seed, everywhere=False, talk=talk)
    load = load_checkpoints if truth("checkpoints", checkpoints) or len(given) == 1 else load_entrants
    entrants = load(given, described, network)
    count = len(entrants)
    if count < 2:
        raise BadInput(
            f"A tournament needs two or more agents, but {parse_agent(given[0]).name} is only one. "
            "Add another, such as a bot, or give a run folder with several checkpoints."
        )
    if count * conditions.games > MAX_GAMES:
        raise BadInput(f"With {count} agents, games can be at most {MAX_GAMES // count:,}. Ask for fewer.")
    check_outputs(entrants, json=json, csv=csv, html=html, replays=replays)
    json, csv, html = map(pinned, (json, csv, html))
    record = conditions.record("tournament", entrants, [], network)

    ratings, cross_play = [], []
    total = count * (count + 1) * conditions.total_games
    tally = Tally(described, count, count * conditions.deals(min(conditions.players)))
    rngs = [
        np.random.default_rng(np.random.SeedSequence(conditions.seed, spawn_key=(size,)))
        for size, _ in conditions.tables
    ]
    resume = should_resume(resume, replays, entrants)
    if truth("progress", progress):
        announce_requests(entrants, _pairings(conditions, entrants, copy.deepcopy(rngs)), resume)
    with open_arena(total, replays, progress, jobs, concurrency, resume=resume) as arena:
        played = arena.play(_pairings(conditions, entrants, rngs))
        for rng in rngs:
            mixed, outcomes = next(played)
            ratings += _ratings(mixed, outcomes, rng)
            tally.merge(outcomes.tally)
            cross_play += [pairing.result(outcomes)[0] for pairing, outcomes in itertools.islice(played, count**2)]
    arena.add_notes(record)

    pooled = {each.name: PooledBehaviour(each.name, tally.behaviour(index)) for index, each in enumerate(entrants)}
    report = Tournament(record, ratings, cross_play, [pooled[row.agent] for row in ratings[:count]])
    report.save(json=json, csv=csv, html=html)
    return report


def _pairings(conditions: Conditions, entrants: list[Entrant], rngs: list[np.random.Generator]) -> Iterator[Pairing]:
    """For each table size and variant: the mixed tables, and then the matrix by rows."""
    for (players, variant), rng in zip(conditions.tables, rngs, strict=True):
        lineups = draw_lineups(len(entrants), players, len(entrants) * conditions.deals(players), rng)
        yield Pairing(conditions, entrants, lineups, variant)
        for row, column in itertools.product(entrants, repeat=2):
            yield Pairing.of(conditions, row, [column], players, variant)


def _ratings(mixed: Pairing, played: Outcomes, rng: np.random.Generator) -> list[Rating]:
    """Best first."""
    entrants, lineups, variant = mixed.entrants, mixed.lineups, mixed.variant
    count, players = len(entrants), lineups.shape[1]
    ratings = []
    for index, (entrant, rating) in enumerate(zip(entrants, rate(lineups, played.wins, count, rng), strict=True)):
        own = lineups == index
        seats, wins = int(own.sum()) * players, int(played.wins[own].sum())
        ratings.append(
            Rating(
                entrant.name,
                players,
                variant,
                *rating,
                seats=seats,
                wins=wins,
                truncated=int(played.truncated @ own.sum(axis=1)),
                win_rate=wins / seats,
                par=1 / players,
                payout=float(played.payouts[own].sum()) / seats,
                replaced=int(played.tally.replaced[index]),
                behaviour=played.tally.behaviour(index),
                usage=usage_of(played.tally.asked[[index]]),
            )
        )
    return sorted(ratings, key=lambda row: -row.rating)


def draw_lineups(agents: int, players: int, deals: int, rng: np.random.Generator) -> Ints:
    """Who plays each deal, clockwise. Nobody sits twice unless everybody sits, and deal d seats agent d % agents."""
    lineups = np.empty((deals, players), np.int64)
    for start in range(0, deals, 4096):
        numbers = np.arange(start, min(start + 4096, deals))
        draws = rng.random((len(numbers), agents))
        draws[numbers - start, numbers % agents] = -1
        lineups[numbers] = rng.permuted(draws.argsort(axis=1)[:, np.arange(players) % agents], axis=1)
    return lineups
