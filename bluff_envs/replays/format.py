"""Saved games: JSON Lines, one game a line. `docs/reference/watching.md` describes the format.

A line holds the deal and the moves, and all else follows from them. So reading plays each game again and compares.
"""

import io
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any, Self

from bluff_envs.engine.game import Game, game_id, get_game
from bluff_envs.engine.options import OptionValue
from bluff_envs.engine.randomness import MAX_SEED
from bluff_envs.engine.table import Table
from bluff_envs.errors import BadInput, as_list, brief, is_sequence, whole_number
from bluff_envs.files import PathLike, check_writable, encoding_of, read_text, user_path, write_whole
from bluff_envs.loading import AGENT_SUFFIXES, parse_agent

__all__ = ["Move", "Replay", "ReplayWriter", "read_replay", "read_replays"]

FORMAT = "bluff_envs.replay"
VERSION = 1
MAX_LINE = 32 * 2**20
"""Characters in one game. A file is read a line at a time, so it may hold any number of games."""
MAX_TEXT = 10_000
"""Characters in a note or a name. Longer ones are cut when a replay is made."""
_OPENING = f'{{"format":"{FORMAT}"'


class CutOff(BadInput):
    """A file ends in the middle of a game."""


@dataclass(frozen=True)
class Move:
    """A move by name, with the agent's note on it. `replaced` means that it stands in for an illegal reply."""

    move: str
    note: str | None = None
    replaced: bool = False


@dataclass(frozen=True, kw_only=True)
class Replay:
    """One game. Make it with `from_moves`, or read it with `read_replays`."""

    game: str
    game_version: int
    options: dict[str, OptionValue]
    seed: int
    index: int
    agents: list[str]
    moves: list[Move]
    seats: list[int]
    """Who made each move."""
    claims: list[list[dict[str, Any]]]
    """The claims that each move made: events of the full view, with `bluff` true or false."""
    result: dict[str, Any] | None
    """`winner`, `truncated` and `rewards`, or None for a game that was left unfinished."""

    @property
    def game_id(self) -> str:
        """The game with its version, as `get_game` takes it."""
        return game_id(self.game, self.game_version)

    @classmethod
    def from_moves(
        cls,
        game: str | Game,
        options: Mapping[str, Any],
        seed: int,
        index: int,
        agents: Sequence[str],
        moves: Sequence[Move | int],
    ) -> Self:
        """Play `moves` (ints are action ids) at `Table(game, seed=seed, index=index, **options)`, and record it."""
        game = get_game(game)
        seed, index = whole_number("seed", seed, 0, MAX_SEED), whole_number("index", index, 0, MAX_SEED)
        table = _deal(game, game.check_options(options), seed, index)
        agents = as_list("agents", agents) if is_sequence(agents) else agents
        if not is_sequence(moves):
            raise BadInput(f"moves must be a list of Moves or action ids, not {brief(moves)}.")
        if not isinstance(agents, list) or [isinstance(name, str) for name in agents] != [True] * table.num_players:
            raise BadInput(f"agents must be {table.num_players} names, as the options give seats, not {brief(agents)}.")
        named, seats, marks = [], [], [table.event_count]
        for number, given in enumerate(moves, 1):
            seat = table.to_act
            try:
                if seat is None:
                    raise BadInput("the game is already over.")
                move = given if isinstance(given, Move) else Move(table.move_name(given))
                action = table.move_id(move.move)
                note = None if move.note is None else str(move.note)[:MAX_TEXT]
                named.append(Move(table.move_name(action), note, bool(move.replaced)))
                table.play(action)
            except BadInput as error:
                raise BadInput(f"Move {number}: {error}") from None
            seats.append(seat)
            marks.append(table.event_count)
        events = table.events()
        claims = [
            [_without_none(event._asdict()) for event in events[start:stop] if event.bluff is not None]
            for start, stop in pairwise(marks)
        ]
        result = {"winner": table.winner, "truncated": table.truncated, "rewards": table.rewards}
        return cls(
            game=game.name,
            game_version=game.version,
            options=table.options,
            seed=seed,
            index=index,
            agents=[name[:MAX_TEXT] for name in agents],
            moves=named,
            seats=seats,
            claims=claims,
            result=result if table.to_act is None else None,
        )

    def tables(self) -> Iterator[Table]:
        """A new Table before each move, and one after the last. Raises BadInput unless the game replays exactly."""
        _checked(self.to_json())
        table = _deal(self.game_id, self.options, self.seed, self.index)
        for move in self.moves:
            yield table.clone()
            table.play(move.move)
        yield table

    def to_json(self) -> dict[str, Any]:
        """The game as plain data, as a line of a file holds it."""
        moves = [
            _without_none(
                {
                    "seat": seat,
                    "move": move.move,
                    "claims": claims or None,
                    "note": move.note,
                    "replaced": move.replaced or None,
                }
            )
            for seat, move, claims in zip(self.seats, self.moves, self.claims, strict=False)
        ]
        heading = {key: getattr(self, key) for key in ("game", "game_version", "options", "seed", "index", "agents")}
        return {"format": FORMAT, "version": VERSION, **heading, "moves": moves, "result": self.result}


