"""The trainer's state between two stages, as arrays and JSON. No table is in it: each stage deals its own."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt

from bluff_envs.agents.checkpoint import Arrays, Shape, read_arrays, read_metadata, write_arrays
from bluff_envs.errors import BadInput
from bluff_envs.learning.config import Config

FORMAT_VERSION = 1
_KIND = "bluff_envs trainer state"

Row = dict[str, float]


class Progress(BaseModel):
    steps: NonNegativeInt = 0
    seconds: NonNegativeFloat = 0.0
    updates: NonNegativeInt = 0
    stages: NonNegativeInt = 0

    def share(self, config: Config) -> float:
        """How much of the budget is spent, from 0 to 1."""
        spent = self.steps / config.steps if config.steps else self.seconds / (60 * (config.minutes or 1))
        return min(spent, 1.0)


@dataclass
class TrainerState:
    config: Config
    shape: Shape
    progress: Progress = field(default_factory=Progress)
    groups: dict[str, Arrays] = field(default_factory=dict)
    """`policy`, `average`, `optimizer`, `past.<n>`, and `opponent.<n>` for each opponent that is a network."""
    opponents: list[Shape | str | None] = field(default_factory=list)
    """For each of the config's opponents: a network's shape, a bot's name, or None for a user's own code."""
    metrics: list[Row] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.progress.share(self.config) >= 1


def write_state(file: Path, state: TrainerState) -> None:
    arrays = {f"{group}/{name}": values for group, each in state.groups.items() for name, values in each.items()}
    columns = list(dict.fromkeys(name for row in state.metrics for name in row))
    table = np.array([[row.get(name, np.nan) for name in columns] for row in state.metrics]).reshape(
        len(state.metrics), len(columns)
    )
    arrays |= {"metrics/values": np.where(np.isfinite(table), table, 0), "metrics/present": np.isfinite(table)}
    details = json.dumps(
        {
            "config": state.config.model_dump(mode="json"),
            "network": state.shape.model_dump(),
            "progress": state.progress.model_dump(),
            "opponents": [each.model_dump() if isinstance(each, Shape) else each for each in state.opponents],
            "columns": columns,
        }
    )
    write_arrays(file, _KIND, FORMAT_VERSION, arrays, {"state": details, "sha256": _digest(details, arrays)})


def read_state(file: Path) -> TrainerState:
    metadata = read_metadata(file, _KIND, FORMAT_VERSION)
    arrays = read_arrays(file, "trainer state")
    try:
        if metadata["sha256"] != _digest(metadata["state"], arrays):
            raise ValueError("its checksum is wrong")
        return _parse(json.loads(metadata["state"]), arrays)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(
            f"The trainer state {file} is damaged ({str(error).splitlines()[0]}). "
            f"Start a new run from its weights with --set init={file.parent}"
        ) from None


def _parse(details: dict[str, Any], arrays: Arrays) -> TrainerState:
    groups: dict[str, Arrays] = {}
    for key, values in arrays.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = values
    table = groups.pop("metrics")
    metrics = [
        {name: value for name, value, there in zip(details["columns"], values, present, strict=True) if there}
        for values, present in zip(table["values"].tolist(), table["present"].tolist(), strict=True)
    ]
    return TrainerState(
        Config.model_validate(details["config"]),
        Shape.model_validate(details["network"]),
        Progress.model_validate(details["progress"]),
        groups,
        [Shape.model_validate(each) if isinstance(each, dict) else each for each in details["opponents"]],
        metrics,
    )


def _digest(details: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(details.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
