"""TorchRL's PPO learns by self-play on the PettingZoo parallel env. Needs: pip install torchrl

Each step has a row for every seat, though only one seat decides. Advantages must run over all the rows, since the
payout arrives on whichever step ends the game. Only after that are the idle rows dropped.
"""

import argparse
import itertools
import math

import numpy as np
import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import bluff_envs
from bluff_envs.adapters import parallel_env

ROLLOUT, MINIBATCH, EPOCHS = 1024, 256, 4
SEATS = "player"  # TorchRL's name for the group player_0, player_1, ...
OBSERVATION, MASK, ACTION = (SEATS, "observation", "observation"), (SEATS, "action_mask"), (SEATS, "action")


class Agent:
    """The trained network as an agent that `evaluate` takes."""

    def __init__(self, network: torch.nn.Module) -> None:
        self.network = network

    @torch.no_grad()
    def act(self, observation: dict[str, np.ndarray]) -> int:
        logits = self.network(torch.tensor(observation["observation"]))
        return int(MaskedCategorical(logits, mask=torch.tensor(observation["action_mask"] != 0)).sample())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="coup")
    parser.add_argument("--steps", type=int, default=20_000, help="decisions, counting every seat")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    args = parser.parse_args()

    torch.manual_seed(0)
    game = bluff_envs.get_game(args.game)
    env = PettingZooWrapper(parallel_env(game, num_players=4, illegal_move="raise"), seed=0)
    network = MLP(game.observation_size(), game.num_actions, num_cells=[128, 128], activation_class=torch.nn.ReLU)
    actor = ProbabilisticActor(
        TensorDictModule(network, [OBSERVATION], [(SEATS, "logits")]),
        in_keys={"logits": (SEATS, "logits"), "mask": MASK},
        out_keys=[ACTION],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(MLP(game.observation_size(), 1, num_cells=[128, 128]), [OBSERVATION], [(SEATS, "value")])

    keys = {key: (SEATS, key) for key in ("reward", "done", "terminated", "value", "advantage", "value_target")}
    advantages = GAE(gamma=1.0, lmbda=0.97, value_network=critic, vectorized=False)
    advantages.set_keys(**keys)
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True, entropy_coeff=0.01)
    ppo.set_keys(action=ACTION, **keys)
    optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)

    collector = Collector(env, actor, frames_per_batch=ROLLOUT, auto_register_policy_transforms=False)
    for rollout in itertools.islice(collector, math.ceil(args.steps / ROLLOUT)):
        with torch.no_grad():
            advantages(rollout)
        decisions = rollout[SEATS][~rollout[MASK][..., game.noop]]  # an idle seat can only wait
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(decisions)).split(MINIBATCH):
                losses = ppo(TensorDict({SEATS: decisions[rows]}, len(rows)))
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                torch.nn.utils.clip_grad_norm_(ppo.parameters(), 0.5)
                optimizer.step()

    agent = Agent(network)
    result = bluff_envs.evaluate(agent, game=args.game, against="random", players=4, games=args.games).results[0]
    print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")


if __name__ == "__main__":
    main()
