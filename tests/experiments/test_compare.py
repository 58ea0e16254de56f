"""`compare`."""

import csv
import json
import shlex
import shutil

import numpy as np
import pytest
from PIL import Image
from small_runs import ROOT, small_run
from stable_baselines3.common.torch_layers import FlattenExtractor

import bluff_envs
from bluff_envs import BadInput, compare
from bluff_envs.cli import main
from bluff_envs.experiments.comparison import verdict
from bluff_envs.experiments.labels import labels_of, what_differs

QUICK = {"against": "random", "games": 40}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for rate in (0, 0.01):
        for seed in (0, 1, 2):
            own = {"learning_rate": rate, "seed": seed, "eval_games": seed, "checkpoints": 3 + (seed == 2)}
            small_run(root / f"rate {rate}" / str(seed), steps=12_000, players=2, **own)
    return root


def test_groups_are_the_means_of_what_evaluate_measures(folder):
    report = compare(folder, against="random", games=600)
    assert [(each.label, each.seeds, each.players) for each in report.groups] == [
        ("learning_rate=0", [0, 1, 2], 2),
        ("learning_rate=0.01", [0, 1, 2], 2),
    ]
    alone = bluff_envs.evaluate(sorted((folder / "rate 0.01").iterdir()), against="random", players=2, games=600)
    group, (mean,) = report.groups[1], alone.over_seeds
    assert group.win_rates == pytest.approx([each.win_rate for each in alone.results])
    assert (group.win_rate, group.low, group.high) == (mean.win_rate, mean.low, mean.high)
    (apart,) = report.differences
    assert apart.difference == pytest.approx(group.win_rate - report.groups[0].win_rate)
    assert 0 < apart.low < apart.difference < apart.high and apart.verdict == "higher"


def test_too_few_seeds_are_put_into_words(folder):
    report = compare([folder / "rate 0" / "0", folder / "rate 0.01"], **QUICK)
    assert report.differences[0].verdict == "too few seeds to tell"
    assert "too few seeds to tell" in str(report) and "One seed is too few" in str(report)
    assert [verdict(-0.1, 0.1, 5), verdict(-0.2, -0.1, 2)] == ["no clear difference", "lower"]


def test_the_files_and_the_command_that_repeats_them(folder, tmp_path, capsys):
    files = {kind: tmp_path / f"report.{kind}" for kind in ("json", "csv", "html")}
    report = compare(folder, x="minutes", plot=tmp_path / "a.png", **QUICK, **files)
    for group in report.groups:
        curve = [point for point in report.curves if point.label == group.label]
        assert np.allclose([point.steps for point in curve], [4000, 8000, 12_000], atol=1500)
        assert (curve[-1].win_rate, curve[-1].low) == (group.win_rate, group.low)
    assert json.loads(files["json"].read_text()) == json.loads(json.dumps(report.to_dict()))
    with files["csv"].open(newline="") as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["set.learning_rate"], float(last["difference"])) == ("0.01", report.differences[0].difference)
    assert "Coup comparison" in files["html"].read_text(encoding="utf-8")
    assert Image.open(tmp_path / "a.png").width == 1100
    report.plot(tmp_path / "a.pdf")
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes()
    with pytest.raises(SystemExit):
        main(shlex.split(report.record["command"])[1:])
    assert capsys.readouterr().out.strip() == str(report)

    sample = json.loads((ROOT / "tests" / "samples" / "comparison_v1.json").read_text())
    assert sample.keys() <= report.to_dict().keys()
    for rows in ("groups", "differences", "curves", "settings"):
        assert sample[rows][0].keys() <= report.to_dict()[rows][0].keys()


def test_a_copy_is_not_another_seed(folder, tmp_path):
    shutil.copytree(folder / "rate 0" / "1", tmp_path / "copy")
    report = compare([folder, tmp_path, folder / "rate 0"], **QUICK)
    assert report.groups[0].seeds == [0, 1, 2]
    assert len(report.record["notes"]) == 1 and "same settings and seed" in str(report)


def test_a_run_of_the_release_joins_new_runs_of_its_config(tmp_path, monkeypatch):
    old = ROOT / "tests" / "samples" / "run_v1"
    monkeypatch.chdir(tmp_path)
    shutil.copytree(old, "rival")  # its config names this opponent
    bluff_envs.train(old / "config.yaml", seed=77, out="new", quiet=True)
    report = compare([old, "new"], **QUICK)
    assert {each.label for each in report.groups} == {"baseline"} and len(report.groups[0].seeds) == 2


def test_each_setting_plays_under_its_own_options(tmp_path):
    for name, options in {"a": {}, "b": {"starting_coins": 7}, "c": {"starting_coins": 2}}.items():
        small_run(tmp_path / name, steps=1000, options=options, seed=int(name == "c"))
    report = compare(tmp_path, **QUICK)
    assert [(x.label, len(x.seeds)) for x in report.groups] == [
        ("options.starting_coins=2", 2),
        ("options.starting_coins=7", 1),
    ]
    for each, coins in ((report, 7), (compare(tmp_path, options={"starting_coins": 0}, **QUICK), 0)):
        alone = bluff_envs.evaluate(tmp_path / "b", players=4, options={"starting_coins": coins}, **QUICK)
        assert ("trained with starting_coins=7" in str(alone)) == (coins != 7)
        assert each.groups[1].win_rate == pytest.approx(alone.results[0].win_rate)


def test_each_setting_gets_its_own_network(tmp_path):
    classes = [type(name, (FlattenExtractor,), {}) for name in "AB"]
    for kind in classes:
        small_run(tmp_path / kind.__name__, steps=500, network=kind, checkpoints=0)
    report = compare(tmp_path, network=classes, curves=True, **QUICK)
    assert [each.label[-1] for each in report.groups] == ["A", "B"] and "few checkpoints or none" in str(report)


def test_an_ablation_is_labelled_by_what_each_setting_changes():
    usual = {"a": 1, "b": [0.1, 0.0], "bots": {"x": 1.0, "y": 2.0}}
    recipes = [usual, usual | {"a": 2}, usual | {"b": [0.0, 0.0]}, usual | {"bots": {"x": 0.0, "y": 2.0}}]
    assert labels_of(what_differs(recipes)) == ["baseline", "a=2", "b=[0,0]", "bots.x=0"]
    assert labels_of(what_differs(recipes[:2])) == ["a=1", "a=2"]


def test_mistakes(folder, tmp_path):
    small_run(tmp_path / "stopped", callback=lambda *_: False, steps=None, minutes=1)
    small_run(tmp_path / "coyote", game="coyote", steps=500)
    (tmp_path / "empty").mkdir()
    for runs, keywords, cause in [
        (tmp_path / "empty", {}, "holds no run"),
        (tmp_path / "stopped", {}, "no finished run"),
        ("pretrained", {}, "not a folder"),
        ([folder, tmp_path], {}, "coup and coyote. Pick one with --game"),
        (folder, {"plot": tmp_path / "a.jpg"}, "must end in"),
        (folder, {"json": folder / "rate 0" / "0" / "config.yaml"}, "would overwrite"),
        (folder, {"x": "hours"}, "Unknown x"),
    ]:
        with pytest.raises(BadInput, match=cause):
            compare(runs, **keywords)
    assert len(compare([folder, tmp_path], game="coup", **QUICK).record["notes"]) == 2
