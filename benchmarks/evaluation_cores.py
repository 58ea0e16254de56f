"""`evaluate` and `tournament` on every core against one. The times include starting the workers."""

import argparse
import time

import joblib

import bluff_envs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="*", default=["small", "evaluate", "tournament", "search"])
parser.add_argument("--game", default="coup")
parser.add_argument("--scale", type=float, default=1, help="multiplies the number of games")
args = parser.parse_args()

CASES = {
    "small": (bluff_envs.evaluate, "champion-v1", {"players": 4}, 1000),
    "evaluate": (bluff_envs.evaluate, "champion-v1", {}, 6000),
    "tournament": (bluff_envs.tournament, ["champion-v1", "pretrained", "expert", "honest"], {}, 8000),
    "search": (bluff_envs.evaluate, "champion-v1+search", {"against": "expert", "players": 4}, 256),
}
for name in args.cases:
    call, agents, keywords, games = CASES[name]
    call(agents, game=args.game, games=1, jobs=1, **keywords)  # this loads the compiled code
    seconds, reports = [], []
    for jobs in (1, None):
        start = time.perf_counter()
        reports.append(call(agents, game=args.game, games=int(games * args.scale), jobs=jobs, **keywords).to_dict())
        seconds.append(time.perf_counter() - start)
    same = "the same results" if reports[0] == reports[1] else "DIFFERENT RESULTS"
    print(f"{name}: {seconds[0]:.1f} s on one core, {seconds[0] / seconds[1]:.2f}x on {joblib.cpu_count()}, {same}")
