"""AgileRL's IPPO plays every seat of the parallel environment, with one shared policy."""

import argparse

import numpy as np
import torch
from agilerl.algorithms import IPPO
from agilerl.vector.pz_async_vec_env import AsyncPettingZooVecEnv

import bluff_envs

TABLES, ROLLOUT = 8, 128


class MaskedIPPO(IPPO):
    def extract_action_masks(self, infos: dict) -> dict[str, torch.Tensor]:
        """IPPO's own method fails on masks that are arrays, as those of its vector environment are."""
        return {"player": torch.tensor(np.concatenate([infos[seat]["action_mask"] for seat in self.agent_ids]))}


class Policy:
    """The trained actor, as an agent that `evaluate` takes."""

    def __init__(self, learner: IPPO) -> None:
        self.actor = learner.actors["player"]  # seats whose names differ only in their number share one

    @torch.no_grad()
    def act_batch(self, observations: np.ndarray, masks: np.ndarray) -> torch.Tensor:
        return self.actor(torch.tensor(observations), action_mask=torch.tensor(masks))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="coup")
    parser.add_argument("--steps", type=int, default=20_000, help="decisions, counting every seat")
    parser.add_argument("--games", type=int, default=1000, help="games of the final evaluation")
    args = parser.parse_args()

    torch.manual_seed(0)
    np.random.seed(0)
    # AgileRL wants flat observations, with each mask in the info.
    env = AsyncPettingZooVecEnv([lambda: bluff_envs.adapters.parallel_env(args.game, mask_in="info")] * TABLES)
    seats = env.possible_agents
    learner = MaskedIPPO(
        [env.single_observation_space(seat) for seat in seats],
        [env.single_action_space(seat) for seat in seats],
        agent_ids=seats,
        batch_size=512,
        lr=2e-3,
        gamma=1.0,
        gae_lambda=0.97,
    )

    def side_by_side(by_seat: dict) -> np.ndarray:
        return np.concatenate([by_seat[seat] for seat in seats])

    observations, infos = env.reset(seed=0)
    done = {seat: np.zeros(TABLES) for seat in seats}
    for _ in range(0, args.steps, TABLES * ROLLOUT):
        steps = []
        for _ in range(ROLLOUT):
            actions, log_probs, _, values = learner.get_action(observations, infos)
            following, rewards, terminated, truncated, infos = env.step(actions)
            steps.append([side_by_side(each) for each in (observations, actions, log_probs, rewards, done, values)])
            observations = following
            done = {seat: np.logical_or(terminated[seat], truncated[seat]) * 1.0 for seat in seats}
        # All under one name: given several seats of one policy, `learn` pairs observations with other steps' rewards.
        columns = [*map(list, zip(*steps, strict=True)), side_by_side(observations), side_by_side(done)]
        learner.learn(tuple({seats[0]: column} for column in columns))
    env.close()

    report = bluff_envs.evaluate(Policy(learner), game=args.game, against="random", players=4, games=args.games)
    result = report.results[0]
    print(f"Win rate against random: {result.win_rate:.1%} ({result.low:.1%} to {result.high:.1%}), par 25%")


if __name__ == "__main__":
    main()
