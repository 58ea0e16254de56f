"""The server's folder: a file for each table, and the finished games as one replay file."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator

from filelock import FileLock, Timeout
from pydantic import ValidationError

from bluff_envs.errors import BadInput, printable
from bluff_envs.files import PathLike, check_writable, drop_partials, read_text, user_path, write_whole
from bluff_envs.replays.format import Replay
from bluff_envs.replays.storage import ReplayWriter, line_of, read_replays
from bluff_envs.serving.record import Record

FOLDER = "runs/serve"
_MOST_BYTES = 2**25


def report(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class Store:
    """With no folder given, it takes the first of `runs/serve`, `runs/serve-2` and so on that no server is using.

    What cannot be written stays queued until a later `flush`. Queued games are also copied to `unsaved.jsonl`, if that
    can be written, so that they outlive the server.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        names = (FOLDER if count == 1 else f"{FOLDER}-{count}" for count in itertools.count(1))
        for name in names if folder is None else [folder]:
            self.folder = user_path(name, "--folder").absolute()
            self.games = check_writable(self.folder / "games.jsonl", "replay file")
            self._lock = FileLock(self.folder / "lock", thread_local=False)
            with contextlib.suppress(Timeout):
                self._lock.acquire(timeout=0)
                break
        else:
            raise BadInput(f"Another server is using the folder {folder}. Stop it, or give another --folder.")
        self._tables = self.folder / "tables"
        self._tables.mkdir(mode=0o700, exist_ok=True)  # a seed tells every card
        drop_partials(self._tables, "*")
        self._writer = ReplayWriter(self.games)
        self._unsaved = self._tables / "unsaved.jsonl"
        self._due_tables: dict[str, Record | None] = {}
        """None stands for a table that was closed."""
        self._due_games: list[Replay] = []
        self._is_failing = False
        for replay in read_replays(self._unsaved) if self._unsaved.exists() else []:
            self._queue(replay, perhaps_there=True)
        self.flush()

    def close(self) -> None:
        self.flush()
        self._writer.close()
        self._lock.release()

    def records(self) -> Iterator[Record]:
        """A file that cannot be read is reported and left as it is."""
        for file in sorted(self._tables.glob("*.json")):
            try:
                record = Record.model_validate_json(read_text(file, "table", _MOST_BYTES))
            except BadInput as error:
                report(str(error))
            except ValidationError as error:
                newer = any(each["loc"] == ("version",) for each in error.errors())
                report(f"Skipped the table {file}: it is {'from a newer bluff_envs' if newer else 'damaged'}.")
            else:
                if record.id == file.stem:  # and not a copy of one
                    yield record

    def save(self, record: Record) -> None:
        self._due_tables[record.id] = record
        self._attempt(self._write_tables)

    def forget(self, record: Record) -> None:
        self._due_tables[record.id] = None
        self._attempt(self._write_tables)

    def add_game(self, replay: Replay, perhaps_there: bool = False) -> None:
        self._queue(replay, perhaps_there)
        self.flush()

    def flush(self) -> None:
        """Try again to write all that is queued."""
        if self._due_games and not self._attempt(self._write_games):
            with contextlib.suppress(OSError):
                write_whole(self._unsaved, b"".join(map(line_of, self._due_games)), patient=False)
        if self._attempt(self._write_tables) and self._is_failing and not self._due_games:
            self._is_failing = False
            report("Everything is saved again.")

    def _queue(self, replay: Replay, perhaps_there: bool) -> None:
        """After a kill a game may be in the file or the queue already, and its seed shows that."""
        if perhaps_there:
            with contextlib.suppress(OSError), self.games.open(encoding="utf-8", errors="replace") as lines:
                if any(f'"seed":{replay.seed},' in line for line in lines):
                    return
        if replay not in self._due_games:
            self._due_games.append(replay)

    def _attempt(self, write: Callable[[], None]) -> bool:
        try:
            write()
        except (OSError, BadInput) as error:
            if not self._is_failing:
                report(f"Play goes on, and the server will keep trying to save, but for now it cannot: {error}")
            self._is_failing = True
            return False
        return True

    def _write_games(self) -> None:
        while self._due_games:
            self._writer.write(self._due_games[0])
            del self._due_games[0]
        self._unsaved.unlink(missing_ok=True)

    def _write_tables(self) -> None:
        for key, record in list(self._due_tables.items()):
            file = self._tables / f"{key}.json"
            if record is None:
                file.unlink(missing_ok=True)
            else:
                self._tables.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_whole(file, record.model_dump_json(exclude_none=True), patient=False, durable=False)
            del self._due_tables[key]
