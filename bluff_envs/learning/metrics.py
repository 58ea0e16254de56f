"""SB3's logger, writing to the run's metrics and to TensorBoard."""

import math
import numbers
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


def open_logger(folder: Path, rows: list[Row]) -> Logger:
    """A logger that appends to `rows`. TensorBoard's file is written anew from them, so it never shows lost work."""
    for old in folder.glob("events.out.tfevents.*"):
        old.unlink()
    board = TensorBoardOutputFormat(str(folder))
    for row in rows:
        for name, value in row.items():
            board.writer.add_scalar(name, value, int(row[STEPS]))
    return Logger(str(folder), [_Rows(rows), board])
