"""How much of an agent's true exploitability each attacker finds, in one round of Liar's Dice with one die each.

python benchmarks/ground_truth.py pretrained runs/equilibrium
"""

import argparse
import tempfile
from typing import Any

import bluff_envs

SMALL: dict[str, Any] = {
    "game": "liars_dice",
    "players": 2,
    "variant": "base",
    "options": {"dice": 1, "one_round": True},
}


def gain(agent: str, attacker: str, **budget: Any) -> tuple[float, float]:
    """The attacker's points above par, and half of their 95% interval."""
    (result,) = bluff_envs.exploit(agent, attacker=attacker, seed=200, **SMALL, **budget).results
    return 100 * result.win_rate - 50, 50 * (result.high - result.low)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--steps", type=int, default=1_000_000, help="of an attacker that is trained")
    parser.add_argument("--games", type=int, default=200_000, help="that score it")
    parser.add_argument("--search-games", type=int, default=10_000)
    args = parser.parse_args()
    for agent in args.agents:
        truth, _ = gain(agent, "exact")
        print(f"{agent}: the exact best response gains {truth:.2f} points", flush=True)
        for attacker in ("ppo", "reader", "search"):
            with tempfile.TemporaryDirectory() as scratch:
                trained = {"steps": args.steps, "threads": 1, "out": f"{scratch}/run", "games": args.games}
                found, error = gain(
                    agent, attacker, **{"games": args.search_games} if attacker == "search" else trained
                )
            print(f"  {attacker}: {found:.2f} ± {error:.2f}, which is {found / truth:.0%} of it", flush=True)


if __name__ == "__main__":
    main()
