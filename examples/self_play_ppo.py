"""Self-play PPO in one file: one network plays every seat of a TableBatch, and every seat's moves are samples."""

import argparse

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import bluff_envs

TABLES, ROLLOUT, MINIBATCH = 256, 128, 1024
LEARNING_RATE, CLIP, ENTROPY = 1e-3, 0.2, 0.05


def layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, outputs))


class Network(nn.Module):
    def __init__(self, game: bluff_envs.Game) -> None:
        super().__init__()
        self.layers = layers(game.observation_size(), game.num_actions + 1)

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> tuple[Categorical, torch.Tensor]:
        out = self.layers(observations)
        return Categorical(logits=out[:, :-1].masked_fill(masks == 0, -1e9), validate_args=False), out[:, -1]

    # These two make the network an agent that `evaluate` takes.
    @torch.no_grad()
    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self(torch.tensor(observations), torch.tensor(masks))[0].sample().numpy()

    def act(self, observation: dict[str, np.ndarray]) -> int:
        return int(self.act_batch(observation["observation"][None], observation["action_mask"][None])[0])


@torch.no_grad()
def collect(network: Network, batch: bluff_envs.TableBatch) -> list[torch.Tensor]:
    steps = []
    for _ in range(ROLLOUT):
        # torch.tensor copies, which matters: the batch overwrites its arrays at each step.
        observations, masks, seats = map(torch.tensor, (batch.observations, batch.masks, batch.to_act))
        policy, values = network(observations, masks)
        actions = policy.sample()
        rewards, done = map(torch.tensor, batch.step(actions.numpy()))
        steps.append((observations, masks, actions, policy.log_prob(actions), seats, values, rewards, done))
    observations, masks, actions, log_probs, seats, values, rewards, done = map(torch.stack, zip(*steps, strict=True))

    # A seat's next state is its own next decision, not the table's next row, so ordinary GAE would be wrong here.
    advantages, known = map(torch.tensor, bluff_envs.advantages(seats, values, rewards, done))
    return [each[known] for each in (observations, masks, actions, log_probs, advantages, advantages + values)]


def update(network: Network, optimizer: torch.optim.Optimizer, samples: list[torch.Tensor]) -> None:
    count = len(samples[0])
    for rows in torch.randperm(count).tensor_split(max(1, count // MINIBATCH)):
        observations, masks, actions, log_probs, advantages, returns = (each[rows] for each in samples)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        policy, values = network(observations, masks)
        ratio = (policy.log_prob(actions) - log_probs).exp()
        gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
        loss = -gain + 0.5 * (values - returns) ** 2 - ENTROPY * policy.entropy()
        optimizer.zero_grad()
        loss.mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="coup")
    parser.add_argument("--steps", type=int, default=1_000_000, help="decisions, counting every seat")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    args = parser.parse_args()

    torch.manual_seed(0)
    batch = bluff_envs.TableBatch(args.game, size=TABLES, num_players=4, seed=0)
    network = Network(batch.game)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    for _ in range(0, args.steps, TABLES * ROLLOUT):
        update(network, optimizer, collect(network, batch))

    result = bluff_envs.evaluate(network, game=args.game, against="random", players=4, games=args.games).results[0]
    print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")


if __name__ == "__main__":
    main()
