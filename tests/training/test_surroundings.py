"""A run beside whatever else its caller and the machine are doing."""

import contextlib
import errno
import os
import shutil
import signal
import sys
import threading
import time
import warnings
from pathlib import Path

import pytest
import torch
from small_runs import ROOT, SMALL, metrics_without_the_clock, new_learner, same_weights, small_run, state_of, updates
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import bluff_envs
from bluff_envs import BadInput

STEPS = 8000
SEEN = bluff_envs.Table("coup", 3, seed=1, setup={"start": 0}).observe(0)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("alone"), steps=STEPS)


def once(action, after=4000):
    done = []

    def callback(local, _):
        if not done and local["self"].num_timesteps > after:
            done.append(action())
        return True

    return callback


@contextlib.contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "context",
    [
        torch.no_grad,
        torch.inference_mode,
        lambda: default_dtype(torch.float64),
        lambda: default_dtype(torch.bfloat16),
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
    ],
)
def test_the_callers_torch_settings_change_nothing_and_are_kept(tmp_path, alone, context):
    def settings():
        modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu")
        return modes, torch.get_default_dtype(), torch.get_default_device(), torch.get_num_threads()

    with context():
        before = settings()
        run = small_run(tmp_path, steps=STEPS)
        probabilities = run.agent.probabilities(SEEN)
        assert settings() == before
    assert same_weights(run, alone)
    assert (probabilities == alone.agent.probabilities(SEEN)).all()


def test_a_callback_that_turns_gradients_off_does_not_stop_the_learning(tmp_path, alone):
    assert same_weights(small_run(tmp_path, steps=STEPS, callback=once(lambda: torch.set_grad_enabled(False))), alone)
    assert torch.is_grad_enabled()


def test_a_second_thread_is_refused_and_does_not_disturb_the_first(tmp_path, alone):
    errors = []

    def second():
        try:
            small_run(tmp_path / "second")
        except BadInput as error:
            errors.append(str(error))

    def overlap():
        thread = threading.Thread(target=second)
        thread.start()
        thread.join()

    assert same_weights(small_run(tmp_path / "first", steps=STEPS, callback=once(overlap)), alone)
    assert len(errors) == 1
    assert "own process" in errors[0]
    assert not (tmp_path / "second").exists()


def test_a_callback_may_train_a_run_of_its_own(tmp_path, alone):
    inner = once(lambda: small_run(tmp_path / "inner", seed=5))
    assert same_weights(small_run(tmp_path / "outer", steps=STEPS, callback=inner), alone)
    assert state_of(tmp_path / "inner").finished


@pytest.mark.parametrize("out", ["run", None])
def test_a_run_stays_in_its_folder_when_the_working_folder_changes(tmp_path, alone, monkeypatch, out):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    run = small_run(out, steps=STEPS, callback=once(lambda: os.chdir("elsewhere")))
    assert run.path.is_relative_to(tmp_path)
    assert same_weights(run, alone)
    assert not list((tmp_path / "elsewhere").iterdir())


def test_reports_stay_in_their_folder_when_an_agent_changes_it(tmp_path, monkeypatch):
    class Wanderer:
        def act(self, seen):
            os.chdir(tmp_path / "elsewhere")
            return seen["action_mask"].argmax()

    (tmp_path / "elsewhere").mkdir()
    calls = {
        "evaluate": lambda: bluff_envs.evaluate(Wanderer(), against="random", players=2, games=2, json="evaluate"),
        "tournament": lambda: bluff_envs.tournament([Wanderer(), "random"], players=2, games=2, json="tournament"),
        "exploit": lambda: bluff_envs.exploit(Wanderer(), players=2, games=2, json="exploit", steps=1, n_envs=4),
    }
    for name, call in calls.items():
        monkeypatch.chdir(tmp_path)
        call()
        assert (tmp_path / name).is_file()
    assert not list((tmp_path / "elsewhere").iterdir())


