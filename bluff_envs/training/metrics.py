"""SB3's logger, writing to the run's metrics and to TensorBoard."""

import contextlib
import math
import numbers
import threading
from collections.abc import Iterator
from typing import Any

from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat

from bluff_envs.networks.checkpoint import TENSORBOARD
from bluff_envs.training.evaluations import RunEvaluation
from bluff_envs.training.folder import RunFolder
from bluff_envs.training.state import STEPS, Row

_EVENTS = "events.out.tfevents.*"


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    """With a number in place of each tensor or array that is only one."""
    return {name: each.item() if getattr(each, "ndim", None) == 0 else each for name, each in values.items()}


class _Rows(KVWriter):
    """Keeps each dump's numbers as a row of the trainer's state, from which the CSV is written."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        finite = {
            name: float(value)
            for name, value in _plain(key_values).items()
            if isinstance(value, numbers.Real) and math.isfinite(value)
        }
        self._rows.append({STEPS: step} | finite)

    def close(self) -> None:
        pass


class _Board(TensorBoardOutputFormat):
    """Its file is written anew from the rows at the start, so that it never shows lost work, and if it is deleted."""

    def __init__(self, folder: RunFolder, rows: list[Row], evaluations: list[RunEvaluation]) -> None:
        self._folder, self._rows, self._evaluations = folder, rows, evaluations
        self._open()

    def _open(self) -> None:
        self._place = self._folder.path / TENSORBOARD
        for old in self._place.glob(_EVENTS):
            with contextlib.suppress(PermissionError):  # on Windows, while TensorBoard has it open
                old.unlink()
        super().__init__(str(self._place))
        for row in self._rows:
            for name, value in row.items():
                self.writer.add_scalar(name, value, int(row[STEPS]))
        self.add_evaluations(self._evaluations)

    def add_evaluations(self, evaluations: list[RunEvaluation]) -> None:
        for each in evaluations:
            for name, value in each.scalars():
                self.writer.add_scalar(name, value, each.steps)

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        with contextlib.suppress(FileNotFoundError):  # the next call mends it
            self.mend()
            super().write(_plain(key_values), key_excluded, step)

    def mend(self) -> None:
        self._folder.reclaim()
        if self._place != self._folder.path / TENSORBOARD or not any(self._place.glob(_EVENTS)):
            self.close()
            self._open()

    def close(self) -> None:
        with contextlib.suppress(OSError):  # a full disk has been reported already
            super().close()


def log_evaluations(logger: Logger, evaluations: list[RunEvaluation]) -> None:
    """To TensorBoard alone: they have a CSV of their own."""
    for board in logger.output_formats:
        if isinstance(board, _Board):
            with contextlib.suppress(FileNotFoundError):
                board.add_evaluations(evaluations)


@contextlib.contextmanager
def open_logger(folder: RunFolder | None, rows: list[Row], evaluations: list[RunEvaluation]) -> Iterator[Logger]:
    """A logger that appends to `rows`, and writes to the folder if there is one."""
    if folder is None:
        yield Logger(None, [])
        return
    with _quiet_writer_thread(), contextlib.closing(_Board(folder, rows, evaluations)) as board:
        yield Logger(str(folder.path / TENSORBOARD), [board, _Rows(rows)])
        board.mend()


@contextlib.contextmanager
def _quiet_writer_thread() -> Iterator[None]:
    """On a full disk TensorBoard's thread would print a traceback. Its next flush raises the same error here."""
    before = threading.excepthook

    def hook(fault: threading.ExceptHookArgs) -> None:
        if not (issubclass(fault.exc_type, OSError) and type(fault.thread).__module__.startswith("tensorboard")):
            before(fault)

    threading.excepthook = hook
    try:
        yield
    finally:
        threading.excepthook = before
