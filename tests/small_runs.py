"""Training runs that take a second or two."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import bluff_envs
from bluff_envs.networks.checkpoint import read_arrays
from bluff_envs.ppo.learner import Hooks
from bluff_envs.ppo.ranks import Ranks
from bluff_envs.training.request import Request
from bluff_envs.training.start import build_learner, first_state
from bluff_envs.training.state import read_state

ROOT = Path(__file__).parent.parent
SMALL = {
    "n_envs": 64,
    "n_steps": 16,
    "batch_size": 256,
    "stage_length": 64,
    "net_arch": [16],
    "critic_arch": [16],
    "threads": 1,
    "eval_games": 0,
    "precision": "float32",
}
SMALL_FLAGS = [word for key, value in SMALL.items() for word in ("--set", f"{key}={value}")]


def small_run(out, **settings):
    return bluff_envs.train(out=out, quiet=True, **(SMALL | {"steps": 3000} | settings))


def new_learner(**settings):
    request = Request.of(None, [], SMALL | {"steps": 10**5} | settings)
    return build_learner(first_state(request), request, Ranks())


def updates(learner, count):
    """The metrics of so many more updates."""
    found = []

    class Stop(Hooks):
        def on_update(self, metrics):
            found.append(metrics)
            return len(found) < count

    learner.learn(Stop())
    return found


def train_command(*arguments):
    return [sys.executable, str(ROOT / "training" / "train.py"), *SMALL_FLAGS, *map(str, arguments)]


def start(command, **keywords):
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **keywords)


def same_weights(first, second):
    one, other = (read_arrays(Path(folder) / "agent.safetensors", "checkpoint") for folder in (first, second))
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)


def same_actor(first, second):
    one, other = (bluff_envs.load_agent(each).weights() for each in (first, second))
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)


def state_of(folder):
    return read_state(Path(folder) / "state.safetensors")


def metrics_without_the_clock(folder):
    clock = ("time/time_elapsed", "time/fps")
    return [{key: value for key, value in row.items() if key not in clock} for row in state_of(folder).metrics]
