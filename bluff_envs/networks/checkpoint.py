"""The checkpoint format: one safetensors file, with a JSON header in its metadata. Nothing here needs torch."""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError

from bluff_envs.engine.game import Game, game_id, get_game
from bluff_envs.engine.history import MAX_HISTORY
from bluff_envs.engine.public_beliefs import hands_of
from bluff_envs.errors import BadInput
from bluff_envs.files import read_bytes, write_whole
from bluff_envs.version import __version__

FORMAT_VERSION = 2
"""Version 1 held only the actor. Version 2 may hold the critic too."""
FINAL_AGENT = "agent.safetensors"
CHECKPOINTS = "checkpoints"
STATE, CONFIG, METRICS = "state.safetensors", "config.yaml", "metrics.csv"
CURVE, TENSORBOARD, LOCK = "curve.png", "tensorboard", ".lock"
BEST_AGENT, EVALUATIONS = "best.safetensors", "evaluations.csv"
RUN_FILES = (FINAL_AGENT, BEST_AGENT, CHECKPOINTS, STATE, CONFIG, METRICS, EVALUATIONS, CURVE, TENSORBOARD)
"""What training writes in a run folder, besides its LOCK."""
MAX_FILE_BYTES = 2**30
MAX_HEADER_BYTES = 2**24
MAX_LAYERS, MAX_WIDTH, MAX_MEMORY, MAX_WEIGHTS = 16, 8192, 1024, 50_000_000

_KIND, _CRITIC_KIND = "bluff_envs checkpoint", "bluff_envs critic"
_OWN_LAYERS = re.compile(r"(^|/|actor\.|features_)(extractor|memory)\.")

Arrays = dict[str, np.ndarray]
Layers = Annotated[list[Annotated[int, Field(ge=1, le=MAX_WIDTH, strict=True)]], Field(max_length=MAX_LAYERS)]
Activation = Literal["relu", "tanh", "elu", "gelu", "silu", "leaky_relu"]
Memory = Literal["gru", "own"]


class Shape(BaseModel):
    """All that is needed to rebuild an actor."""

    layers: Layers
    activation: Activation
    history: int = Field(ge=0, le=MAX_HISTORY)
    extractor: str | None = None
    """The name of a user's features extractor or memory cell. It is only ever shown, never imported."""
    beliefs: bool = False
    """Whether the public beliefs follow the observation in its input."""
    memory: Memory | None = None
    memory_size: int = Field(default=0, ge=0, le=MAX_MEMORY)
    """The width of the memory's state, which ends the input."""


def state_size(game: Game, shape: Shape) -> int:
    return (hands_of(game).inputs.size if shape.beliefs else 0) + shape.memory_size


def input_size(game: Game, shape: Shape) -> int:
    return game.observation_size(shape.history) + state_size(game, shape)


class Header(BaseModel):
    game: str
    game_version: int
    network: Shape
    training: dict[str, Any]


def last_name(text: str) -> str:
    """The class or object that `module:name` ends with. It stays the same when its file moves."""
    return text.rpartition(":")[2].rpartition(".")[2]


def write_arrays(file: Path, kind: str, version: int, arrays: Arrays, details: dict[str, Any]) -> None:
    """Write one of our safetensors files. Each detail is a metadata entry: text as it is, the rest as JSON."""
    metadata = {"format": kind, "format_version": version, "written_by": f"bluff_envs {__version__}"} | details
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in metadata.items()}
    data = safetensors.numpy.save({name: np.ascontiguousarray(x).reshape(x.shape) for name, x in arrays.items()}, texts)
    write_whole(file, _with_sorted_header(data))


