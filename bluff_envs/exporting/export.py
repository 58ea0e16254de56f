"""`export`: a network as a file that other programs run."""

import warnings
from pathlib import Path
from typing import Any

from bluff_envs.agents.by_players import network_at
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.arena.entrants import load_entrants
from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput, brief
from bluff_envs.exporting.onnx_file import onnx_bytes
from bluff_envs.exporting.sb3_file import is_exported_zip, zip_bytes
from bluff_envs.files import PathLike, user_path, write_whole
from bluff_envs.loading import game_for
from bluff_envs.networks.tensors import torch_defaults
from bluff_envs.reports.outputs import check_outputs

_FORMS = {".onnx": onnx_bytes, ".zip": zip_bytes}


def export(
    agent: Any, path: PathLike, *, game: str | Game | None = None, players: int | None = None, network: Any = None
) -> Path:
    """Write a network as ONNX, or as a zip for stock `MaskablePPO.load`. The path's ending says which.

    `agent` is anything that `load_agent` takes. Of an agent with two networks, `players` picks the one for that table.
    """
    if user_path(path).suffix.lower() not in _FORMS:
        raise BadInput(f"The path to export to must end in .onnx or .zip, not {brief(path)}.")
    file, described = user_path(path), game_for(game, [agent])
    (entrant,) = load_entrants([agent], described, network)
    check_outputs([entrant], may_replace=is_exported_zip, export=path)
    loaded = entrant.agent
    if not isinstance(loaded, PolicyAgent):
        reason = "it is not a network that gives probabilities, but only moves"
        raise BadInput(
            f"The agent {loaded.name} cannot be exported: {'it has memory' if loaded.has_memory else reason}. "
            "Give a checkpoint or an SB3 model. For a torch module of your own, call torch.onnx.export."
        )
    if players is not None:
        size = int(described.option_values({"num_players": players})["num_players"])
        loaded = network_at(loaded, [size]) or loaded
    with torch_defaults():
        write_whole(file, _FORMS[file.suffix.lower()](loaded))
    if loaded.state_size:
        unless = "" if file.suffix.lower() == ".zip" else ", unless it is given the input `state`"
        warnings.warn(f"{file.name} plays as if {loaded.name} had seen no earlier move{unless}.", stacklevel=2)
    return file
