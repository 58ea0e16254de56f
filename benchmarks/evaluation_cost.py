"""What `eval_every` costs with its defaults, as a share of the same run's training time."""

import argparse
import tempfile
import time

import bluff_envs
from bluff_envs.training.recorder import Recorder

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--every", type=int, nargs="+", default=[100_000, 250_000])
parser.add_argument("--steps", type=int, default=1_000_000)
args = parser.parse_args()

evaluate_if_due, seconds = Recorder.evaluate_if_due, []


def timed(recorder: Recorder) -> list:
    start = time.perf_counter()
    made = evaluate_if_due(recorder)
    seconds.append(time.perf_counter() - start)
    return made


Recorder.evaluate_if_due = timed
for game in ("coup", "coyote"):
    bluff_envs.evaluate("random", game=game, against="honest", players=4, games=4)  # this loads the compiled code
    for every in args.every:
        seconds.clear()
        with tempfile.TemporaryDirectory() as folder:
            run = bluff_envs.train(game=game, steps=args.steps, eval_every=every, out=folder, quiet=True)
        print(f"{game}, every {every:,} steps: {sum(seconds) / run.seconds:.1%} of {run.seconds:.0f} s")
