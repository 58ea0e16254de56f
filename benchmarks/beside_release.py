"""This tree's speed beside a released commit's. Run it in a clone, while the machine is quiet.

The two sides of each ratio take turns, and the median over the rounds counts, because a machine's speed drifts.
The last row needs OpenSpiel: pip install open_spiel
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
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "d544dfa"
ONE_CORE = {"threads": 1, "precision": "float32"}
Measure = Callable[..., dict[str, Any]]


@contextlib.contextmanager
def measuring(tree: Path) -> Iterator[Measure]:
    """Calls the functions of measurements.py in a process that imports bluff_envs from `tree`."""
    command = [sys.executable, str(ROOT / "benchmarks" / "measurements.py")]
    path = os.pathsep.join(filter(None, [str(tree), os.environ.get("PYTHONPATH")]))
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}, **pipes) as process:

        def measure(name: str, *arguments: Any) -> dict[str, Any]:
            print(json.dumps([name, arguments]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or sys.exit(f"The measurement {name} failed in {tree}."))

        yield measure


def unpack(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit, "bluff_envs"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        sys.exit(f"Cannot read the commit {commit}: {archive.stderr.decode().strip()}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def is_amd() -> bool:
    info = Path("/proc/cpuinfo")
    return "AuthenticAMD" in (info.read_text() if info.exists() else platform.processor())


def report(game: str, what: str, target: float, ours: list[dict[str, Any]], theirs: list[dict[str, Any]]) -> None:
    if "missing" in theirs[0]:
        print(f"{game:<8}{what:<44}skipped, no {theirs[0]['missing']}")
        return
    ratios = sorted(one["rate"] / other["rate"] for one, other in zip(ours, theirs, strict=True))
    ratio, rates = statistics.median(ratios), [statistics.median(x["rate"] for x in side) for side in (ours, theirs)]
    measured = f"{ratio:.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f}; {rates[0]:,.0f}/s against {rates[1]:,.0f}/s)"
    print(f"{game:<8}{what:<44}{measured:<54}{f'{target:g}x':<8}{'met' if ratio >= target else 'MISSED'}", flush=True)


def in_turns(rounds: int, *calls: tuple[Any, ...]) -> list[list[dict[str, Any]]]:
    """Each call is a Measure and its arguments. The order is reversed in every other round."""
    found: list[list[dict[str, Any]]] = [[] for _ in calls]
    for number in range(rounds):
        for results, (measure, *arguments) in list(zip(found, calls, strict=True))[:: -1 if number % 2 else 1]:
            results.append(measure(*arguments))
    return found


def training(game: str, new: Measure, old: Measure, args: argparse.Namespace) -> None:
    runs = [(old, ONE_CORE), (new, ONE_CORE), (new, ONE_CORE | {"threads": 2}), (new, {}), (old, {})]
    calls = [(tree, "training_rate", game, settings, args.train_seconds) for tree, settings in runs]
    old_one, one, two, defaults, old_defaults = in_turns(args.rounds, *calls)
    report(game, "training in float32, one core / release", 1.6 if is_amd() else 1.15, one, old_one)
    report(game, "training with the defaults / release", 1.15, defaults, old_defaults)
    report(game, "training on two cores / one", 1.8, two, one)
    if (peak := defaults[-1]["peak"]) is not None:
        verdict = "met" if peak < 1.5e9 else "MISSED"
        print(f"{game:<8}{'peak memory of training':<44}{f'{peak / 1e9:.2f} GB':<54}{'1.5 GB':<8}{verdict}")


def environments(game: str, new: Measure, old: Measure, args: argparse.Namespace) -> None:
    for what, target, call in (
        ("Gymnasium env with pretrained / release", 3, ("gymnasium_env", game, "pretrained", args.seconds)),
        ("SB3VecEnv of 256 with pretrained / release", 2, ("sb3_vec_env", game, "pretrained", 256, args.seconds)),
    ):
        report(game, what, target, *in_turns(5 * args.rounds, (new, *call), (old, *call)))
    pair = (new, "env", game, args.seconds), (new, "openspiel_leduc", args.seconds)
    report(game, "env() / OpenSpiel Leduc", 1, *in_turns(5 * args.rounds, *pair))


SECTIONS = {section.__name__: section for section in (training, environments)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--release", default=RELEASE, help=f"a commit, or a folder that holds one (default {RELEASE})")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="the sections to run")
    parser.add_argument("--game", nargs="+", choices=["coup", "coyote"], default=["coup", "coyote"])
    parser.add_argument("--rounds", type=int, default=3, help="of training; the environments get five times as many")
    parser.add_argument("--train-seconds", type=float, default=10, help="for each training run (default 10)")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each other measurement (default 0.2)")
    args = parser.parse_args()
    if not all(0 < number < 1e6 for number in (args.rounds, args.train_seconds, args.seconds)):
        parser.error("--rounds, --train-seconds and --seconds must be above 0 and below a million")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(f"{'game':<8}{'what':<44}{'measured':<54}target")
    with tempfile.TemporaryDirectory() as scratch:
        is_folder = (Path(args.release) / "bluff_envs").is_dir()
        released = Path(args.release).resolve() if is_folder else unpack(args.release, Path(scratch))
        for name in args.only:
            for game in args.game:
                with measuring(ROOT) as new, measuring(released) as old:
                    SECTIONS[name](game, new, old, args)


if __name__ == "__main__":
    main()
