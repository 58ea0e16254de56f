"""A searching agent's win rate and speed on every core, beside a released commit's. Run it in a clone.

python benchmarks/search.py
python benchmarks/search.py --game coup --depth 24
python benchmarks/search.py pretrained+search pretrained --game coup --players 2 --release-games 0
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from training import ROOT, unpack

MEASURE = """
import json, sys, time
import bluff_envs
agent, keywords = sys.argv[1], json.loads(sys.argv[2])
bluff_envs.evaluate(agent + ("," if ":" in agent else ":") + "2", **keywords | {"games": 1})  # compiling is not counted
start = time.perf_counter()
result = bluff_envs.evaluate(agent, **keywords).results[0]
print(result.win_rate, result.low, result.high, result.games, time.perf_counter() - start)
"""


def games_a_second(label: str, tree: Path, game: str, games: int, agent: str, args: argparse.Namespace) -> float:
    """It also prints the result. The time includes starting the workers."""
    table = {"game": game, "players": args.players, "variant": "base", "against": args.against}
    command = [sys.executable, "-c", MEASURE, agent, json.dumps(table | {"games": games, "seed": args.seed})]
    printed = subprocess.check_output(command, cwd=tree, env=os.environ | {"PYTHONPATH": str(tree)})
    wins, low, high, played, seconds = map(float, printed.split())
    print(f"{game}, {label}: won {wins:.1%} ({low:.1%} to {high:.1%}) of {played:,.0f}", end=", ")
    print(f"at {played / seconds:.2f} games a second", flush=True)
    return played / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("agent", nargs="?", default="champion-v1+search")
    parser.add_argument("against", nargs="?", default="champion-v1")
    parser.add_argument("--game", nargs="+", default=["coup", "coyote"])
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--release", default="faad7db", help="a commit, or a folder that holds one (default faad7db)")
    parser.add_argument("--release-games", type=int, default=200, help="0 leaves the release out")
    parser.add_argument("--depth", type=int, help="stop this tree's playouts at the critic; the release cannot")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    agent = args.agent + (f"{',' if ':' in args.agent else ':'}depth={args.depth}" if args.depth else "")
    for game in args.game:
        ours = games_a_second("this tree", ROOT, game, args.games, agent, args)
        if args.release_games:
            with tempfile.TemporaryDirectory() as scratch:
                is_folder = (Path(args.release) / "bluff_envs").is_dir()
                released = Path(args.release).resolve() if is_folder else unpack(args.release, Path(scratch))
                theirs = games_a_second(args.release, released, game, args.release_games, args.agent, args)
            print(f"{game}: {ours / theirs:.1f} times the games a second")


if __name__ == "__main__":
    main()
