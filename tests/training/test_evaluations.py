"""Evaluation during training."""

import csv
import shutil
import time

import pytest
import torch
from PIL import Image
from small_runs import ROOT, SMALL, metrics_without_the_clock, same_weights, small_run, state_of
from stable_baselines3.common.callbacks import BaseCallback, CallbackList
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import bluff_envs
from bluff_envs import BadInput
from bluff_envs.training.evaluator import DEALS

EVALUATED = {"steps": 9000, "eval_every": 2000, "eval_against": ["random", "honest"], "curve_games": 60}


def rows_of(folder):
    with (folder / "evaluations.csv").open(newline="", encoding="utf-8") as file:
        return [{key: value for key, value in row.items() if key != "minutes"} for row in csv.DictReader(file)]


class StopAt:
    def __init__(self, steps):
        self.steps, self.seen = steps, []

    def on_evaluation(self, evaluation):
        self.seen.append(evaluation)
        return evaluation.steps < self.steps


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("evaluated") / "run", **EVALUATED)


def test_the_points_are_the_same_whatever_the_seed(run, tmp_path):
    other = small_run(tmp_path, seed=1, **EVALUATED)
    for each in (run, other):
        assert [int(row["steps"]) for row in rows_of(each.path)][::2] == [2000, 4000, 6000, 8000, 9000]
    assert [row["trained_steps"] for row in rows_of(run.path)] != [row["trained_steps"] for row in rows_of(other.path)]


def test_an_update_that_passes_several_points_writes_them_all(tmp_path):
    small_run(tmp_path, steps=1500, eval_every=300, eval_against="random", curve_games=4)
    assert [row["steps"] for row in rows_of(tmp_path)] == ["300", "600", "900", "1200", "1500"]
    small_run(tmp_path, steps=2400, resume=True)
    assert [int(row["steps"]) for row in rows_of(tmp_path)] == list(range(300, 2401, 300))


def test_the_best_agent_is_the_one_with_the_highest_score(run):
    best = max(rows_of(run.path), key=lambda row: float(row["score"]))
    file = run.path / "best.safetensors"
    assert bluff_envs.load_agent(file).training["steps"] == int(best["trained_steps"])
    again = bluff_envs.evaluate(file, against=["random", "honest"], players=4, games=60, seed=DEALS).results
    stored = [row for row in rows_of(run.path) if row["steps"] == best["steps"]]
    assert [(x.win_rate, x.low, x.high) for x in again] == [
        tuple(float(row[key]) for key in ("win_rate", "low", "high")) for row in stored
    ]
    assert float(best["score"]) == pytest.approx((again[0].win_rate + again[1].win_rate) / 2)


def test_evaluating_changes_no_weight_even_if_an_opponent_draws_from_torch(run, tmp_path):
    class Drawing:
        def act(self, observation):
            return int(torch.multinomial(torch.tensor(observation["action_mask"], dtype=torch.float), 1))

    class Dropout(BaseFeaturesExtractor):
        def __init__(self, observation_space):
            super().__init__(observation_space, observation_space.shape[0])

        def forward(self, observations):
            return torch.nn.functional.dropout(observations, 0.2, self.training)

    small_run(tmp_path / "plain", steps=9000)
    assert same_weights(run.path, tmp_path / "plain")
    assert metrics_without_the_clock(run.path) == metrics_without_the_clock(tmp_path / "plain")
    small_run(tmp_path / "a", network=Dropout)
    small_run(tmp_path / "b", network=Dropout, eval_every=1000, eval_against=Drawing(), curve_games=4)
    assert same_weights(tmp_path / "a", tmp_path / "b")


@pytest.mark.parametrize("stop", [2000, 6000])
def test_a_callback_stops_the_run_and_a_resume_loses_and_doubles_no_row(run, tmp_path, stop):
    callback = StopAt(stop)
    assert not small_run(tmp_path, callback=callback, **EVALUATED).finished
    assert [each.steps for each in callback.seen] == list(range(2000, stop + 1, 2000))
    assert len(rows_of(tmp_path)) == 2 * len(callback.seen)
    assert small_run(tmp_path, resume=True, **EVALUATED).finished
    assert rows_of(tmp_path) == rows_of(run.path)
    assert same_weights(tmp_path, run.path)
    assert state_of(tmp_path).best.steps == state_of(run.path).best.steps
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [each.step for each in board.Scalars("eval/honest/4_players")] == [2000, 4000, 6000, 8000, 9000]


def test_an_sb3_callback_in_a_list_sees_them_too(tmp_path):
    seen = []

    class Watch(BaseCallback):
        def _on_step(self):
            return True

        def on_evaluation(self, evaluation):
            seen.append({each.against for each in evaluation.results})

    assert small_run(tmp_path, eval_every=2000, callback=CallbackList([Watch()])).finished
    assert seen == [{"random", "honest", "bluffer", "skeptic"}] * 2


def test_lost_files_are_restored(run, tmp_path):
    copy = shutil.copytree(run.path, tmp_path / "copy")
    for name in ("best.safetensors", "evaluations.csv"):
        (copy / name).unlink()
    small_run(copy, resume=True, **EVALUATED)
    assert rows_of(copy) == rows_of(run.path)
    assert (copy / "best.safetensors").read_bytes() == (run.path / "best.safetensors").read_bytes()
    assert Image.open(copy / "curve.png").size == (880, 1100)


def test_the_results_are_the_final_evaluation(tmp_path, capsys):
    own = {"steps": 1000, "eval_games": 30, "eval_against": "honest", "eval_players": [2, 3], "eval_every": 1000}
    run = bluff_envs.train(out=tmp_path, **SMALL | own)
    assert run.results == bluff_envs.evaluate(run.path, against="honest", players=[2, 3], games=30).results
    printed = capsys.readouterr().out
    assert "evaluation at 1,000: honest" in printed and f"{run.results[0].win_rate:.1%}" in printed
    assert small_run(tmp_path / "none").results == []


def test_a_run_of_minutes_does_not_count_its_evaluations(tmp_path, monkeypatch):
    lost, clock = [0], time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + lost[0])

    class Slow:
        def on_evaluation(self, evaluation):
            lost[0] += 1000

    own = {"steps": None, "minutes": 0.005, "eval_every": 1, "eval_against": "random", "curve_games": 4}
    run = small_run(tmp_path, callback=Slow(), **own)
    assert lost[0] and run.seconds < 1000 and int(rows_of(tmp_path)[-1]["steps"]) == run.steps


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"eval_against": "expret"}, "Did you mean 'expert'"),
        ({"eval_players": 7}, "eval_players cannot be 7"),
        ({"eval_every": 5, "steps": 10**6}, "It counts steps"),
        ({"callback": StopAt(1)}, "Set eval_every"),
        ({"config": {"eval_against": "os:getcwd"}}, "--set eval_against=os:getcwd"),
    ],
)
def test_mistakes_are_refused_before_a_folder_is_made(tmp_path, settings, cause):
    with pytest.raises(BadInput, match=cause):
        small_run(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_the_stored_sample_keeps_its_evaluations(tmp_path):
    sample = ROOT / "tests" / "samples" / "evaluated_run_v2"
    copy = shutil.copytree(sample, tmp_path / "run")
    bluff_envs.train(out=copy, resume=True, steps=3000, quiet=True)
    assert all(now.items() >= then.items() for now, then in zip(rows_of(copy)[:2], rows_of(sample), strict=True))
    assert rows_of(copy)[-1]["steps"] == "3000"
