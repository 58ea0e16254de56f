"""Reinforcement learning on multiplayer bluffing games. `docs/reference/api.md` describes every public name."""

import importlib
from typing import TYPE_CHECKING, Any

import bluff_envs.games  # registers the games
import bluff_envs.moved  # noqa: F401
from bluff_envs import adapters, coup_v0, coyote_v0, liars_dice_v0, skull_v0
from bluff_envs.adapters.registry import register_game
from bluff_envs.agents.agent import Context
from bluff_envs.agents.language_model import LanguageModel
from bluff_envs.agents.replies import parse_move
from bluff_envs.agents.text import Reply, TextAgent
from bluff_envs.engine.batch import TableBatch
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.table import Table
from bluff_envs.engine.tree import Node
from bluff_envs.engine.view import View
from bluff_envs.errors import BadInput, IllegalMove, TrainingFailed
from bluff_envs.loading import load_agent
from bluff_envs.version import __version__
from bluff_envs.worlds import advise, sample_worlds

if TYPE_CHECKING:
    from bluff_envs.arena.benchmark import benchmark
    from bluff_envs.arena.evaluation import evaluate
    from bluff_envs.arena.tournaments import tournament
    from bluff_envs.experiments.compare import compare
    from bluff_envs.experiments.exploit import exploit
    from bluff_envs.experiments.sweep import sweep
    from bluff_envs.exporting.dataset import dataset
    from bluff_envs.exporting.export import export
    from bluff_envs.ppo.advantages import advantages
    from bluff_envs.training.evaluations import RunEvaluation
    from bluff_envs.training.train import train

# These need torch or matplotlib, so they are imported on first use.
_LAZY = {
    "RunEvaluation": "bluff_envs.training.evaluations",
    "advantages": "bluff_envs.ppo.advantages",
    "benchmark": "bluff_envs.arena.benchmark",
    "compare": "bluff_envs.experiments.compare",
    "dataset": "bluff_envs.exporting.dataset",
    "evaluate": "bluff_envs.arena.evaluation",
    "exploit": "bluff_envs.experiments.exploit",
    "export": "bluff_envs.exporting.export",
    "sweep": "bluff_envs.experiments.sweep",
    "tournament": "bluff_envs.arena.tournaments",
    "train": "bluff_envs.training.train",
}

__all__ = [
    "BadInput",
    "Context",
    "Game",
    "IllegalMove",
    "LanguageModel",
    "Node",
    "Reply",
    "RunEvaluation",
    "Table",
    "TableBatch",
    "TextAgent",
    "TrainingFailed",
    "View",
    "__version__",
    "adapters",
    "advantages",
    "advise",
    "benchmark",
    "compare",
    "coup_v0",
    "coyote_v0",
    "dataset",
    "evaluate",
    "exploit",
    "export",
    "get_game",
    "liars_dice_v0",
    "load_agent",
    "parse_move",
    "register_game",
    "sample_worlds",
    "skull_v0",
    "sweep",
    "tournament",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bluff_envs' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
