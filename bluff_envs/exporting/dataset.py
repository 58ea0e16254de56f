"""`dataset`: games as arrays, for imitation and offline RL."""

import itertools
import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bluff_envs.agents.own_games import load_game
from bluff_envs.agents.seating import VACANT
from bluff_envs.arena.conditions import Conditions, check_conditions
from bluff_envs.arena.entrants import Entrant, listed, load_entrants
from bluff_envs.arena.progress import show_progress
from bluff_envs.arena.rounds import Round
from bluff_envs.engine.batch import TableBatch
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.errors import BadInput, brief, switch
from bluff_envs.exporting.decisions import Columns, Decisions
from bluff_envs.exporting.npz_file import NpzWriter
from bluff_envs.files import PathLike, user_path
from bluff_envs.loading import game_for
from bluff_envs.replays.format import Replay
from bluff_envs.replays.storage import CutOff, count_games, is_replay_file, read_replays
from bluff_envs.reports.outputs import check_outputs, has_member

FORMAT, FORMAT_VERSION = "bluff_envs dataset", 1
DEFAULT_GAMES = 1000
_OURS = ("format_version", "game_id", "about", "agent_names", "bluff")  # by these an earlier dataset is known
_TABLES = 256  # at once. Their decisions are all that is ever in memory.
_TABLES_WITH_HISTORY = 32


def dataset(
    sources: Any,
    out: PathLike,
    *,
    game: str | Game | None = None,
    players: int | Sequence[int] | None = None,
    variant: str | Sequence[str] | None = None,
    games: int | None = None,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    network: Any = None,
    history: int = 0,
    secrets: bool = False,
    progress: bool = False,
) -> int:
    """Write one row a decision to the NumPy file `out`, and return how many there are.

    `sources` are replay files, or agents that play `games` new games at each table: they sit in order, the last fills
    the table, and the lineup moves on a seat each game. With `secrets`, the hidden cards get a column of their own.
    """
    given, history, secrets = listed("sources", sources), check_history(history), switch("secrets", secrets)
    if user_path(out, "out").suffix.lower() != ".npz":
        raise BadInput(f"out must be a path that ends in .npz, not {brief(out)}.")
    files = [user_path(each) for each in given if isinstance(each, str | os.PathLike) and is_replay_file(each)]
    entrants: list[Entrant] = []
    if files:
        asked = {"players": players, "variant": variant, "games": games, "seed": seed, "options": options or None}
        if wrong := [key for key, value in asked.items() if value is not None] + ["agents"] * (len(files) < len(given)):
            raise BadInput(f"A replay file's games are played already, so leave out {' and '.join(wrong)}.")
        described = None if game is None else load_game(game)
        replays = _whole_games(files)
        first = next(replays, None)
        if first is None:
            raise BadInput("These files hold no whole game, so nothing was written.")
        described, replays = described or get_game(first.game_id), itertools.chain([first], replays)
        total = sum(map(count_games, files)) if progress else 0
        about: dict[str, Any] = {"replays": [file.name for file in files]}
    else:
        described = game_for(game, given)
        sized = players is not None or (isinstance(options, Mapping) and "num_players" in options)
        if not sized and len(given) in described.players:
            players = len(given)
        count = DEFAULT_GAMES if games is None else games
        conditions = check_conditions(
            described, players, variant, options, count, 0 if seed is None else seed, everywhere=False
        )
        if len(given) > min(conditions.players):
            raise BadInput(f"A table of {min(conditions.players)} has no room for {len(given)} agents. Name fewer.")
        entrants = load_entrants(given, described, network)
        total, about = conditions.games * len(conditions.tables), conditions.record("dataset", entrants, [], network)
        del about["command"]
    check_outputs(
        entrants, may_replace=lambda file: all(has_member(file, f"{name}.npy") for name in _OURS), dataset=out
    )

    names: dict[str, int] = {}
    with NpzWriter(user_path(out).absolute()) as writer, show_progress(total, progress) as advance:
        if files:
            parts = _of_replays(replays, described, game is not None, names, history, secrets, advance)
        else:
            parts = _of_agents(conditions, entrants, names, history, secrets, advance)
        for columns in filter(None, parts):
            writer.add(columns)
        if not writer.rows:
            raise BadInput("These games hold no decision of a finished game, so nothing was written.")
        about |= {
            "history": history,
            "fields": {name: [x.start, x.stop] for name, x in described.observation.slices.items()},
        }
        small = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "game_id": described.id,
            "about": json.dumps(about),
        }
        writer.finish(small | {"agent_names": list(names), "move_names": described.move_names})
    return writer.rows


def _of_agents(
    conditions: Conditions,
    entrants: Sequence[Entrant],
    names: dict[str, int],
    history: int,
    secrets: bool,
    advance: Callable[[int], None],
) -> Iterator[Columns]:
    """Game g is deal g."""
    names |= {each.name: index for index, each in enumerate(entrants)}
    seeds = np.random.SeedSequence(conditions.seed).generate_state(len(entrants)).tolist()
    agents = [each.agent.with_seed(own) for each, own in zip(entrants, seeds, strict=True)]
    at_once = _TABLES_WITH_HISTORY if history > 8 else _TABLES
    for number, (size, variant) in enumerate(conditions.tables):
        options = conditions.game.check_options({**conditions.options, "num_players": size, "variant": variant})
        first, last = number * conditions.games, (number + 1) * conditions.games
        for start in range(first, last, at_once):
            deals = np.arange(start, min(start + at_once, last))
            who = np.full((len(deals), MAX_SEATS), VACANT)
            who[:, :size] = np.minimum((np.arange(size) - deals[:, None]) % size, len(agents) - 1)
            played = Round(conditions.game, agents, who, conditions.seed, deals, options, advance, history)
            decisions = Decisions(played.seating.batch, who, history, secrets, played.seating)
            played.watchers.append(decisions)
            played.finish()
            yield decisions.columns(start)


def _whole_games(files: Sequence[Path]) -> Iterator[Replay]:
    """Each file is read only once, since it may be a pipe."""
    for file in files:
        try:
            yield from read_replays(file)
        except CutOff:
            warnings.warn(f"The last game of {file} is cut off, and was left out.", stacklevel=2)


def _of_replays(
    replays: Iterator[Replay],
    game: Game,
    skip_others: bool,
    names: dict[str, int],
    history: int,
    secrets: bool,
    advance: Callable[[int], None],
) -> Iterator[Columns]:
    """Game g is the gth of the files, from 0. An unfinished one has no returns, and is left out."""
    unfinished = 0
    for number, replay in enumerate(replays):
        if replay.game_id != game.id:
            if not skip_others:
                raise BadInput(f"These replays are of {game.id} and {replay.game_id}. Pick one with --game.")
        elif replay.result is None:
            unfinished += 1
        else:
            who = np.array([[names.setdefault(name, len(names)) for name in replay.agents]])
            yield _replayed(replay, game, who, history, secrets).columns(number)
        advance(1)
    if unfinished:
        warnings.warn(f"Unfinished games were left out: {unfinished:,}.", stacklevel=3)


def _replayed(replay: Replay, game: Game, who: np.ndarray, history: int, secrets: bool) -> Decisions:
    options: dict[str, Any] = replay.options
    batch = TableBatch(game, 1, seed=replay.seed, indices=[replay.index], history=history, **options)
    decisions, row = Decisions(batch, who, history, secrets), np.zeros(1, np.int64)
    for move in replay.moves:
        action = np.array([batch.table(0).move_id(move.move)])
        decisions.before_moves(row, action, [move.replaced])
        batch.play(row, action)
        decisions.after_moves()
    return decisions
