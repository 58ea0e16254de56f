"""Behaviour cloning: fit a network to the moves of `expert` in a dataset, and evaluate the clone."""

import argparse

import numpy as np
import torch
from torch import nn

import bluff_envs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="coup")
parser.add_argument("--played", type=int, default=4000, help="games in the dataset")
parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
args = parser.parse_args()

# As the command `bluff-envs dataset` does. With other styles at the table, the clone sees more kinds of position.
bluff_envs.dataset(["expert", "expert", "style"], "expert.npz", game=args.game, players=4, games=args.played, seed=1)
with np.load("expert.npz") as data:
    experts = np.char.startswith(data["agent_names"], "expert")[data["agent"]]
    observations, masks, actions = (
        torch.tensor(data[key][experts]) for key in ("observation", "action_mask", "action")
    )


class Clone(nn.Sequential):
    def logits(self, observations: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        return self(observations).masked_fill(masks == 0, -1e9)

    @torch.no_grad()
    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> torch.Tensor:
        return self.logits(torch.tensor(observations), torch.tensor(masks)).argmax(dim=1)


torch.manual_seed(0)
clone = Clone(nn.Linear(observations.shape[1], 256), nn.ReLU(), nn.Linear(256, masks.shape[1]))
optimizer = torch.optim.Adam(clone.parameters(), 3e-3)
for _ in range(8):
    for rows in torch.randperm(len(actions)).split(256):
        optimizer.zero_grad()
        nn.functional.cross_entropy(clone.logits(observations[rows], masks[rows]), actions[rows]).backward()
        optimizer.step()

report = bluff_envs.evaluate(
    clone, game=args.game, against=["expert", "random"], players=4, variant="base", games=args.games
)
for result in report.results:
    print(f"Win rate against {result.against}: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")
