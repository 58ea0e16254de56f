"""Stock MaskablePPO learns one seat against bots, and saves a zip that `bluff-envs evaluate` takes."""

import argparse

from sb3_contrib import MaskablePPO

import bluff_envs
from bluff_envs.adapters import SB3VecEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="coup")
parser.add_argument("--steps", type=int, default=100_000, help="the learner's decisions")
parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
parser.add_argument("--out", default="maskable_ppo.zip")
args = parser.parse_args()

# One Gymnasium env works too, more slowly: gymnasium.make("bluff_envs/Coup-v0", opponents="random")
env = SB3VecEnv(args.game, num_envs=64, num_players=4, opponents="random")
model = MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=512, n_epochs=4, learning_rate=1e-3, gamma=1.0, seed=0)
model.learn(args.steps)
model.save(args.out)

result = bluff_envs.evaluate(args.out, game=args.game, against="random", players=4, games=args.games).results[0]
print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")
