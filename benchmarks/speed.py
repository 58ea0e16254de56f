"""Speed at four players, beside the peers on the same machine in the same run. Run it while the machine is quiet.

The peers are optional: pip install -e '.[bench]'
"""

import argparse
import functools
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

GAMES = ("coup", "coyote")
FIRST_STEPS = {
    "env()": "from bluff_envs.{}_v0 import env; e = env(); e.reset(); e.step(0); e.last()",
    "TableBatch": "from bluff_envs import TableBatch; TableBatch('{}', 1024).step([0] * 1024)",
}


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


@functools.cache
def measure(name: str, *arguments: Any) -> dict[str, Any]:
    """Run one function of measurements.py in a new process."""
    command = [sys.executable, str(Path(__file__).with_name("measurements.py"))]
    done = subprocess.run(command, input=json.dumps([name, arguments]), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"The measurement {name}{arguments} failed:\n{done.stderr}")
    return dict(json.loads(done.stdout.splitlines()[-1]))


def against(what: str, ours: dict[str, Any], peer: dict[str, Any], target: float | None = None) -> Row:
    goal = "" if target is None else f"{target:g}x"
    if "missing" in peer:
        return Row(what, f"{ours['rate']:,.0f}/s; peer skipped, no {peer['missing']}", goal)
    ratio = ours["rate"] / peer["rate"]
    measured = f"{ratio:.2f}x ({ours['rate']:,.0f}/s against {peer['rate']:,.0f}/s)"
    return Row(what, measured, goal, None if target is None else ratio >= target)


def env(game: str, args: argparse.Namespace) -> Iterator[Row]:
    ours = measure("env", game, args.seconds)
    yield against("env() / PettingZoo Leduc", ours, measure("pettingzoo_leduc", args.seconds), 12)
    yield against("env() / OpenSpiel Leduc", ours, measure("openspiel_leduc", args.seconds), 1)
    yield against("env() / coupml", ours, measure("coupml", args.seconds))


def batch(game: str, args: argparse.Namespace) -> Iterator[Row]:
    ours = measure("batch", game, 1024, args.seconds)
    yield against("1,024 tables, one core / Pgx Leduc", ours, measure("pgx_leduc", 1024, args.seconds), 3)
    yield against("1,024 tables / PettingZoo Leduc", ours, measure("pettingzoo_leduc", args.seconds))


def beside_coup(game: str, args: argparse.Namespace) -> Iterator[Row]:
    if game != "coup":
        yield against("env() / Coup's", *(measure("env", each, args.seconds) for each in (game, "coup")), 1)
        yield against("1,024 tables / Coup's", *(measure("batch", x, 1024, args.seconds) for x in (game, "coup")), 1)


def threads(game: str, args: argparse.Namespace) -> Iterator[Row]:
    found = measure("threads", game, args.seconds)
    yield against("16,384 tables, two threads / one", {"rate": found["two"]}, {"rate": found["one"]}, 1.6)
    for what, key in (("the same results on two threads", "same"), ("the same results after a fork", "forks")):
        yield Row(what, {True: "yes", False: "no", None: "skipped, no fork here"}[found[key]], "yes", found[key])


def scale(game: str, args: argparse.Namespace) -> Iterator[Row]:
    for size in (1024, 10_240):
        few, many = (measure("batch", game, tables, args.seconds) for tables in (size, 10 * size))
        for what, ratio in (("time", 10 * few["rate"] / many["rate"]), ("memory", many["bytes"] / few["bytes"])):
            yield Row(f"{what}, {10 * size:,} tables / {size:,}", f"{ratio:.2f}x", "at most 10x", ratio <= 10)


def training(game: str, args: argparse.Namespace) -> Iterator[Row]:
    seconds = args.train_seconds or 10 * args.seconds
    ours, stock = measure("training", game, seconds), measure("stock_training", game, seconds)
    yield against("training / stock MaskablePPO", ours, stock, 50)
    rates = f"{ours['win_rate']:.1%} against stock's {stock['win_rate']:.1%} (par 25%)"
    yield Row(f"wins against honest after {seconds:g} s", rates)


def start(game: str, args: argparse.Namespace) -> Iterator[Row]:
    for form, code in FIRST_STEPS.items():
        with tempfile.TemporaryDirectory() as cache:
            for what, limit in (("first step ever", 30), ("first step once compiled", 2)):
                began = time.perf_counter()
                environment = os.environ | {"BLUFF_ENVS_CACHE": cache}
                subprocess.run([sys.executable, "-c", code.format(game)], env=environment, check=True)
                took = time.perf_counter() - began
                yield Row(f"{what}, {form}", f"{took:.2f} s", f"under {limit} s", took < limit)


SECTIONS = {section.__name__: section for section in (env, batch, beside_coup, threads, scale, training, start)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="the sections to run")
    parser.add_argument("--game", nargs="+", choices=(*GAMES, "liars_dice", "skull"), default=GAMES)
    parser.add_argument("--seconds", type=float, default=2.0, help="for each measurement (default 2)")
    parser.add_argument("--train-seconds", type=float, help="for each training run (default ten times --seconds)")
    args = parser.parse_args()
    if not all(0 < seconds < 1e6 for seconds in (args.seconds, args.train_seconds) if seconds is not None):
        parser.error("--seconds and --train-seconds must be above 0 and below a million")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print(f"{'game':<12}{'what':<39}{'measured':<48}target")
    for name in args.only:
        for game in args.game:
            for row in SECTIONS[name](game, args):
                verdict = {True: "met", False: "MISSED", None: ""}[row.met]
                print(f"{game:<12}{row.what:<39}{row.measured:<48}{row.target:<16}{verdict}".rstrip(), flush=True)


if __name__ == "__main__":
    main()
