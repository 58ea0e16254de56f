"""What the commands may write over, and what they record of their agents."""

import hashlib
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from bluff_envs import BadInput, evaluate, tournament
from bluff_envs.cli import main
from bluff_envs.networks import checkpoint
from bluff_envs.replays.storage import read_replays
from bluff_envs.reports.outputs import check_outputs

SAMPLES = Path(__file__).parents[1] / "samples"
SOURCE = b"class First:\n    def act(self, observation):\n        return observation['action_mask'].argmax()\n"
OF_A_RUN = [checkpoint.STATE, checkpoint.CONFIG, checkpoint.METRICS, checkpoint.CURVE, f"{checkpoint.TENSORBOARD}/log"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copytree(SAMPLES / "run_v1", "run")
    shutil.copy("run/agent.safetensors", "weights")
    shutil.copy(SAMPLES / "replays_v1.jsonl", "games")
    Path("wide").write_text(Path("games").read_text(encoding="utf-8"), encoding="utf-16")
    Path("own_bots.py").write_bytes(SOURCE)
    Path("notes").write_bytes(b"my notes")
    with zipfile.ZipFile("model.zip", "w") as archive:
        archive.writestr("data", "{}")
    yield
    sys.modules.pop("own_bots", None)


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def status(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(arguments)
    return ending.value.code


@pytest.mark.parametrize("command", ["evaluate", "replay"])
@pytest.mark.parametrize(
    "name", ["own_bots.py", "weights", "model.zip", "games", "wide", *(f"run/{name}" for name in OF_A_RUN)]
)
def test_no_output_replaces_a_users_work(command, name, capsys):
    before = contents()
    assert status(command, "honest", "--html", name) == 2
    assert "would overwrite" in capsys.readouterr().err and contents() == before


def test_a_report_replaces_other_files():
    Path("empty.py").touch()
    report = evaluate("honest", against="random", players=2, games=2)
    report.save(csv="earlier.csv", json="run/report.json")
    for name in ("notes", "empty.py", "earlier.csv", "run/report.json"):
        report.save(json=name)
        assert json.loads(Path(name).read_bytes())["games"] == 2


def test_a_replay_file_is_checked_without_being_touched():
    Path("cut").write_bytes(Path("games").read_bytes()[:-9])
    before = contents()
    for name in ("new", "games", "wide", "cut"):
        check_outputs([], replays=name)
    with pytest.raises(BadInput, match="Nothing was added"):
        check_outputs([], replays="notes")
    assert contents() == before


@pytest.mark.parametrize("name", ["own_bots.py:First", "own_bots:First"])
def test_a_report_has_the_hash_of_an_agents_source(name):
    report = evaluate(name, against="random", players=2, games=2)
    assert report.record["agents"][0]["sha256"] == hashlib.sha256(SOURCE).hexdigest()


def test_a_renamed_network_keeps_its_probabilities(checkpoint, capsys):
    files = [checkpoint("a/checkpoints/step_1.safetensors"), checkpoint("a/agent.safetensors", steps=2)]
    tournament(["a", "a"], checkpoints=True, players=2, games=2, replays="saved.jsonl")
    assert {Path(name).resolve() for game in read_replays("saved.jsonl") for name in game.agents} == set(files)
    assert status("replay", "saved.jsonl") == 0
    assert '"opinions":[]' not in Path("replay.html").read_text(encoding="utf-8")
    shutil.rmtree("a")
    assert status("replay", "saved.jsonl") == 0
    assert "add --probabilities" in capsys.readouterr().err


@pytest.mark.parametrize(("command", "games"), [("evaluate", "1e1"), ("tournament", "1_0")])
def test_games_may_be_written_as_in_python(command, games):
    assert status(command, "honest", "random", "--players", "2", "--games", games, "--json", "out") == 0
    assert json.loads(Path("out").read_bytes())["games"] == 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("evaluate", "honest", "--games", "2.5"), "not '2.5'"),
        (("tournament", "honest", "random", "--games", "0"), "not 0"),
        (("evaluate", "honest", "--variant", "trickster"), "use --game coyote"),
        (("evaluate", "own_bots.py"), "own_bots.py:First"),
        (("replay", "own_bots.py"), "own_bots.py:First"),
        (("evaluate", "model"), "Did you mean model.zip"),
    ],
)
def test_a_mistake_is_named_with_its_fix(arguments, message, capsys):
    assert status(*arguments) == 2
    assert message in capsys.readouterr().err