def _deal(game: str | Game, options: Mapping[str, Any], seed: int, index: int) -> Table:
    return Table(game, seed=seed, index=index, **options)


def _without_none(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value is not None}


class ReplayWriter:
    """Adds games to a file, after the `games` that it already holds. Each is in the file when `write` returns."""

    def __init__(self, path: PathLike) -> None:
        self.path = check_writable(path, "replay file")
        self.games = _make_appendable(self.path) if self.path.is_file() else 0
        self._stream = self.path.open("ab", buffering=0)

    def write(self, replay: Replay) -> None:
        line = json.dumps(replay.to_json(), separators=(",", ":")).encode("ascii") + b"\n"
        if len(line) > MAX_LINE:
            raise BadInput(f"A game of {len(replay.moves):,} moves is too long to save. Set a lower turn limit.")
        written = 0
        try:
            while written < len(line):
                written += self._stream.write(line[written:])
        except OSError as error:
            if written and self._stream.seekable():
                self._stream.truncate(self._stream.tell() - written)
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self.games += 1

    def close(self) -> None:
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def is_replay_file(source: PathLike) -> bool:
    """Whether a command's argument names saved games, and not an agent."""
    path = user_path(source, "A source")
    if path.suffix.lower() in (".jsonl", ".json"):
        return True
    is_agent = path.suffix.lower() in AGENT_SUFFIXES or parse_agent(source).kind == "shipped"
    return os.path.isfile(path) and not is_agent  # noqa: PTH113


def holds_replays(start: bytes) -> bool:
    """Whether a file that starts with these bytes has saved games, whole or damaged."""
    return re.search(rf'"format"\s*:\s*"{re.escape(FORMAT)}"', start.decode(encoding_of(start), "replace")) is not None


def count_games(file: Path) -> tuple[int, bool]:
    """The whole games in a file that is to get more, and whether a cut-off one follows. Refuses any other file."""
    games, cut_off = 0, False
    try:
        for _ in _records(file):
            games += 1
    except CutOff:
        cut_off = True
    except BadInput as error:
        raise BadInput(f"{error} Nothing was added to it: give a new file name.") from None
    return games, cut_off


def _make_appendable(file: Path) -> int:
    """Count a file's games, and leave it as UTF-8 that ends with a whole line."""
    games, cut_off = count_games(file)
    size = file.stat().st_size
    with file.open("rb") as stream:
        encoding = encoding_of(stream.read(4))
        stream.seek(max(size - 1, 0))
        ends_a_line = stream.read() in (b"", b"\n")
    if cut_off or encoding != "utf-8-sig" or not ends_a_line:
        lines = [line for line in read_text(file, "replay file", size).split("\n") if line.strip()]
        write_whole(file, "".join(f"{line}\n" for line in lines[:games]))
    return games


def read_replays(path: PathLike) -> Iterator[Replay]:
    """A file's games in order, each checked. A bad or cut-off line raises BadInput only when it is reached."""
    for place, record in _some_records(user_path(path)):
        yield _checked(record, place)


def read_replay(path: PathLike, number: int = 1) -> Replay:
    """One game of a file, counted from 1."""
    number, games = whole_number("The number of a game", number, 1, MAX_SEED), 0
    for games, (place, record) in enumerate(_some_records(user_path(path)), 1):
        if games == number:
            return _checked(record, place)
    raise BadInput(f"The replay file {user_path(path)} has no game {number}. Choose from 1 to {games}.")


