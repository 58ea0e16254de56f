"""A run's folder: its lock and its files."""

import contextlib
import csv
import io
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from bluff_envs.agents.checkpoint import (
    CHECKPOINTS,
    CONFIG,
    FINAL_AGENT,
    LOCK,
    METRICS,
    RUN_FILES,
    STATE,
    Arrays,
    Header,
    run_checkpoints,
    steps_of,
    write_checkpoint,
)
from bluff_envs.engine.game import get_game
from bluff_envs.errors import BadInput, csv_cell
from bluff_envs.files import PARTIAL_SUFFIX, user_path, write_whole
from bluff_envs.learning.config_files import config_text
from bluff_envs.learning.trainer_state import Row, TrainerState, read_state, write_state

RUNS = "runs"
_CLUTTER = (LOCK, ".DS_Store", "Thumbs.db", "desktop.ini")


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = user_path(path)

    @classmethod
    def new(cls, label: str) -> "RunFolder":
        """A folder under `runs/` that no other process has."""
        name = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
        Path(RUNS).mkdir(exist_ok=True)
        for number in itertools.count(1):
            folder = cls(Path(RUNS) / (name if number == 1 else f"{name}-{number}"))
            with contextlib.suppress(FileExistsError):
                folder.path.mkdir()
                break
        return folder

    def check(self, resume: bool) -> None:
        """Refuse a folder in which a run would overwrite something."""
        if self.path.exists() and not self.path.is_dir():
            raise BadInput(f"The run folder {self.path} is a file. Give another --out.")
        if (self.path / STATE).exists():
            if not resume:
                raise BadInput(
                    f"{self.path} already holds a run. Add --resume to go on with it, or give another --out."
                )
        elif self.path.exists() and any(
            each.name not in _CLUTTER and each.suffix != PARTIAL_SUFFIX for each in self.path.iterdir()
        ):
            raise BadInput(
                f"{self.path} is not empty and has no {STATE} to resume. Give a new or empty folder as --out."
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder, by a lock that the system frees when this process dies."""
        lock = FileLock(self.path / LOCK, timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise BadInput(f"Another process is training in {self.path}. Stop it, or give another --out.") from None
        except OSError as error:
            raise BadInput(f"Cannot write the run folder {self.path}: {error.strerror}. Give another --out.") from None
        try:
            yield
        finally:
            lock.release()

    def owns(self, file: Path) -> bool:
        """Whether a path is the folder, one that holds it, or a file that a run writes."""
        folder, place = self.path.resolve(), file.resolve()
        return folder.is_relative_to(place) or any(place.is_relative_to(folder / name) for name in RUN_FILES)

    def saved_state(self) -> TrainerState | None:
        return read_state(self.path / STATE) if (self.path / STATE).exists() else None

    def drop_partial_files(self) -> None:
        """Remove what a killed process was in the middle of writing."""
        for file in self.path.rglob(f".*{PARTIAL_SUFFIX}"):
            file.unlink()

    def drop_checkpoints_after(self, steps: int) -> None:
        """An attempt that was killed may have got further than the one that finished."""
        for file in run_checkpoints(self.path):
            if steps_of(file) > steps:
                file.unlink()

    def write_config(self, state: TrainerState) -> None:
        write_whole(self.path / CONFIG, config_text(state.config))

    def write_state(self, state: TrainerState) -> None:
        write_state(self.path / STATE, state)

    def write_checkpoint(self, state: TrainerState, weights: Arrays) -> None:
        (self.path / CHECKPOINTS).mkdir(exist_ok=True)
        write_checkpoint(
            self.path / CHECKPOINTS / f"step_{state.progress.steps:013}.safetensors", _header(state), weights
        )

    def write_agent(self, state: TrainerState, weights: Arrays) -> None:
        write_checkpoint(self.path / FINAL_AGENT, _header(state), weights)

    def write_metrics(self, rows: list[Row]) -> Path:
        """Write the CSV, beside the usual one if a spreadsheet holds that open. Returns where it went."""
        columns = list(dict.fromkeys(name for row in rows for name in row))
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(map(csv_cell, columns))
        writer.writerows([f"{row[name]:.13g}" if name in row else "" for name in columns] for row in rows)
        usual, spare = self.path / METRICS, self.path / f"latest-{METRICS}"
        for file in (usual, spare):
            with contextlib.suppress(PermissionError):
                write_whole(file, text.getvalue())
                if file == usual:
                    with contextlib.suppress(PermissionError):
                        spare.unlink(missing_ok=True)
                return file
        return self.path / STATE


def _header(state: TrainerState) -> Header:
    game = get_game(state.config.game or "")
    config = state.config.model_dump(mode="json", exclude={"out"})
    training = {"config": config, "steps": state.progress.steps, "minutes": round(state.progress.seconds / 60, 3)}
    return Header(game=game.name, game_version=game.version, network=state.shape, training=training)
