"""Files of saved games: JSON Lines, one game a line."""

import contextlib
import io
import itertools
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

from bluff_envs.engine.randomness import MAX_SEED
from bluff_envs.errors import BadInput, brief, whole_number
from bluff_envs.files import PathLike, check_writable, replacing, user_path
from bluff_envs.loading import AGENT_SUFFIXES, parse_agent
from bluff_envs.replays.format import FORMAT, VERSION, Replay, checked_replay

MAX_LINE = 32 * 2**20
"""Characters in one game. A file is read a line at a time, so it may hold any number of games."""
_OPENING = f'{{"format":"{FORMAT}"'
_MARK = re.compile(rf'"format"\s*:\s*"{re.escape(FORMAT)}"')
_GAP = re.compile("[\\s\ufeff]*")  # files that were joined keep their byte order marks
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # how "surrogateescape" decodes a stray byte


class CutOff(BadInput):
    """A file ends in the middle of a game, of which `rest` is the start."""

    rest = ""


class ReplayWriter:
    """Adds games to a file. Each is in the file when `write` returns, and a `write` that fails adds nothing.

    The file is opened for each game, so it may be replaced or deleted in between.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = check_writable(path, "replay file")
        self._file = self.path.absolute()
        self._pipe = self._file.open("ab", buffering=0) if self.path.exists() and not self.path.is_file() else None
        self._left: tuple[int, ...] | None = None  # the file's stamp when this writer was last done with it
        self._append(b"")

    @property
    def games(self) -> int:
        """How many the file holds."""
        return count_games(self._file)

    def write(self, replay: Replay) -> None:
        self.write_line(line_of(replay))

    def write_line(self, line: bytes) -> None:
        """`write` for a replay that has been through `line_of`."""
        try:
            self._append(line)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None

    def _append(self, line: bytes) -> None:
        if self._pipe is not None:
            _write_all(self._pipe, line)
            return
        if not self._file.is_file():
            self._file.resolve().parent.mkdir(parents=True, exist_ok=True)
        elif _stamp(self._file.stat()) != self._left:
            _make_appendable(self._file)
        with self._file.open("ab", buffering=0) as stream:
            _write_all(stream, line)
            self._left = _stamp(os.fstat(stream.fileno()))

    def close(self) -> None:
        if self._pipe is not None:
            self._pipe.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def line_of(replay: Replay) -> bytes:
    line = json.dumps(replay.to_json(), separators=(",", ":")).encode("ascii") + b"\n"
    if len(line) > MAX_LINE:
        raise BadInput(f"A game of {len(replay.moves):,} moves is too long to save. Set a lower turn limit.")
    return line


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _write_all(stream: BinaryIO, line: bytes) -> None:
    written = 0
    try:
        while written < len(line):
            written += stream.write(line[written:])
    except OSError:
        if written and stream.seekable():
            stream.truncate(stream.tell() - written)
        raise


def check_appendable(file: Path) -> tuple[int, int]:
    """Refuse a file that does not start and end with saved games. What lies between is not read.

    Returns its size in bytes, and its size without a game that is cut off at its end.
    """
    size = file.stat().st_size
    try:
        with contextlib.suppress(CutOff):
            next(_records(file), None)
        if _is_utf8(file):
            list(_records_in(_last_line(file, size), f"The last line of the replay file {file}", is_first=False))
    except CutOff as cut:
        return size, size - len(cut.rest.encode("utf-8", "surrogateescape"))
    except BadInput as error:
        raise BadInput(f"{error} Nothing was added to it: give a new file name.") from None
    return size, size


def _is_utf8(file: Path) -> bool:
    with file.open("rb") as stream:
        return json.detect_encoding(stream.read(4)).startswith("utf-8")


def _last_line(file: Path, size: int) -> str:
    """The last line that is not blank, with all that follows it."""
    with file.open("rb") as stream:
        for length in (2**16, MAX_LINE):
            stream.seek(max(size - length, 0))
            tail = stream.read(min(length, size))
            start = max(tail.rstrip().rfind(end) for end in b"\r\n") + 1
            if start:
                break
    return tail[start:].decode("utf-8", "surrogateescape")


def _make_appendable(file: Path) -> None:
    """Leave a file as UTF-8 that ends with a whole line."""
    if not _is_utf8(file):
        check_appendable(file)
        with replacing(file) as converted:
            converted.writelines(line.encode() for _, line in _lines(file))
    size, whole = check_appendable(file)
    with file.open("r+b") as stream:
        if whole < size == stream.seek(0, os.SEEK_END):  # if it has grown, another process was writing that game
            stream.truncate(whole)
        stream.seek(max(whole - 1, 0))
        ends_a_line = stream.read(1) in (b"", b"\n")
    if not ends_a_line:
        with file.open("ab") as stream:
            stream.write(b"\n")


def is_replay_file(source: PathLike) -> bool:
    """Whether a command's argument names saved games, and not an agent."""
    path = user_path(source, "A source")
    if path.suffix.lower() in (".jsonl", ".json"):
        return True
    is_agent = path.suffix.lower() in AGENT_SUFFIXES or parse_agent(source).kind == "shipped"
    return os.path.exists(path) and not path.is_dir() and not is_agent  # noqa: PTH110


