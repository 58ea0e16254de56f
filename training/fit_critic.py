"""Fit a critic to a shipped network that has none, so that its search can stop playouts early.

python training/fit_critic.py bluff_envs/agents/champion-v1/coup.safetensors --players 3 4 4 4 5 6

The network plays itself, and the critic learns each seat's payout by TD(lambda). Search also tries moves that the
network never makes, so half the games begin with some random moves, and count only after them (exploring starts). The
critic is saved under the network's file name, in a folder `critics` beside it.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bluff_envs import TableBatch
from bluff_envs.agents.network import load_checkpoint
from bluff_envs.agents.sampling import sample_actions
from bluff_envs.agents.shipped import critic_file
from bluff_envs.networks.checkpoint import write_critic
from bluff_envs.networks.model import ActorCritic, actor_weights
from bluff_envs.ppo.soap import Soap

LAYERS, GAMES, BATCH, LAMBDA, LEARNING_RATE = [256, 64], 1024, 2048, 0.6, 3e-3
LONGEST_START, RANDOM_MOVES = 60, 0.2


@torch.no_grad()
def play(model: ActorCritic, batch: TableBatch, rng: np.random.Generator) -> list[torch.Tensor]:
    """One game at every table: the observations, secrets and lambda-returns of all its decisions."""
    rows, steps = np.arange(batch.size), []
    batch.restart(rows)
    starts, moves = rng.integers(-LONGEST_START, LONGEST_START, batch.size), 0
    while len(rows := rows[batch.to_act[rows] >= 0]):
        seats = batch.to_act[rows]
        inputs = torch.from_numpy(batch.observations[rows]), torch.from_numpy(batch.secrets(rows, seats))
        output = model(*inputs)
        counts, logits = starts[rows] <= moves, output.logits.numpy()
        steps.append((rows[counts], seats[counts], output.values.numpy()[counts], [each[counts] for each in inputs]))
        logits[~counts & (rng.random(len(rows)) < RANDOM_MOVES)] = 0
        batch.play(rows, sample_actions(logits, batch.masks[rows], rng)[0])
        moves += 1
    ahead, samples = batch.payouts.astype(np.float32), []
    for rows, seats, values, inputs in reversed(steps):
        samples.append((*inputs, torch.from_numpy(ahead[rows, seats])))
        ahead[rows, seats] = LAMBDA * ahead[rows, seats] + (1 - LAMBDA) * values
    return [torch.cat(column) for column in zip(*samples, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--players", type=int, nargs="+", required=True)
    parser.add_argument("--steps", type=int, default=20_000_000)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    agent, rng = load_checkpoint(args.file, args.file.name, 0, None), np.random.default_rng(0)
    model = ActorCritic(agent.game, agent.shape, critic_layers=LAYERS, sees_secrets=True)
    model.initialise()
    model.actor = agent.model.actor
    learning = [each for each in model.parameters() if each.requires_grad]
    matrices = [each for each in learning if each.ndim == 2 and len(each) > 1]
    others = [each for each in learning if each.ndim < 2 or len(each) == 1]
    optimizers: list[Any] = [Soap(matrices, LEARNING_RATE), torch.optim.Adam(others, LEARNING_RATE)]
    batch, steps = TableBatch(agent.game, GAMES, args.players, seed=0), 0
    while steps < args.steps:
        observations, secrets, returns = play(model, batch, rng)
        for part in torch.randperm(len(returns)).chunk(max(len(returns) // BATCH, 1)):
            model.zero_grad()
            loss = (model(observations[part], secrets[part]).values - returns[part]).square().mean()
            loss.backward()
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - steps / args.steps)
                optimizer.step()
        steps += len(returns)
        print(f"{steps:,} steps, squared error {loss.item():.4f}", flush=True)
    weights = model.weights()
    critic_file(args.file).parent.mkdir(exist_ok=True)
    write_critic(critic_file(args.file), {name: weights[name] for name in weights.keys() - actor_weights(weights)})


if __name__ == "__main__":
    main()
