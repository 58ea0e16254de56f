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


def changes(game: str) -> dict[str, dict[str, Any]]:
    return {
        "defaults": {},
        "self-play": {"bots": {}, "past": 0},
        "adam": {"optimizer": "adam", "learning_rate": [2e-3, 1e-4]},
        "no-beliefs": {"belief_coef": 0},
        "blind-critic": {"critic_sees_secrets": False},
        "narrow": {"net_arch": [128, 128], "critic_arch": [128, 128]},
        "raw-fields": {"network": without_derived_fields(game)},
        **({"history": {"history": 8}} if game == "coup" else {"absolute-bids": {"game": absolute_bids.GAME}}),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", nargs="+", choices=DERIVED, default=list(DERIVED))
    parser.add_argument("--only", nargs="+", help="the changes to try; by default all")
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for game in args.game:
        for name, change in changes(game).items():
            if args.only and name not in args.only:
                continue
            with tempfile.TemporaryDirectory() as scratch:
                settings = {"game": game, "steps": args.steps, "seed": args.seed, "threads": 1} | change
                run = bluff_envs.train(out=Path(scratch) / "run", quiet=True, **settings)
                results = bluff_envs.evaluate(run.agent, against=RIVALS, players=4, variant="base").results
            mean = statistics.mean(result.win_rate for result in results)
            print(f"{game:<8}{name:<15}{mean:6.1%} after {run.seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
