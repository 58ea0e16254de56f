"""One use of each dependency, as cheap as it can be. test_lowest.py runs this file in a folder that has `pins.txt`."""

import contextlib
import importlib.metadata
from pathlib import Path

import gymnasium
import pytest
from packaging.requirements import Requirement
from pettingzoo.test import api_test
from release.server import Seat, serving
from sb3_contrib import MaskablePPO
from small_runs import SMALL_FLAGS
from starlette.applications import Starlette
from starlette.testclient import TestClient

from bluff_envs import cli, coup_v0


def command(line, *more):
    with pytest.raises(SystemExit) as ended:
        cli.main([*line.split(), *more])
    assert not ended.value.code


def test_the_lowest_versions_are_the_ones_in_use():
    pins = [Requirement(line) for line in Path("pins.txt").read_text(encoding="utf-8").split()]
    assert pins and [pin for pin in pins if importlib.metadata.version(pin.name) not in pin.specifier] == []


@pytest.mark.parametrize("name", ["", *cli.COMMANDS])
def test_help(name, capsys):
    command(f"{name} --help")
    assert "Usage" in capsys.readouterr().out


def test_a_sweep_trains_and_its_runs_are_compared_rated_and_exported():
    settings = ["--set", "bots={}", "--set", "eval_every=500", "--set", "eval_against=random"]
    command("sweep --seeds 2 --jobs 2 --steps 1000 --out sweep", *SMALL_FLAGS, *settings)
    first, second = (str(file.parent) for file in Path("sweep").rglob("curve.png"))
    command("compare sweep --against random --games 8 --plot curves.png --html comparison.html")
    command("tournament random --players 2 --games 8", first, second)
    command("export", first, "agent.zip")
    assert MaskablePPO.load("agent.zip", gymnasium.make("bluff_envs/Coup-v0", opponents="random"), n_steps=64).learn(64)


def test_the_environment_plays_and_draws():
    env = coup_v0.env(render_mode="rgb_array")
    api_test(env, num_cycles=10)
    assert env.render().std() > 0


def test_the_server_takes_a_move():
    with serving("served") as client:
        host = Seat(client, client.post("/api/tables", json={"game": "coup", "seats": ["human", "random"]}).json())
        assert host.move(host.wait_until("moves")).json()["at"] > 0
    with contextlib.closing(TestClient(Starlette())) as client:
        assert client.get("/").status_code == 404
