"""The trainer's state between two iterations, as arrays and JSON. No table is in it: each iteration deals its own."""

import contextlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from bluff_envs.engine.game import get_game
from bluff_envs.errors import BadInput
from bluff_envs.networks.checkpoint import Arrays, Shape, checksum, read_arrays, read_metadata, write_arrays
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.schedule import Progress, checked
from bluff_envs.training.evaluations import RunEvaluation
from bluff_envs.training.released import override_name, stored_config

FORMAT_VERSION = 3
_KIND = "bluff_envs trainer state"
_NAMES_IN_V1 = {
    "features_extractor.": "actor.extractor.",
    "mlp_extractor.policy_net.": "actor.hidden.",
    "action_net.": "actor.head.",
    "mlp_extractor.value_net.": "critic.",
    "value_net.": "value_head.",
    "secret_net.": "secret_input.",
    "belief_net.": "belief_head.",
}

_EVALUATIONS: TypeAdapter[Any] = TypeAdapter(tuple[list[RunEvaluation], RunEvaluation | None])

Row = dict[str, float]
"""One row of metrics, by column."""
STEPS, SECONDS, SPEED = "time/total_timesteps", "time/time_elapsed", "time/fps"
WIN_RATE, PAR = "win_rate/", "par"


@dataclass
class TrainerState:
    config: Config
    progress: Progress = field(default_factory=Progress)
    groups: dict[str, Arrays] = field(default_factory=dict)
    """The learner's, `best`, and `opponent.<n>` for each opponent that is a network."""
    overrides: dict[str, Any] = field(default_factory=dict)
    """The hyperparameters that callbacks have set."""
    opponents: list[Shape | str | None] = field(default_factory=list)
    """For each of the config's opponents: a network's shape, a name in the package, or None for a user's own code."""
    metrics: list[Row] = field(default_factory=list)
    evaluations: list[RunEvaluation] = field(default_factory=list)
    best: RunEvaluation | None = None
    """The evaluation of the weights in the group `best`."""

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
    if state.evaluations:  # as bytes, since the header has a limit and a long run's rows have none
        text = _EVALUATIONS.dump_json((state.evaluations, state.best))
        arrays["evaluations/json"] = np.frombuffer(text, np.uint8)
    details = json.dumps(
        {
            "config": state.config.model_dump(mode="json"),
            "overrides": state.overrides,
            "progress": state.progress.model_dump(),
            "opponents": [each.model_dump() if isinstance(each, Shape) else each for each in state.opponents],
            "columns": columns,
        }
    )
    write_arrays(file, _KIND, FORMAT_VERSION, arrays, {"state": details, "sha256": checksum(arrays, details)})


def read_state(file: Path) -> TrainerState:
    metadata = read_metadata(file, _KIND, FORMAT_VERSION)
    arrays = read_arrays(file, "trainer state")
    try:
        if metadata["sha256"] != checksum(arrays, metadata["state"]):
            raise ValueError("its checksum is wrong")
        details = json.loads(metadata["state"])
        return _parse(*_from_v1(details, arrays) if int(metadata["format_version"]) == 1 else (details, arrays))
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
    evaluated = groups.pop("evaluations", None)
    evaluations, best = _EVALUATIONS.validate_json(evaluated["json"].tobytes()) if evaluated else ([], None)
    config = stored_config(details["config"])
    return TrainerState(
        config,
        Progress.model_validate(details["progress"]),
        groups,
        {override_name(name, config): checked(name, value) for name, value in details["overrides"].items()},
        [Shape.model_validate(each) if isinstance(each, dict) else each for each in details["opponents"]],
        metrics,
        evaluations,
        best,
    )


def _from_v1(details: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Version 1 had SB3's names for the weights, three copies of an extractor, and no version of the game."""
    renamed = {}
    for key, values in arrays.items():
        group, _, name = key.partition("/")
        if group not in ("policy", "optimizer"):
            renamed[key] = values
        elif old := next((old for old in _NAMES_IN_V1 if name.startswith(old)), None):
            renamed[f"{group.replace('policy', 'model')}/{_NAMES_IN_V1[old]}{name.removeprefix(old)}"] = values
    config = dict(details["config"])
    with contextlib.suppress(BadInput):  # resuming says that it is not registered
        config["game"] = get_game(config["game"]).short_id
    return details | {"config": config, "overrides": {}}, renamed
