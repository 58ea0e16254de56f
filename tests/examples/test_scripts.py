"""The example scripts that need only the package's own dependencies. checks/test_examples.py runs the others."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from bluff_envs.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Runs an example as a script in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(name, arguments=""):
        monkeypatch.setattr(sys, "argv", [name, *arguments.split()])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def interval(output):
    found = re.fullmatch(r"Win rate against random: (.+)% \((.+)% to (.+)%\), par 25%", output.splitlines()[-1])
    rate, low, high = map(float, found.groups())
    assert 0 <= low <= rate <= high <= 100
    return low, high


def test_the_aec_loop_pays_one_winner(run):
    payouts = re.findall(r"is paid (.+)", run("aec_loop.py"))
    assert sorted(payouts) == ["+1.00", "-0.33", "-0.33", "-0.33"]


@pytest.mark.parametrize("game", ["coup", "coyote"])
@pytest.mark.slow
def test_maskable_ppo_learns_and_saves_a_zip_that_the_command_takes(run, game):
    low, _ = interval(run("maskable_ppo.py", f"--game {game} --steps 20000 --games 200"))
    assert low > 33
    command = "evaluate maskable_ppo.zip --against random --players 4 --games 8 --json out.json"
    with pytest.raises(SystemExit) as stopped:
        main(command.split())
    assert not stopped.value.code
    assert json.loads(Path("out.json").read_text(encoding="utf-8"))["results"][0]["games"] == 8


@pytest.mark.slow
def test_self_play_ppo_learns(run):
    low, _ = interval(run("self_play_ppo.py", "--steps 130000 --games 400"))
    assert low > 30


def test_the_recurrent_example_learns(run):
    low, _ = interval(run("recurrent_ppo.py", "--steps 12000 --games 200"))
    assert low > 25


@pytest.mark.slow
def test_the_sb3_loop_learns_and_plays_its_last_generation(run):
    output = run("sb3_self_play.py", "--steps 24000 --generations 2 --games 200")
    assert "Generation 2 wins" in output and interval(output)[0] > 33


@pytest.mark.slow
def test_the_clone_of_expert_beats_random(run):
    low, _ = interval(run("clone_expert.py", "--played 100 --games 100"))
    assert low > 50


def test_the_text_agent_runs_without_a_model(run):
    low, high = interval(run("text_agent.py", "--games 20"))
    assert low < 25 < high
