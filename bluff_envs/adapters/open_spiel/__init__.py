"""Importing this registers every game with OpenSpiel, as `bluff_coup` and the like."""

import importlib.util

from bluff_envs.errors import needs_extra

if importlib.util.find_spec("pyspiel") is None:
    raise ModuleNotFoundError(needs_extra("OpenSpiel", "openspiel"), name="pyspiel")

from bluff_envs.adapters import registry
from bluff_envs.adapters.open_spiel.game import load_game, register, state_at
from bluff_envs.adapters.open_spiel.players import as_agent, as_bot, as_policy

__all__ = ["as_agent", "as_bot", "as_policy", "load_game", "state_at"]

registry.for_every_game(register)
