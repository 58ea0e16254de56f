import numpy as np
import pytest

from bluff_envs import get_game
from bluff_envs.networks.checkpoint import Header, Shape, write_checkpoint


@pytest.fixture
def checkpoint(tmp_path):
    """Writes a linear network with random weights, and returns its path."""

    def write(name, seed=0, steps=100, game="coup", history=0, budget=(), **config):
        described = get_game(game)
        shape = (described.num_actions, described.observation_size(history))
        weights = np.random.default_rng([seed, steps]).normal(0, 0.5, shape).astype(np.float32)
        header = Header(
            game=game,
            game_version=described.version,
            network=Shape(layers=[], activation="relu", history=history),
            training={"config": {"seed": seed, "out": name, **config, **dict(budget)}, "steps": steps},
        )
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        write_checkpoint(file, header, {"head.weight": weights, "head.bias": np.zeros(shape[0], np.float32)})
        return file

    return write
