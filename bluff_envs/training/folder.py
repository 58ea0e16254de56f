"""A run's folder: its lock and its files."""

import contextlib
import csv
import io
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from PIL import Image

from bluff_envs.engine.game import get_game
from bluff_envs.errors import BadInput, csv_cell
from bluff_envs.files import PARTIAL_SUFFIX, user_path, write_whole
from bluff_envs.networks.checkpoint import (
    BEST_AGENT,
    CHECKPOINTS,
    CONFIG,
    CURVE,
    EVALUATIONS,
    FINAL_AGENT,
    LOCK,
    METRICS,
    RUN_FILES,
    STATE,
    Arrays,
    Header,
    checksum,
    read_weights,
    run_checkpoints,
    steps_of,
    write_checkpoint,
)
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.schedule import Progress
from bluff_envs.training.config_file import config_text
from bluff_envs.training.evaluations import RunEvaluation, evaluations_csv
from bluff_envs.training.state import Row, TrainerState, read_state, write_state

RUNS = "runs"
_CLUTTER = (LOCK, ".DS_Store", "Thumbs.db", "desktop.ini")
_ATTEMPTS = 5


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self._given = user_path(path, "out")
        self.path = self._given.absolute()
        """It stays the same if a callback changes the working folder."""
        self.times_lost = 0
        """How often the folder was deleted during the run, and made again."""
        self._lock: FileLock | None = None
        self._inodes: dict[str, int | None] = {}
        self._held: set[str] = set()

    @classmethod
    def new(cls, label: str) -> "RunFolder":
        """A folder under `runs/` that no other process has."""
        return cls(_unused(Path(RUNS) / f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"))

    @property
    def shown(self) -> Path:
        """The path as it was given, for as long as that leads here."""
        with contextlib.suppress(OSError):
            if self._given.absolute() == self.path:
                return self._given
        return self.path

    def check(self, resume: bool) -> None:
        """Refuse a folder in which a run would overwrite something."""
        if self.path.exists() and not self.path.is_dir():
            raise BadInput(f"The run folder {self.shown} is a file. Give another --out.")
        if self.has_state:
            if not resume:
                raise BadInput(
                    f"{self.shown} already holds a run. Add --resume to go on with it, or give another --out."
                )
        elif self.path.exists() and any(
            each.name not in _CLUTTER and each.suffix != PARTIAL_SUFFIX for each in self.path.iterdir()
        ):
            raise BadInput(
                f"{self.shown} is not empty and has no {STATE} to resume. Give a new or empty folder as --out."
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder, by a lock that the system frees when this process dies."""
        try:
            self._acquire()
        except Timeout:
            raise BadInput(f"Another process is training in {self.shown}. Stop it, or give another --out.") from None
        except OSError as error:
            raise BadInput(f"Cannot write the run folder {self.shown}: {error.strerror}. Give another --out.") from None
        try:
            yield
        finally:
            self._release()

    def _acquire(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.path / LOCK, timeout=0)
        self._lock.acquire()
        self._inodes = {name: self._inode(name) for name in (LOCK, STATE)}

    def _release(self) -> None:
        if self._lock is not None:
            self._lock.release()

    def _inode(self, name: str) -> int | None:
        try:
            return (self.path / name).stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            return None

    def reclaim(self) -> None:
        """If the folder was deleted, make it again. If another run has taken its place since, move in beside that."""
        if self._lock is None or self._inode(LOCK) == self._inodes[LOCK]:
            return
        self.times_lost += 1
        self._release()
        if self._inode(STATE) in (None, self._inodes[STATE]):
            with contextlib.suppress(Timeout):
                self._acquire()
                return
        self._given = self.path = _unused(self.path)
        self._acquire()

    def _write(self, name: str, write: Callable[[Path], None]) -> None:
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                self.reclaim()
                (self.path / name).parent.mkdir(exist_ok=True)
                write(self.path / name)
                return
            except FileNotFoundError:  # it was deleted this very moment
                if not attempts_left:
                    raise

    def owns(self, file: Path) -> bool:
        """Whether a path is the folder, one that holds it, or a file that a run writes."""
        folder, place = self.path.resolve(), file.resolve()
        return folder.is_relative_to(place) or any(place.is_relative_to(folder / name) for name in RUN_FILES)

    @property
    def has_state(self) -> bool:
        return (self.path / STATE).exists()

    def read_state(self) -> TrainerState:
        return read_state(self.shown / STATE)

    def saved_state(self) -> TrainerState | None:
        return self.read_state() if self.has_state else None

    def drop_partial_files(self) -> None:
        """Remove what a killed process was in the middle of writing."""
        _remove(*self.path.rglob(f".*{PARTIAL_SUFFIX}"))

    def drop_checkpoints_after(self, steps: int) -> None:
        """An attempt that was killed may have got further than the one that finished."""
        _remove(*(file for file in run_checkpoints(self.path) if steps_of(file) > steps))

    def write_config(self, config: Config) -> None:
        self._write(CONFIG, lambda file: write_whole(file, config_text(config)))

    def write_state(self, state: TrainerState) -> None:
        self._write(STATE, lambda file: write_state(file, state))
        self._inodes[STATE] = self._inode(STATE)

    def write_checkpoint(self, config: Config, progress: Progress, weights: Arrays) -> None:
        name = f"{CHECKPOINTS}/step_{progress.steps:013}.safetensors"
        self._write(name, lambda file: write_checkpoint(file, _header(config, progress), weights))

    def write_agent(self, config: Config, progress: Progress, weights: Arrays) -> None:
        self._write(FINAL_AGENT, lambda file: write_checkpoint(file, _header(config, progress), weights))

    def write_best(self, config: Config, best: RunEvaluation | None, weights: Arrays) -> None:
        if best is None:
            return
        header = _header(config, Progress(steps=best.trained_steps, seconds=60 * best.minutes))
        header.training |= {"best_at": best.steps, "score": best.score}
        self._write(BEST_AGENT, lambda file: write_checkpoint(file, header, weights))

    def write_curve(self, rows: list[Row], evaluations: list[RunEvaluation], config: Config) -> None:
        from bluff_envs.training.curve import draw_curve  # matplotlib is slow to import

        self._write(CURVE, lambda file: write_whole(file, draw_curve(rows, evaluations, config)))

    def write_metrics(self, rows: list[Row]) -> str:
        return self._write_csv(METRICS, _csv(rows))

    def write_evaluations(self, evaluations: list[RunEvaluation]) -> str:
        return self._write_csv(EVALUATIONS, evaluations_csv(evaluations))

    def _write_csv(self, usual: str, text: str) -> str:
        """Write it beside the usual one if a spreadsheet holds that open. Returns the name of where it went."""
        spare = f"latest-{usual}"
        for name in (usual, spare):
            try:
                self._write(name, lambda file: write_whole(file, text, patient=usual not in self._held))
            except PermissionError:
                self._held.add(usual)
                continue
            if name == usual:
                self._held.discard(usual)
                _remove(self.path / spare)
            return name
        return STATE

    def restore(self, state: TrainerState) -> list[str]:
        """Write again each file of a finished run that is missing or damaged, and name those. Edited files stay."""
        config, weights, best = state.config, state.groups["average"], state.groups.get("best", {})
        writers = {
            FINAL_AGENT: lambda: self.write_agent(config, state.progress, weights),
            BEST_AGENT: lambda: self.write_best(config, state.best, best),
            CONFIG: lambda: self.write_config(config),
            METRICS: lambda: self.write_metrics(state.metrics),
            EVALUATIONS: lambda: self.write_evaluations(state.evaluations),
            CURVE: lambda: self.write_curve(state.metrics, state.evaluations, config),
        }
        whole = {
            FINAL_AGENT: _holds_an_agent(self.path / FINAL_AGENT, state.progress.steps, weights),
            BEST_AGENT: not state.best or _holds_an_agent(self.path / BEST_AGENT, state.best.trained_steps, best),
            CONFIG: _is_whole(self._bytes(CONFIG), config_text(config)),
            METRICS: _is_whole(self._bytes(METRICS), _csv(state.metrics)),
            EVALUATIONS: not state.best or _is_whole(self._bytes(EVALUATIONS), evaluations_csv(state.evaluations)),
            CURVE: _is_a_picture(self._bytes(CURVE)),
        }
        damaged = [name for name in writers if not whole[name]]
        for name in damaged:
            writers[name]()
        return damaged

    def _bytes(self, name: str) -> bytes:
        return (self.path / name).read_bytes() if (self.path / name).is_file() else b""


def _unused(path: Path) -> Path:
    """Make the folder `path`, or else the first of `path-2`, `path-3` and so on that is free."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = path if number == 1 else path.with_name(f"{path.name}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _remove(*files: Path) -> None:
    for file in files:
        with contextlib.suppress(PermissionError):  # on Windows, while another program has it open
            file.unlink(missing_ok=True)


def _holds_an_agent(file: Path, steps: int, weights: Arrays) -> bool:
    """One that has no checksum of its own is checked against the state's weights."""
    try:
        return checksum(read_weights(file)) == checksum(weights) or steps_of(file) not in (steps, -1)
    except BadInput:
        return False


def _is_whole(found: bytes, text: str) -> bool:
    """False for our own text that was cut short or has a run of zeros. It may be from another release or place."""
    *lines, last = found.split(b"\n")
    ours = text.encode("utf-8", "backslashreplace").splitlines()
    unedited = all(line.rstrip() in ours or line.startswith((b"format_version:", b"out:")) for line in lines)
    return bytes(8) not in found and not (unedited and ours[-1] not in (line.rstrip() for line in (*lines, last)))


def _is_a_picture(found: bytes) -> bool:
    try:
        Image.open(io.BytesIO(found)).verify()
    except (OSError, SyntaxError):
        return False
    return True


def _csv(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(csv_cell, columns))
    writer.writerows([f"{row[name]:.13g}" if name in row else "" for name in columns] for row in rows)
    return text.getvalue()


def _header(config: Config, progress: Progress) -> Header:
    game, settings = get_game(config.game), config.model_dump(mode="json", exclude={"out"})
    training = {"config": settings, "steps": progress.steps, "minutes": round(progress.seconds / 60, 3)}
    return Header(game=game.name, game_version=game.version, network=config.shape, training=training)
