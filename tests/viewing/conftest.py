import io
import sys

import numpy as np
import pytest

import bluff_envs
from bluff_envs.cli import main
from bluff_envs.networks.checkpoint import Header, Shape, write_checkpoint


@pytest.fixture
def checkpoint(tmp_path):
    """Writes a linear network with random weights, and gives its path."""

    def write(name, history=0):
        game, rng = bluff_envs.get_game(name), np.random.default_rng(0)
        weights = {
            "head.weight": rng.normal(0, 0.3, (game.num_actions, game.observation_size(history))).astype(np.float32),
            "head.bias": np.zeros(game.num_actions, np.float32),
        }
        shape = Shape(layers=[], activation="relu", history=history)
        file = tmp_path / f"{name}.safetensors"
        write_checkpoint(file, Header(game=name, game_version=game.version, network=shape, training={}), weights)
        return str(file)

    return write


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs `bluff-envs` in a temporary folder with piped input, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def command(*arguments, typed=b""):
        data = typed.encode() if isinstance(typed, str) else typed
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), "utf-8"))
        with pytest.raises(SystemExit) as ending:
            main([str(each) for each in arguments])
        return ending.value.code, *capsys.readouterr()

    return command
