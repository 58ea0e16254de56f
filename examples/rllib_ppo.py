"""RLlib's PPO learns by self-play on the PettingZoo AEC env, one module for all seats.

Needs a virtual environment of its own, because RLlib pins gymnasium: pip install "ray[rllib]"
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from torch import nn

import bluff_envs
from bluff_envs import adapters

ROLLOUT = 2048


class Seats(PettingZooEnv):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(adapters.raw_env(config["game"], num_players=4))


def layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, outputs))


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib's default module does not read action masks."""

    def setup(self) -> None:
        inputs = self.observation_space["observation"].shape[0]
        self.actor, self.critic = layers(inputs, int(self.action_space.n)), layers(inputs, 1)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, torch.Tensor]:
        seen = batch[Columns.OBS]
        return {Columns.ACTION_DIST_INPUTS: self.actor(seen["observation"]).masked_fill(seen["action_mask"] == 0, -1e9)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)

    def act(self, observation: dict[str, np.ndarray]) -> int:
        """This makes the module an agent that `evaluate` takes."""
        out = self.forward_inference({Columns.OBS: {key: torch.tensor(value) for key, value in observation.items()}})
        return int(torch.distributions.Categorical(logits=out[Columns.ACTION_DIST_INPUTS]).sample())


def train(game: str, steps: int, runners: int) -> MaskedModule:
    algorithm = (
        PPOConfig()
        # RLlib's pre-check of the env ignores masks, and `raw_env` raises on an illegal move.
        .environment(Seats, env_config={"game": game}, disable_env_checking=True)
        # Whole games only: a seat that went out early is not paid until the game ends.
        .env_runners(num_env_runners=runners, batch_mode="complete_episodes")
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *args, **kwargs: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(train_batch_size_per_learner=ROLLOUT, minibatch_size=256, num_epochs=4, lr=1e-3, grad_clip=0.5)
        .training(gamma=1.0, lambda_=0.9, clip_param=0.2, entropy_coeff=0.01, use_kl_loss=False)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(0, steps, ROLLOUT):
        algorithm.train()
    module = algorithm.get_module("shared")
    algorithm.stop()
    return module


def start_local_ray(home: str) -> None:
    """Ray asks the cloud metadata addresses where it is running, unless its home folder has this file."""
    Path(home, "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
    with mock.patch.dict(os.environ, HOME=home, USERPROFILE=home, RAY_USAGE_STATS_ENABLED="0"):
        ray.init("local", include_dashboard=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="coup")
    parser.add_argument("--steps", type=int, default=12_000, help="decisions, counting every seat")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    parser.add_argument("--runners", type=int, default=0, help="Ray processes that play; with 0, this one plays")
    parser.add_argument("--address", help="a running Ray cluster to use, such as auto; by default a local Ray starts")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as home:
        if args.address:
            ray.init(args.address)
        else:
            start_local_ray(home)
        module = train(args.game, args.steps, args.runners)
        ray.shutdown()

    result = bluff_envs.evaluate(module, game=args.game, against="random", players=4, games=args.games).results[0]
    print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")


if __name__ == "__main__":
    main()
