"""The compile cache under stress. Each case compiles a game from nothing, so these are too slow for tests/.

The game is Kuhn poker, which compiles quickest.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
SCRIPT = """
import bluff_envs
import kuhn
from bluff_envs.engine.compiling import announce_compiling

with announce_compiling(lambda: print("compiling")):
    table = bluff_envs.Table("kuhn", seed=1)
while table.to_act is not None:
    table.play(table.legal_moves()[-1])
print(table.snapshot())
"""


@pytest.fixture(autouse=True)
def kuhn_can_be_imported(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLES), prepend=os.pathsep)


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


def seconds_of_compiling(command, cache):
    env = os.environ | {"BLUFF_ENVS_CACHE": str(cache)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        assert any("Compiling" in line for line in process.stdout)
        began = time.monotonic()
        assert any(line.startswith("Training") for line in process.stdout)
        seconds = time.monotonic() - began
        process.communicate()
    return seconds


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send this signal")
def test_ctrl_c_stops_the_first_compile_and_leaves_a_sound_cache(tmp_path):
    """Each attempt gets a little further, until one of them finds all it needs in the cache."""
    train = [sys.executable, "-m", "bluff_envs", "train", "--game", "kuhn:KUHN", "--steps", "1"]
    train += ["--set", "bots={}", "--set", "eval_games=0"]
    command, env = (
        [*train, "--out", str(tmp_path / "run"), "--resume"],
        os.environ | {"BLUFF_ENVS_CACHE": str(tmp_path)},
    )
    whole = seconds_of_compiling([*train, "--out", str(tmp_path / "timed")], tmp_path / "other cache")
    for share in (0.02, 0.08, 0.15, 0.25):
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            assert any("Compiling" in line for line in process.stdout)
            time.sleep(share * whole)
            process.send_signal(signal.SIGINT)
            assert process.communicate() == ("", "")
        assert process.returncode == 130
        assert not (tmp_path / "run" / "agent.safetensors").exists()
    subprocess.run(command, env=env, check=True)
    assert "Compiling" not in subprocess.check_output([*train, "--out", str(tmp_path / "next")], env=env, text=True)


INTERRUPTED = """
import signal
import bluff_envs
import kuhn
from numba.core.codegen import JITCodeLibrary

compiled = JITCodeLibrary._object_compiled_hook.__func__
waiting = [signal.SIGINT]

def hook(*arguments):  # LLVM calls this through ctypes, which drops any exception
    if waiting:
        signal.raise_signal(waiting.pop())
    compiled(*arguments)

JITCodeLibrary._object_compiled_hook = classmethod(hook)
try:
    bluff_envs.Table("kuhn")
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_inside_llvm_is_not_lost_and_the_same_process_can_go_on(tmp_path):
    env = os.environ | {"BLUFF_ENVS_CACHE": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", INTERRUPTED + SCRIPT], env=env, capture_output=True, text=True)
    assert (ended.stdout.split()[0], ended.stderr) == ("interrupted", "")
    assert play(tmp_path) == ([False], {ended.stdout.splitlines()[-1]})
