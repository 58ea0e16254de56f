"""The server's folder: a file for each table, and the finished games as one replay file."""

import contextlib
import itertools
import sys
import threading
from collections.abc import Iterator

from filelock import FileLock, Timeout
from pydantic import ValidationError

from bluff_envs.errors import BadInput, printable
from bluff_envs.files import PathLike, check_writable, read_text, user_path, write_whole
from bluff_envs.replays.format import Replay
from bluff_envs.replays.storage import ReplayWriter
from bluff_envs.serving.record import Record

FOLDER = "runs/serve"
_MOST_BYTES = 2**25


def report(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


class Store:
    """With no folder given, it takes the first of `runs/serve`, `runs/serve-2` and so on that no server is using."""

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
        self._writer, self._writing = ReplayWriter(self.games), threading.Lock()

    def close(self) -> None:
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
        text = record.model_dump_json(exclude_none=True)
        write_whole(self._tables / f"{record.id}.json", text, patient=False, durable=False)

    def forget(self, record: Record) -> None:
        (self._tables / f"{record.id}.json").unlink(missing_ok=True)

    def add_game(self, replay: Replay, perhaps_there: bool = False) -> None:
        with self._writing:
            if perhaps_there:
                with self.games.open(encoding="utf-8", errors="replace") as lines:
                    if any(f'"seed":{replay.seed},' in line for line in lines):
                        return
            self._writer.write(replay)
