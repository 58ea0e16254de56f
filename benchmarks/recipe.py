"""What each part of the training recipe is worth: short runs of the defaults, with one thing changed in each."""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

import absolute_bids
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import bluff_envs

TRIALS = ["coup", "coyote", "duel"]
RIVALS = ["honest", "bluffer", "skeptic", "style"]
# Words in the names of the fields that remember the past in Coup, and that work out the total in Coyote.
DERIVED = {
    "coup": "returned repeats passed_up rivals kinds skipped caught proved claims exchanges challenges declined rate",
    "coyote": "seen_total expected spread room",
}


def without_derived_fields(game: str) -> type[BaseFeaturesExtractor]:
    kept = torch.ones(bluff_envs.get_game(game).observation.size)
    for name, place in bluff_envs.get_game(game).observation.slices.items():
        kept[place] = not any(word in name for word in DERIVED[game].split())

    class Blind(BaseFeaturesExtractor):
        def __init__(self, observation_space: spaces.Box) -> None:
            super().__init__(observation_space, len(kept))

        def forward(self, observations: torch.Tensor) -> torch.Tensor:
            return observations * kept

    return Blind


def changes(trial: str) -> dict[str, dict[str, Any]]:
    if trial == "duel":
        return {"defaults": {}, "no-duel-entropy": {"duel_ent_coef": 0}}
    return {
        "defaults": {},
        "self-play": {"bots": {}, "past": 0},
        "adam": {"optimizer": "adam", "learning_rate": [2e-3, 1e-4]},
        "no-beliefs": {"belief_coef": 0},
        "blind-critic": {"critic_sees_secrets": False},
        "no-entropy": {"ent_coef": 0},
        "no-average": {"average": 0},
        "raw-fields": {"network": without_derived_fields(trial)},
        **({"history": {"history": 8}} if trial == "coup" else {"absolute-bids": {"game": absolute_bids.GAME}}),
    }


def run_trial(trial: str, change: dict[str, Any], steps: int, seed: int, folder: Path) -> str:
    table = {"game": "coup", "players": 2} if trial == "duel" else {"game": trial, "players": 4, "variant": "base"}
    budget = {"steps": steps, "seed": seed, "threads": 1}
    run = bluff_envs.train(out=folder / "run", quiet=True, **table | budget | change)
    if trial == "duel":
        attack = bluff_envs.exploit(run, players=2, out=folder / "attack", **budget)
        return f"an attacker wins {attack.results[0].win_rate:.1%}"
    results = bluff_envs.evaluate(run.agent, against=RIVALS, players=4, variant="base").results
    return f"wins {statistics.mean(result.win_rate for result in results):.1%} after {run.seconds:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trial", nargs="+", choices=TRIALS, default=TRIALS, help="a game at four players, or a duel")
    parser.add_argument("--only", nargs="+", help="the changes to try; by default all")
    parser.add_argument("--steps", type=int, default=2_000_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for trial in args.trial:
        for name, change in changes(trial).items():
            if not args.only or name in args.only:
                with tempfile.TemporaryDirectory() as scratch:
                    found = run_trial(trial, change, args.steps, args.seed, Path(scratch))
                print(f"{trial:<8}{name:<17}{found}", flush=True)


if __name__ == "__main__":
    main()