def _with_sorted_header(data: bytes) -> bytes:
    """safetensors writes metadata in a random order. Sorted, equal contents give equal files."""
    length = int.from_bytes(data[:8], "little")
    header = json.dumps(json.loads(data[8 : 8 + length]), sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header + data[8 + length :]


def read_metadata(file: Path, kind: str, version: int) -> dict[str, str]:
    """The metadata of a file of this kind, without reading its arrays."""
    what = kind.removeprefix("bluff_envs ")
    try:
        with file.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            metadata = json.loads(stream.read(length if length <= MAX_HEADER_BYTES else 0))["__metadata__"]
        found, found_version = metadata["format"], int(metadata["format_version"])
    except OSError as error:
        raise BadInput(f"Cannot read the {what} {file}: {error.strerror}. Check the path.") from None
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        raise BadInput(f"{file} is not a {kind}, or it is cut off. Use one that training wrote.") from None
    if found != kind or found_version < 1:
        raise BadInput(f"{file} is not a {kind}. Use one that training wrote.")
    if found_version > version:
        raise BadInput(
            f"{file} has format version {found_version}, newer than the {version} that this release reads. "
            "Upgrade bluff_envs."
        )
    return dict(metadata)


def read_arrays(file: Path, what: str) -> Arrays:
    """Copies of a file's arrays. The file is not left mapped, so it can be replaced or deleted at once."""
    data = read_bytes(file, what, MAX_FILE_BYTES)
    try:
        arrays = safetensors.numpy.load(data)
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise BadInput(f"The {what} {file} is damaged or cut off ({error}). Use another copy.") from None
    if not are_finite(arrays):
        raise BadInput(f"The {what} {file} holds NaN or infinity. Use an earlier one.")
    return arrays


def are_finite(arrays: Arrays) -> bool:
    """A user's extractor may hold infinities on purpose, as in an attention mask."""
    return all(
        not np.isnan(x).any() if _OWN_LAYERS.search(name) else np.isfinite(x).all() for name, x in arrays.items()
    )


def write_checkpoint(file: Path, header: Header, weights: Arrays) -> None:
    write_arrays(file, _KIND, FORMAT_VERSION, weights, header.model_dump(mode="json") | {"sha256": checksum(weights)})


def write_critic(file: Path, weights: Arrays) -> None:
    """A critic in a file of its own, for a released checkpoint that has none."""
    write_arrays(file, _CRITIC_KIND, 1, weights, {})


def read_critic(file: Path) -> Arrays:
    read_metadata(file, _CRITIC_KIND, 1)
    return read_arrays(file, "critic")


def checksum(arrays: Arrays, text: str = "") -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()


def read_weights(file: Path) -> Arrays:
    """A checkpoint's weights, checked against its checksum if it has one."""
    expected, weights = read_metadata(file, _KIND, FORMAT_VERSION).get("sha256"), read_arrays(file, "checkpoint")
    if expected is not None and expected != checksum(weights):
        raise BadInput(
            f"The checkpoint {file} is damaged: its weights do not match its checksum. Use another copy. "
            "If you changed the weights on purpose, leave sha256 out of the metadata."
        )
    return weights


def checkpoint_game(file: Path) -> Game:
    header = read_header(file)
    try:
        return get_game(game_id(header.game, header.game_version))
    except BadInput as error:
        raise BadInput(f"The checkpoint {file} cannot be played. {error}") from None


def read_header(file: Path) -> Header:
    metadata = read_metadata(file, _KIND, FORMAT_VERSION)
    try:
        parsed = {key: json.loads(metadata[key]) for key in ("game_version", "network", "training")}
        return Header(game=metadata["game"], **parsed)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"{type(error).__name__}: {error}"
    raise BadInput(f"The checkpoint {file} has a damaged header ({cause}). Use another copy.")


def run_checkpoints(folder: Path) -> list[Path]:
    """A run's periodic checkpoints, oldest first."""
    return sorted((folder / CHECKPOINTS).glob("step_*.safetensors"))


def steps_of(file: Path) -> int:
    """How long a checkpoint was trained, or -1 if it is missing or cannot be read."""
    try:
        steps = read_header(file).training.get("steps")
    except BadInput:
        return -1
    return steps if isinstance(steps, int) else -1


def agent_file(path: Path) -> Path:
    """The file that a path stands for: itself, or a run folder's most trained agent."""
    if not path.is_dir():
        return path
    final, latest = path / FINAL_AGENT, run_checkpoints(path)[-1:]
    if latest and (not final.is_file() or 0 <= steps_of(final) < steps_of(latest[0])):  # the run is under way
        return latest[0]
    if final.is_file():
        return final
    advice = "Give one run's folder, or use compare for a sweep."
    raise BadInput(f"The folder {path} has no {FINAL_AGENT} and no checkpoints. {advice}")
