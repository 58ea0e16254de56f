"""SB3's logger, writing to the run's metrics and to TensorBoard."""

import contextlib
import math
import numbers
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat

from bluff_envs.learning.trainer_state import Row

STEPS, SECONDS, SPEED = "time/total_timesteps", "time/time_elapsed", "time/fps"
WIN_RATE, PAR = "win_rate/", "par"


class _Rows(KVWriter):
    """Keeps each dump's numbers as a row of the trainer's state, from which the CSV is written."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows

    def write(self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0) -> None:
        finite = {
            name: float(value)
            for name, value in key_values.items()
            if isinstance(value, numbers.Real) and math.isfinite(value)
        }
        self._rows.append({STEPS: step} | finite)

    def close(self) -> None:
        pass


@contextlib.contextmanager
def open_logger(folder: Path, rows: list[Row]) -> Iterator[Logger]:
    """A logger that appends to `rows`. TensorBoard's file is written anew from them, so it never shows lost work."""
    for old in folder.glob("events.out.tfevents.*"):
        with contextlib.suppress(PermissionError):  # on Windows, while TensorBoard has it open
            old.unlink()
    with _quiet_writer_thread():
        board = TensorBoardOutputFormat(str(folder))
        try:
            for row in rows:
                for name, value in row.items():
                    board.writer.add_scalar(name, value, int(row[STEPS]))
            yield Logger(str(folder), [_Rows(rows), board])
        finally:
            with contextlib.suppress(OSError):  # a full disk has been reported already
                board.close()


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
