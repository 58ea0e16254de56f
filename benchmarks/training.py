"""Training's speed: on one core and on two, beside a released commit, and with beliefs or a memory.

Run it in a clone, while the machine is quiet. The sides of each ratio take turns, and the median over the rounds
counts, because a machine's speed drifts.
"""

import argparse
import contextlib
import io
import json
import os
import platform
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "faad7db"
ONE_CORE = {"threads": 1}
Figures = dict[str, Any]
Train = Callable[[Figures], Figures]


@contextlib.contextmanager
def trainer(tree: Path, game: str, seconds: float) -> Iterator[Train]:
    """Makes runs with given settings, in a process that imports bluff_envs from `tree`."""
    command = [sys.executable, str(ROOT / "benchmarks" / "measurements.py")]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(tree)}, **pipes) as process:

        def train(settings: Figures, seconds: float = seconds) -> Figures:
            print(json.dumps(["training_rate", [game, settings, seconds]]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or sys.exit(f"Training failed in {tree}."))

        train(ONE_CORE, 0.1)  # so that two runs side by side start together
        yield train


def unpack(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit, "bluff_envs"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        sys.exit(f"Cannot read the commit {commit}: {archive.stderr.decode().strip()}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def in_turns(rounds: int, *calls: Callable[[], Figures]) -> list[list[Figures]]:
    """The order is reversed in every other round."""
    found: list[list[Figures]] = [[] for _ in calls]
    for number in range(rounds):
        for results, call in list(zip(found, calls, strict=True))[:: -1 if number % 2 else 1]:
            results.append(call())
    return found


def report(what: str, ours: list[Figures], theirs: list[Figures]) -> float:
    ratios = sorted(one["rate"] / other["rate"] for one, other in zip(ours, theirs, strict=True))
    ratio, rates = statistics.median(ratios), [statistics.median(x["rate"] for x in side) for side in (ours, theirs)]
    spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}; {rates[0]:,.0f}/s against {rates[1]:,.0f}/s"
    print(f"  {what:<56}{ratio:.2f}x ({spread})", flush=True)
    return ratio


def release(new: Train, start: Callable[[Path], Train], args: argparse.Namespace) -> None:
    old = start(args.release)
    report("one core / the release", *in_turns(args.rounds, lambda: new(ONE_CORE), lambda: old(ONE_CORE)))
    report("the defaults / the release", *in_turns(args.rounds, lambda: new({}), lambda: old({})))


def cores(new: Train, start: Callable[[Path], Train], args: argparse.Namespace) -> None:
    other = start(ROOT)

    def side_by_side() -> Figures:
        with ThreadPoolExecutor(2) as pool:
            return {"rate": sum(each["rate"] for each in pool.map(lambda train: train(ONE_CORE), (new, other)))}

    calls = [lambda own=own: new({"threads": 2, "per_process": own}) for own in (True, False)]
    two, shared, apart = in_turns(args.rounds, *calls, side_by_side)
    for what, found in (("two cores", two), ("with per_process off", shared)):
        serial = max(1 / report(f"{what} / two one-core runs side by side", found, apart) - 1, 0)
        gains = " and ".join(f"{count / (1 + serial * (count - 1)):.1f}x on {count}" for count in (8, 16))
        print(f"    a serial share of {serial:.0%}, for which Amdahl's law predicts {gains} cores")
    if (own := two[-1]["peak"]) is not None:
        print(f"  peak memory: {own / 1e9:.2f} GB, and {two[-1]['worker_peak'] / 1e9:.2f} GB for each further process")


def inference(new: Train, start: Callable[[Path], Train], args: argparse.Namespace) -> None:
    kinds = {"plain": {}, "beliefs": {"beliefs": True}, "memory": {"memory": "gru"}}
    plain, *others = in_turns(args.rounds, *(lambda each=each: new(ONE_CORE | each) for each in kinds.values()))
    for name, found in zip(list(kinds)[1:], others, strict=True):
        report(f"the cost of a step with {name} / a plain one", plain, found)


SECTIONS = {section.__name__: section for section in (release, cores, inference)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--release", default=RELEASE, help=f"a commit, or a folder that holds one (default {RELEASE})")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="the sections to run")
    parser.add_argument("--game", nargs="+", choices=["coup", "coyote"], default=["coup", "coyote"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=8, help="for each run (default 8)")
    args = parser.parse_args()
    if not all(0 < number < 1e6 for number in (args.rounds, args.seconds)):
        parser.error("--rounds and --seconds must be above 0 and below a million")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        if "release" in args.only:
            is_folder = (Path(args.release) / "bluff_envs").is_dir()
            args.release = Path(args.release).resolve() if is_folder else unpack(args.release, Path(scratch))
        for game in args.game:
            print(game)
            with contextlib.ExitStack() as stack:

                def start(tree: Path, game: str = game, stack: contextlib.ExitStack = stack) -> Train:
                    return stack.enter_context(trainer(tree, game, args.seconds))

                new = start(ROOT)
                for name in args.only:
                    SECTIONS[name](new, start, args)


if __name__ == "__main__":
    main()
