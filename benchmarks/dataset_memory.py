"""The peak memory of `dataset` for many decisions, against that for a hundredth of them. It needs Linux or macOS."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import bluff_envs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=115_000)
args = parser.parse_args()

peaks = []
with tempfile.TemporaryDirectory() as folder:
    for games in (args.games // 100, args.games):
        file, start = Path(folder) / "data.npz", time.perf_counter()
        rows = bluff_envs.dataset("style", file, players=4, games=games)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        size, seconds = file.stat().st_size / 1e6, time.perf_counter() - start
        print(f"{rows:,} decisions: {size:,.0f} MB on disk, {seconds:.0f} s, peak memory {peaks[-1] / peaks[0]:.2f}x")
