"""The compile cache under stress. Each case compiles a game from nothing, so these are too slow for tests/."""

import os
import subprocess
import sys

SCRIPT = """
import bluff_envs
from bluff_envs.engine.compiling import announce_compiling

with announce_compiling(lambda: print("compiling")):
    table = bluff_envs.Table("coup", seed=1)
while table.to_act is not None:
    table.play(table.legal_moves()[-1])
print(table.snapshot())
"""


def play(cache, processes=1):
    """What each of several processes prints: whether it compiled, and how its game ended."""
    env = os.environ | {"BLUFF_ENVS_CACHE": str(cache)}
    started = [
        subprocess.Popen([sys.executable, "-c", SCRIPT], env=env, stdout=subprocess.PIPE, text=True)
        for _ in range(processes)
    ]
    outputs = [process.communicate()[0] for process in started]
    assert [process.returncode for process in started] == [0] * processes
    return ["compiling" in output for output in outputs], {output.splitlines()[-1] for output in outputs}


def test_sixteen_processes_share_an_empty_cache_and_a_damaged_one_mends_itself(tmp_path):
    compiled, games = play(tmp_path, 16)
    assert sum(compiled) == 1
    assert len(games) == 1
    for file in tmp_path.rglob("*.nb[ic]"):
        file.write_bytes(file.read_bytes()[:50])
    assert play(tmp_path) == ([True], games)
    assert play(tmp_path) == ([False], games)


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    compiled, games = play(tmp_path / "file" / "cache")
    assert compiled == [True]
    assert "winner" in games.pop()
