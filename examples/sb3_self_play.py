"""The usual self-play loop with stock MaskablePPO: learn, make a frozen copy the opponent, and learn again."""

import argparse

from sb3_contrib import MaskablePPO

import bluff_envs
from bluff_envs.adapters import SB3VecEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--game", default="coup")
parser.add_argument("--steps", type=int, default=160_000, help="the learner's decisions, over all generations")
parser.add_argument("--generations", type=int, default=4)
parser.add_argument("--games", type=int, default=2000, help="games of each evaluation")
args = parser.parse_args()

env = SB3VecEnv(args.game, num_envs=64, num_players=4, opponents="random")
model = MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=512, n_epochs=4, learning_rate=1e-3, gamma=1.0, seed=0)
before = "random"
for generation in range(1, args.generations + 1):
    model.learn(args.steps // args.generations, reset_num_timesteps=False)
    result = bluff_envs.evaluate(model, against=before, players=4, variant="base", games=args.games).results[0]
    print(f"Generation {generation} wins {result.win_rate:.1%} against the one before")
    before = bluff_envs.load_agent(model)  # a copy: further learning does not change it
    env.set_opponents(before)

result = bluff_envs.evaluate(model, against="random", players=4, games=args.games).results[0]
print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")
