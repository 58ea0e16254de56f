"""Kill real training runs at random moments, resume them, and compare the end with a run that was never stopped.

The run goes on from kill to kill, and a new one starts whenever it finishes.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bluff_envs.training.state import read_state

# Saving after every iteration, and short ones, make it likely that some kills land in the middle of a write.
PROGRAM = (
    "from bluff_envs.cli import main; from bluff_envs.training import recorder; "
    "recorder.SECONDS_BETWEEN_SAVES = 0; main()"
)
SETTINGS = ("n_envs=256", "stage_length=64", "checkpoints=20", "eval_games=0", "threads=1")


def start(folder: Path, steps: int) -> subprocess.Popen[str]:
    flags = [word for setting in SETTINGS for word in ("--set", setting)]
    command = [sys.executable, "-c", PROGRAM, "train", "--steps", str(steps), "--out", str(folder), "--resume", *flags]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def outcome(folder: Path) -> tuple[object, ...]:
    """The weights, the optimiser, the league, the metrics but their clock, and the checkpoints' names."""
    state = read_state(folder / "state.safetensors")
    arrays = {(group, name): x.tobytes() for group, each in state.groups.items() for name, x in each.items()}
    clock = ("time/time_elapsed", "time/fps")
    metrics = [{key: value for key, value in row.items() if key not in clock} for row in state.metrics]
    return arrays, metrics, sorted(file.name for file in (folder / "checkpoints").iterdir())


def finish(process: subprocess.Popen[str]) -> None:
    process.communicate()
    if process.returncode:
        sys.exit(f"A run ended with status {process.returncode}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--steps", type=int, default=600_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch) / "whole"
        finish(start(whole, arguments.steps))
        longest = read_state(whole / "state.safetensors").progress.seconds / 3
        kills, folders = 0, [Path(scratch) / "0"]
        while kills < arguments.kills:
            process = start(folders[-1], arguments.steps)
            assert process.stdout is not None
            process.stdout.readline()  # its first line comes just before it first writes
            time.sleep(rng.uniform(0, longest))
            if process.poll() is None:
                process.kill()
                process.communicate()
                kills += 1
            else:
                finish(process)
                folders.append(Path(scratch) / str(len(folders)))
        finish(start(folders[-1], arguments.steps))
        same = sum(outcome(folder) == outcome(whole) for folder in folders)
    print(f"{kills} kills over {len(folders)} runs: {same} of them ended exactly as the run that was never stopped.")
    sys.exit(same != len(folders))


if __name__ == "__main__":
    main()
