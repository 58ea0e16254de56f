"""`dataset`: games as arrays or as chat messages, for imitation and offline RL."""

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
from bluff_envs.agents.text import PROMPT, Prompt, check_prompt
from bluff_envs.arena.conditions import Conditions, check_conditions
from bluff_envs.arena.entrants import Entrant, listed, load_entrants
from bluff_envs.arena.progress import show_progress
from bluff_envs.arena.rounds import Recorder, Round
from bluff_envs.engine.batch import TableBatch
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.errors import BadInput, brief, switch
from bluff_envs.exporting.chat import NOTHING, write_chats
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
    prompt: Prompt | None = None,
) -> int:
    """Write one row a decision to the NumPy file `out`, and return how many there are.

    `sources` are replay files, or agents that play `games` new games at each table: they sit in order, the last fills
    the table, and the lineup moves on a seat each game. With `secrets`, the hidden cards get a column of their own.
    If `out` ends in .jsonl, each decision is a line of chat messages, with `prompt` as for a TextAgent.
    """
    given, history, secrets = listed("sources", sources), check_history(history), switch("secrets", secrets)
    if (form := user_path(out, "out").suffix.lower()) not in (".npz", ".jsonl"):
        raise BadInput(f"out must be a path that ends in .npz, or in .jsonl for chat messages, not {brief(out)}.")
    unused = {"history": history, "secrets": secrets} if form == ".jsonl" else {"prompt": prompt is not None}
    if wrong := [key for key, value in unused.items() if value]:
        raise BadInput(f"A {form} dataset has no use for {' and '.join(wrong)}. Leave that out.")
    prompt = check_prompt(PROMPT if prompt is None else prompt)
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

    with show_progress(total, progress) as advance:
        saved = _finished(replays, described, game is not None, advance) if files else None
        if form == ".jsonl":
            return write_chats(user_path(out).absolute(), saved or _recorded(conditions, entrants, advance), prompt)
        names = {each.name: index for index, each in enumerate(entrants)}
        parts = (
            (_replayed(replay, described, names, history, secrets).columns(number) for number, replay in saved)
            if saved
            else (_played(each, history, secrets) for each in _rounds(conditions, entrants, advance, history))
        )
        return _write_arrays(user_path(out).absolute(), parts, described, names, about | {"history": history})


def _write_arrays(
    file: Path, parts: Iterator[Columns], game: Game, names: dict[str, int], about: dict[str, Any]
) -> int:
    with NpzWriter(file) as writer:
        for columns in filter(None, parts):
            writer.add(columns)
        if not writer.rows:
            raise BadInput(NOTHING)
        about |= {"fields": {name: [x.start, x.stop] for name, x in game.observation.slices.items()}}
        small = {"format": FORMAT, "format_version": FORMAT_VERSION, "game_id": game.id, "about": json.dumps(about)}
        writer.finish(small | {"agent_names": list(names), "move_names": game.move_names})
    return writer.rows


def _rounds(
    conditions: Conditions, entrants: Sequence[Entrant], advance: Callable[[int], None], history: int = 0
) -> Iterator[Round]:
    """Game g is deal g."""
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
            yield Round(conditions.game, agents, who, conditions.seed, deals, options, advance, history)


def _played(played: Round, history: int, secrets: bool) -> Columns:
    decisions = Decisions(played.seating.batch, played.seating.who, history, secrets, played.seating)
    played.watchers.append(decisions)
    played.finish()
    return decisions.columns(int(played.indices[0]))


def _recorded(
    conditions: Conditions, entrants: Sequence[Entrant], advance: Callable[[int], None]
) -> Iterator[tuple[int, Replay]]:
    for played in _rounds(conditions, entrants, advance):
        replays: list[Replay] = []
        played.watchers.append(Recorder(replays.append, played, [each.name for each in entrants]))
        played.finish()
        yield from sorted((replay.index, replay) for replay in replays)


def _whole_games(files: Sequence[Path]) -> Iterator[Replay]:
    """Each file is read only once, since it may be a pipe."""
    for file in files:
        try:
            yield from read_replays(file)
        except CutOff:
            warnings.warn(f"The last game of {file} is cut off, and was left out.", stacklevel=2)


def _finished(
    replays: Iterator[Replay], game: Game, skip_others: bool, advance: Callable[[int], None]
) -> Iterator[tuple[int, Replay]]:
    """Game g is the gth of the files, from 0. An unfinished one has no returns, and is left out."""
    unfinished = 0
    for number, replay in enumerate(replays):
        if replay.game_id != game.id:
            if not skip_others:
                raise BadInput(f"These replays are of {game.id} and {replay.game_id}. Pick one with --game.")
        elif replay.result is None:
            unfinished += 1
        else:
            yield number, replay
        advance(1)
    if unfinished:
        warnings.warn(f"Unfinished games were left out: {unfinished:,}.", stacklevel=3)


def _replayed(replay: Replay, game: Game, names: dict[str, int], history: int, secrets: bool) -> Decisions:
    who = np.array([[names.setdefault(name, len(names)) for name in replay.agents]])
    options: dict[str, Any] = replay.options
    batch = TableBatch(game, 1, seed=replay.seed, indices=[replay.index], history=history, **options)
    decisions, row = Decisions(batch, who, history, secrets), np.zeros(1, np.int64)
    for move in replay.moves:
        action = np.array([batch.table(0).move_id(move.move)])
        decisions.before_moves(row, action, [move.replaced])
        batch.play(row, action)
        decisions.after_moves()
    return decisions
