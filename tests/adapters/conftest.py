import gymnasium
import pettingzoo
import pytest
from adapters.pot import POT

import bluff_envs
from bluff_envs.engine import game as engine


@pytest.fixture
def pot(monkeypatch):
    """A user's game, registered for one test."""
    monkeypatch.setattr(engine, "_GAMES", dict(engine._GAMES))
    yield bluff_envs.register_game(POT)
    del gymnasium.registry["bluff_envs/SmallPot-v3"]
    for name in ("aec_registry", "parallel_registry"):
        getattr(pettingzoo, name, {}).pop("bluff_envs/small_pot-v3", None)