def _some_records(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    found = None
    for found in _records(file):
        yield found
    if found is None:
        raise BadInput(f"The replay file {file} is empty. Save games to it with --replays.")


def _records(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line that has our format and version, parsed, with the words that name it in an error."""
    lines, found = _lines(file), False
    for number, line in lines:
        place = f"Line {number} of the replay file {file}"
        try:
            record = json.loads(line, object_pairs_hook=_no_duplicates)
        except BadInput as error:
            raise BadInput(f"{place} {error}") from None
        except (ValueError, RecursionError):
            start = "".join(line[:100].split())[: len(_OPENING)]
            ours = _OPENING.startswith(start) and (found or len(start) > 1)  # a lone "{" opens any JSON file
            if ours and next(lines, None) is None:
                raise CutOff(f"{place} is cut off. Any games before it are whole: delete that line.") from None
            if ours:
                raise BadInput(f"{place} is damaged: it is not valid JSON. Delete that line.") from None
            record = None
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise BadInput(f"{place} is not a saved game. Replay files are written by --replays, one game a line.")
        version = record.get("version")
        if type(version) is not int or version < 1:
            raise BadInput(f"{place} has the unknown format version {brief(version)}. Use the file as it was saved.")
        if version > VERSION:
            raise BadInput(f"{place} has the newer format version {brief(version)}, not {VERSION}. Upgrade bluff_envs.")
        found = True
        yield place, record


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines that are not blank."""
    if file.is_dir():
        raise BadInput(f"The replay file {file} is a folder. Give a file.")
    try:
        with file.open("rb") as stream, io.TextIOWrapper(stream, encoding_of(stream.peek(4)), "replace") as text:
            for number in count(1):
                line = text.readline(MAX_LINE + 1)
                if len(line) > MAX_LINE:
                    raise BadInput(
                        f"Line {number} of the replay file {file} is over the limit of {MAX_LINE // 2**20} MiB a game. "
                        "Check that it is the right file."
                    )
                if not line:
                    return
                if line.strip():
                    yield number, line.removeprefix("\ufeff")  # files that were joined keep their marks
    except OSError as error:
        raise BadInput(f"Cannot read the replay file {file}: {error.strerror}. Check the path.") from None


def _no_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise BadInput(f"has the key {brief(key)} twice. Delete one.")
        entries[key] = value
    return entries


def _checked(record: dict[str, Any], place: str = "This game") -> Replay:
    """Play a record's moves again, and insist that all else in it follows."""
    try:
        game = get_game(game_id(_entry(record, "game", str), _entry(record, "game_version", int)))
    except BadInput as error:
        raise BadInput(f"{place} cannot be played. {error} Register a game of your own before reading it.") from None
    try:
        saved = _entry(record, "moves", list)
        moves = [
            Move(_entry(each, "move", str), _entry(each, "note", str | None), bool(each.get("replaced")))
            for each in saved
        ]
        deal = _entry(record, "options", dict), _entry(record, "seed", int), _entry(record, "index", int)
        replay = Replay.from_moves(game, *deal, _entry(record, "agents", list), moves)
        for number, (entry, seat, claims) in enumerate(zip(saved, replay.seats, replay.claims, strict=True), 1):
            _compare(f"the seat of move {number}", entry.get("seat"), seat)
            _compare(f"the claims of move {number}", entry.get("claims", []), claims)
        _compare("the result", record.get("result"), replay.result)
    except BadInput as error:
        raise BadInput(f"{place} does not replay. {error} Use the file as it was saved.") from None
    return replay


def _entry(record: object, key: str, kind: Any) -> Any:
    if not isinstance(record, dict):
        raise BadInput(f"Found {brief(record)} in place of an object with {key!r}.")
    if not isinstance(record.get(key), kind):
        raise BadInput(f"{key!r} cannot be {brief(record[key])}." if key in record else f"{key!r} is missing.")
    return record.get(key)


def _compare(what: str, saved: object, played: object) -> None:
    if saved != played:
        raise BadInput(f"It gives {what} as {brief(saved)}, but playing it gives {brief(played)}.")