def holds_replays(start: bytes) -> bool:
    """Whether a file that starts with these bytes has saved games, whole or damaged."""
    return _MARK.search(start.decode(json.detect_encoding(start), "replace")) is not None


def count_games(file: Path) -> int:
    """The games in a file, without checking them. A pipe can be read only once, so it counts as empty."""
    return sum(len(_MARK.findall(line)) for _, line in _lines(file)) if file.is_file() else 0


def read_replays(path: PathLike) -> Iterator[Replay]:
    """A file's games in order, each checked. A bad or cut-off line raises BadInput only when it is reached."""
    for place, record in _some_records(user_path(path)):
        yield checked_replay(record, place)


def read_replay(path: PathLike, number: int = 1) -> Replay:
    """One game of a file, counted from 1."""
    number, games = whole_number("The number of a game", number, 1, MAX_SEED), 0
    for games, (place, record) in enumerate(_some_records(user_path(path)), 1):
        if games == number:
            return checked_replay(record, place)
    raise BadInput(f"The replay file {user_path(path)} has no game {number}. Choose from 1 to {games}.")


def _some_records(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    found = None
    for found in _records(file):
        yield found
    if found is None:
        raise BadInput(f"The replay file {file} is empty. Save games to it with --replays.")


def _records(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each game of a file, parsed, with the words that name its line in an error."""
    lines = _lines(file)
    for count, (number, line) in enumerate(lines):
        place = f"Line {number} of the replay file {file}"
        try:
            yield from ((place, record) for record in _records_in(line, place, is_first=not count))
        except CutOff:
            if next(lines, None) is not None:
                raise _damaged(place) from None
            raise


def _records_in(line: str, place: str, is_first: bool) -> Iterator[dict[str, Any]]:
    """A line has several games if files without a last line end were joined."""
    decoder, end = json.JSONDecoder(object_pairs_hook=_no_duplicates), 0
    while (start := _GAP.match(line, end).end()) < len(line):  # type: ignore[union-attr]
        try:
            record, end = decoder.raw_decode(line, start)
        except BadInput as error:
            raise BadInput(f"{place} {error}") from None
        except (ValueError, RecursionError):
            raise _not_json(line[start:], place, is_first and not end) from None
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise _foreign(place)
        if not line.isascii() and _NOT_UTF8.search(line, start, end):
            raise BadInput(f"{place} is not UTF-8. Its encoding may be Windows-1252 (ANSI). Save the file as UTF-8.")
        version = record.get("version")
        if type(version) is not int or version < 1:
            raise BadInput(f"{place} has the unknown format version {brief(version)}. Use the file as it was saved.")
        if version > VERSION:
            raise BadInput(f"{place} has the newer format version {brief(version)}, not {VERSION}. Upgrade bluff_envs.")
        yield record


def _not_json(rest: str, place: str, opens_the_file: bool) -> BadInput:
    """Only the start of one game counts as cut off, since a writer deletes that."""
    text = rest.rstrip("\0\r\n\t ")
    opening = "".join(text[:100].split())[: len(_OPENING)]
    if not _OPENING.startswith(opening) or (opens_the_file and len(opening) < 2):  # a lone "{" opens any JSON file
        return _foreign(place)
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        at_the_end = error.msg.startswith("Unterminated") or not re.search('["}]', text[error.pos :])
        if at_the_end and len(_MARK.findall(text)) < 2:
            cut = CutOff(f"{place} is cut off. Any games before it are whole: delete that line.")
            cut.rest = rest
            return cut
    except (ValueError, RecursionError):
        pass
    return _damaged(place)


def _damaged(place: str) -> BadInput:
    return BadInput(f"{place} is damaged: it is not valid JSON. Mend or delete that line.")


def _foreign(place: str) -> BadInput:
    return BadInput(f"{place} is not a saved game. Replay files are written by --replays, one game a line.")


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines that are not blank."""
    if file.is_dir():
        raise BadInput(f"The replay file {file} is a folder. Give a file.")
    try:
        with file.open("rb") as stream, _decoded(stream) as text:
            for number in itertools.count(1):
                line = text.readline(MAX_LINE + 1)
                if len(line) > MAX_LINE:
                    raise BadInput(
                        f"Line {number} of the replay file {file} is over the limit of {MAX_LINE // 2**20} MiB a game. "
                        "Check that it is the right file."
                    )
                if not line:
                    return
                if line.strip():
                    yield number, line
    except OSError as error:
        raise BadInput(f"Cannot read the replay file {file}: {error.strerror}. Check the path.") from None


def _decoded(stream: io.BufferedReader) -> io.TextIOWrapper:
    encoding = json.detect_encoding(stream.peek(4))
    return io.TextIOWrapper(stream, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")


def _no_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise BadInput(f"has the key {brief(key)} twice. Delete one.")
        entries[key] = value
    return entries
