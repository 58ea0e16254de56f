"""What search adds to a network, and what it costs on one core.

python benchmarks/search.py pretrained+search pretrained --game coup --players 2
"""

import argparse
import time

import bluff_envs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("agent")
    parser.add_argument("against")
    parser.add_argument("--game", default="coup")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    table = {"game": args.game, "players": args.players, "variant": "base", "against": args.against}
    bluff_envs.evaluate(args.agent, games=2, **table)  # compiling is not counted
    start = time.process_time()
    result = bluff_envs.evaluate(args.agent, games=args.games, seed=args.seed, **table).results[0]
    seconds = (time.process_time() - start) / result.games
    print(
        f"{args.game}, {args.players} players, {result.agent} against {result.against}: {result.win_rate:.1%} "
        f"({result.low:.1%} to {result.high:.1%}) of {result.games:,} games, {seconds:.2f} s of CPU a game"
    )


if __name__ == "__main__":
    main()
