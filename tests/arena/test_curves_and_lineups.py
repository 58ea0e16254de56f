"""`evaluate` with checkpoints, likeliest moves and lineups."""

import csv
import shlex

import numpy as np
import pytest

import bluff_envs
from bluff_envs import BadInput, evaluate, load_agent
from bluff_envs.cli import main
from bluff_envs.replays.storage import read_replay

QUICK = {"against": "random", "players": 2, "games": 20}


def write_run(checkpoint, seed, places, budget=1000):
    """Each seed passes the marks at other steps."""
    for place in places:
        steps = budget * place // 4 + 7 * seed + 1
        own = {"steps": budget, "checkpoints": 4, "n_envs": 4, "n_steps": 8}
        file = checkpoint(f"run{seed}/checkpoints/step_{steps:013}.safetensors", seed, steps, budget=own)
    return file.parent.parent


def test_checkpoints_are_matched_by_their_place_in_the_run(checkpoint, tmp_path):
    runs = [
        write_run(checkpoint, 0, [1, 2, 3, 4]),
        write_run(checkpoint, 1, [1, 2, 3, 4]),
        write_run(checkpoint, 2, [2, 4]),
    ]
    files = {"csv": tmp_path / "a.csv", "html": tmp_path / "a.html", "plot": tmp_path / "a.svg"}
    report = evaluate(runs, checkpoints=True, **QUICK, **files)
    assert [row.agents for row in report.over_seeds] == [
        ["run0 step 251", "run1 step 258"],
        ["run0 step 501", "run1 step 508", "run2 step 515"],
        ["run0 step 751", "run1 step 758"],
        ["run0 step 1001", "run1 step 1008", "run2 step 1015"],
    ]
    assert len(report.differences) == 3, "only the runs' last agents are compared"
    with files["csv"].open(newline="") as file:
        assert [(row["run"], row["steps"]) for row in csv.DictReader(file)][-2:] == [("run2", "515"), ("run2", "1015")]
    assert "Over the run" in files["html"].read_text(encoding="utf-8") and b"<svg" in files["plot"].read_bytes()


def test_a_deterministic_network_plays_its_likeliest_move_and_its_opponents_sample():
    batch = bluff_envs.TableBatch("coup", 200, [2, 4], seed=0)
    for name in ("pretrained", "champion"):
        agent = load_agent(name, deterministic=True)
        chances = load_agent(name).probabilities_batch(batch.observations, batch.masks)
        assert (agent.act_batch(batch.observations, batch.masks) == chances.argmax(axis=1)).all()
        one = agent.probabilities({"observation": batch.observations[1], "action_mask": batch.masks[1]})
        assert np.allclose(one, chances[1], atol=1e-5) and np.allclose(chances.sum(axis=1), 1)
    table = {"against": "pretrained", "players": 2, "games": 400}
    report = evaluate("pretrained", deterministic=True, **table)
    assert report.results == evaluate(load_agent("pretrained", deterministic=True), **table).results
    assert report.results != evaluate("pretrained", **table).results
    assert "--deterministic" in report.record["command"]


def test_a_lineup_sits_clockwise_from_the_agent_in_every_rotation(tmp_path, capsys):
    files = {"replays": tmp_path / "games.jsonl", "csv": tmp_path / "a.csv"}
    report = evaluate("skeptic", lineup=["honest", "random"], games=3, **files)
    (result,) = report.results
    assert (result.against, result.players) == ("honest + random", 3)
    seats = {tuple(read_replay(files["replays"], number).agents) for number in (1, 2, 3)}
    assert seats == {("skeptic", "honest", "random"), ("random", "skeptic", "honest"), ("honest", "random", "skeptic")}
    for words in (
        shlex.split(report.record["command"])[1:],
        ["evaluate", "skeptic", "--lineup", "honest,random", "--games", "3"],
    ):
        with pytest.raises(SystemExit) as ended:
            main(words)
        assert ended.value.code == 0 and capsys.readouterr().out.strip() == str(report)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"lineup": ["honest"] * 2, "players": 4}, "makes a table of 3, not of 4"),
        ({"lineup": ["honest"] * 6}, "makes a table of 7"),
        ({"checkpoints": True}, "needs a run folder"),
        ({"plot": "a.png"}, "Add --checkpoints"),
        ({"deterministic": "false"}, "must be True or False"),
    ],
)
def test_mistakes(keywords, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=cause):
        evaluate("honest", **keywords)