@pytest.mark.parametrize("spelling", ["ref/", "./ref", "ref/agent.safetensors", "other/../ref", "{}/ref"])
def test_the_same_file_is_the_same_opponent(tmp_path, alone, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(alone, "ref")
    small_run("other", steps=1, seed=1)
    small_run("run", opponent=["ref", "honest"], init="ref", steps=1)
    again = spelling.format(tmp_path)
    run = small_run("run", opponent=[again, "Honest"], init=again, steps=2000, resume=True)
    assert (run.config["opponent"], run.config["init"]) == (["ref", "honest"], "ref")
    with pytest.raises(BadInput, match="started with opponent"):
        small_run("run", opponent=["other", "honest"], steps=4000, resume=True)


def zeros_in_the_middle(data):
    return data[: len(data) // 2] + bytes(4096) + data[len(data) // 2 + 4096 :]


@pytest.mark.parametrize("name", ["agent.safetensors", "config.yaml", "metrics.csv", "curve.png"])
@pytest.mark.parametrize("damage", [lambda data: data[:-100], lambda data: b"", None, zeros_in_the_middle])
def test_resuming_a_finished_run_restores_a_damaged_file(tmp_path, alone, capsys, name, damage):
    file = shutil.copytree(alone, tmp_path / "run") / name
    whole = file.read_bytes().replace(b"out: " + bytes(alone.path), b"out: " + bytes(file.parent))
    file.unlink() if damage is None else file.write_bytes(damage(whole))
    bluff_envs.train(out=file.parent, resume=True)
    assert file.read_bytes() == whole
    assert f"Restored from its saved state: {name}." in capsys.readouterr().out


def test_resuming_a_finished_run_leaves_edited_files_alone(tmp_path, alone):
    folder = shutil.copytree(alone, tmp_path / "run")
    edits = {"config.yaml": b"# mine\nseed: 1\n", "metrics.csv": "a;b\r\n1;2".encode("utf-16")}
    edits["agent.safetensors"] = min((folder / "checkpoints").iterdir()).read_bytes()
    for name, data in edits.items():
        (folder / name).write_bytes(data)
    bluff_envs.train(out=folder, resume=True, quiet=True)
    assert {name: (folder / name).read_bytes() for name in edits} == edits


def test_a_released_agent_has_no_checksum_and_is_restored_too(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "samples" / "run_v1", tmp_path / "run")
    expected = bluff_envs.load_agent(folder).probabilities(SEEN)
    file = folder / "agent.safetensors"
    file.write_bytes(file.read_bytes()[:-1000] + bytes(1000))
    assert (bluff_envs.train(out=folder, resume=True, quiet=True).agent.probabilities(SEEN) == expected).all()


def test_a_checkpoint_with_zeros_in_its_middle_is_refused(tmp_path, alone):
    (tmp_path / "x.safetensors").write_bytes(zeros_in_the_middle((alone.path / "agent.safetensors").read_bytes()))
    with pytest.raises(BadInput, match=r"damaged.*checksum"):
        bluff_envs.load_agent(tmp_path / "x.safetensors")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete a locked folder")
@pytest.mark.parametrize("part", ["", "checkpoints", "tensorboard", ".lock", "config.yaml", ".."])
def test_a_folder_that_is_deleted_during_the_run_is_written_again(tmp_path, alone, part):
    folder = tmp_path / "runs" / "run"
    remove = os.remove if part in (".lock", "config.yaml") else shutil.rmtree
    run = small_run(folder, steps=STEPS, callback=once(lambda: remove((folder / part).resolve())))
    assert run.path == folder
    assert same_weights(run, alone)
    assert metrics_without_the_clock(run) == metrics_without_the_clock(alone)
    assert {file.name for file in folder.iterdir()} == {file.name for file in alone.path.iterdir()}
    board = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert len(board.Scalars("train/value_loss")) == len(state_of(run).metrics)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete a locked folder")
def test_a_run_whose_place_was_taken_moves_in_beside_it(tmp_path, alone):
    def replace():
        shutil.rmtree(tmp_path / "run")
        small_run(tmp_path / "run", seed=9)

    run = small_run(tmp_path / "run", steps=STEPS, callback=once(replace))
    assert run.path == tmp_path / "run-2"
    assert same_weights(run, alone)
    assert state_of(tmp_path / "run").config.seed == 9


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_the_callers_handler_gets_the_signal_once_the_run_is_saved(tmp_path, number):
    saved = []
    before = signal.signal(number, lambda got, _: saved.append((got, state_of(tmp_path).progress.steps)))
    try:
        run = small_run(tmp_path, steps=10**6, callback=once(lambda: signal.raise_signal(number)))
    finally:
        signal.signal(number, before)
    assert not run.finished
    assert saved == [(number, run.steps)]


def test_a_rename_is_retried_while_another_program_has_the_file_open(tmp_path, alone, monkeypatch):
    replace, tries = Path.replace, {}

    def held_twice(self, target):
        tries[self] = tries.get(self, 0) + 1
        if tries[self] <= 2:
            raise PermissionError(errno.EACCES, "In use")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", held_twice)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    assert same_weights(small_run(tmp_path, steps=STEPS), alone)
    assert {file.name for file in tmp_path.iterdir()} == {file.name for file in alone.path.iterdir()}


def test_a_name_outside_the_plot_font_gives_no_warning(tmp_path, alone):
    rival = shutil.copytree(alone, tmp_path / "対戦相手 \N{OCTOPUS}")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        run = bluff_envs.train(out=tmp_path / "run", opponent=rival, quiet=True, **SMALL | {"steps": STEPS})
    assert any(f"win_rate/{rival}" in row for row in state_of(run).metrics)


def test_the_progress_line_forgets_the_early_games():
    learner = new_learner(players=2, stage_length=10**4, self_play=0, past=0, bots={"honest": 1}, n_envs=256)
    updates(learner, 30)
    (whole, _), (recent, _) = learner.win_rates["honest"], learner.recent_win_rates["honest"]
    now = bluff_envs.evaluate(
        learner.league.network("now", learner.model, learner.model.weights()), against="honest", players=2, games=900
    )
    assert abs(recent - now.results[0].win_rate) < abs(whole - now.results[0].win_rate)
