"""Tianshou's PPO learns one seat against bots. Needs: pip install tianshou

It uses the Gymnasium env, because Tianshou's multi-agent PPO pays only the seat that made a game's last move.
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP

import bluff_envs

ENVS, ROLLOUT = 32, 2048


class MaskInObservation(gymnasium.ObservationWrapper):
    """Tianshou stores each step with the info that follows it, so a mask read from the info would be one step late."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        mask = gymnasium.spaces.MultiBinary(int(env.action_space.n))
        self.observation_space = gymnasium.spaces.Dict(observation=env.observation_space, action_mask=mask)

    def observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        return {"observation": observation, "action_mask": self.env.unwrapped.action_masks()}


class Actor(MLP):
    def forward(self, obs: Any, state: Any = None, info: Any = None) -> tuple[torch.Tensor, None]:
        return super().forward(obs["observation"]).masked_fill(torch.as_tensor(obs["action_mask"] == 0), -1e9), None

    @torch.no_grad()
    def act(self, observation: dict[str, np.ndarray]) -> int:
        """This makes the actor an agent that `evaluate` takes."""
        logits, _ = self({key: value[None] for key, value in observation.items()})
        return int(torch.distributions.Categorical(logits=logits).sample())


class Critic(MLP):
    def forward(self, obs: Any) -> torch.Tensor:
        return super().forward(obs["observation"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="coup")
    parser.add_argument("--steps", type=int, default=40_000, help="the learner's decisions")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    args = parser.parse_args()

    def make_env() -> gymnasium.Env:
        name = f"bluff_envs/{args.game.capitalize()}-v0"
        return MaskInObservation(gymnasium.make(name, num_players=4, opponents="random", illegal_move="raise"))

    torch.manual_seed(0)
    np.random.seed(0)
    game = bluff_envs.get_game(args.game)
    envs = DummyVectorEnv([make_env] * ENVS)
    envs.seed(0)
    actor = Actor(input_dim=game.observation_size(), output_dim=game.num_actions, hidden_sizes=[128, 128])
    algorithm = PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=game.action_space()),
        critic=Critic(input_dim=game.observation_size(), output_dim=1, hidden_sizes=[128, 128]),
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=1.0,
        gae_lambda=0.9,
        max_grad_norm=0.5,
    )
    algorithm.run_training(
        OnPolicyTrainerParams(
            training_collector=Collector(algorithm, envs, VectorReplayBuffer(ROLLOUT, ENVS)),
            max_epochs=1,
            epoch_num_steps=args.steps,
            collection_step_num_env_steps=ROLLOUT,
            update_step_num_repetitions=4,
            batch_size=256,
        )
    )

    result = bluff_envs.evaluate(actor, game=args.game, against="random", players=4, games=args.games).results[0]
    print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")


if __name__ == "__main__":
    main()
