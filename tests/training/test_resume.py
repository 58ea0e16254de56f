import errno
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from small_runs import ROOT, metrics_without_the_clock, same_weights, small_run, start, state_of, train_command

import bluff_envs
from bluff_envs import BadInput
from bluff_envs.training import recorder

STEPS = 24_000
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("whole"), steps=STEPS)


def files_of(folder):
    return {
        file: (file.stat().st_mtime_ns, file.read_bytes()) for file in Path(folder).rglob("[!.]*") if file.is_file()
    }


def assert_same_run(folder, whole):
    assert same_weights(folder, whole)
    assert metrics_without_the_clock(folder) == metrics_without_the_clock(whole)
    assert sorted(os.listdir(folder / "checkpoints")) == sorted(os.listdir(whole.path / "checkpoints"))  # noqa: PTH208
    assert not list(folder.rglob("*.partial"))


def under_way(folder, *more):
    """A real run that has written two checkpoints."""
    process = start(train_command("--steps", STEPS, "--out", folder, *more))
    while len(list(folder.glob("checkpoints/step_*"))) < 2:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)
    return process


def test_a_killed_run_ends_like_one_that_never_stopped(tmp_path, whole):
    process = under_way(tmp_path)
    process.kill()
    process.communicate()
    assert not (tmp_path / "agent.safetensors").exists()
    bluff_envs.train(out=tmp_path, resume=True, quiet=True)
    assert_same_run(tmp_path, whole)


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_stops(tmp_path, whole, number):
    process = under_way(tmp_path)
    process.send_signal(number)
    output, errors = process.communicate()
    assert process.returncode == 128 + number
    assert "--resume" in output
    assert "Traceback" not in errors
    assert 0 < state_of(tmp_path).progress.steps == bluff_envs.load_agent(tmp_path).training["steps"] < STEPS
    bluff_envs.train(out=tmp_path, resume=True, quiet=True)
    assert_same_run(tmp_path, whole)


@pytest.mark.parametrize("writes", [0, 1, 9, 20])
def test_a_full_disk_loses_nothing(tmp_path, whole, monkeypatch, writes):
    left = iter(range(writes))

    def sync(descriptor):
        if next(left, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        patch.setattr(recorder, "SECONDS_BETWEEN_SAVES", 0)
        with pytest.raises(OSError, match="No space"):
            small_run(tmp_path, steps=STEPS)
    small_run(tmp_path, steps=STEPS, resume=True)
    assert_same_run(tmp_path, whole)


def test_resume_leaves_a_finished_run_alone_and_extends_it_when_asked(tmp_path):
    run = small_run(tmp_path / "missing", resume=True)
    before, rows = files_of(run), state_of(run).metrics
    assert small_run(run.path, resume=True).steps == run.steps
    assert files_of(run) == before
    longer = bluff_envs.train(out=run.path, resume=True, steps=6000, quiet=True)
    assert longer.agent.training["steps"] >= 6000
    assert state_of(run).metrics[: len(rows)] == rows


def test_resume_refuses_a_changed_recipe(whole):
    with pytest.raises(BadInput, match=r"started with seed = 0.*resume with 1"):
        bluff_envs.train(out=whole.path, resume=True, seed=1)


def test_a_new_run_overwrites_nothing(tmp_path, whole):
    before = files_of(whole)
    with pytest.raises(BadInput, match="--resume"):
        small_run(whole.path)
    assert files_of(whole) == before
    (tmp_path / "notes.txt").write_text("mine")
    for resume in (False, True):
        with pytest.raises(BadInput, match="not empty"):
            small_run(tmp_path, resume=resume)


def test_runs_without_out_get_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "strftime", lambda *_: "now")
    assert [small_run(None, steps=1).path.name for _ in range(2)] == ["coup-now", "coup-now-2"]


def test_two_processes_cannot_write_one_folder(tmp_path):
    process = start(train_command("--minutes", 5, "--out", tmp_path))
    try:
        while not (tmp_path / "config.yaml").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        with pytest.raises(BadInput, match="Another process"):
            small_run(tmp_path, resume=True)
    finally:
        process.kill()
        process.communicate()
    assert small_run(tmp_path, resume=True).finished


def test_a_csv_that_is_held_open_does_not_stop_the_run(tmp_path, monkeypatch):
    replace = Path.replace

    def held(self, target):
        if Path(target).name == "metrics.csv":
            raise PermissionError(errno.EACCES, "in use")
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", held)
        assert small_run(tmp_path).finished
    assert "train/value_loss" in (tmp_path / "latest-metrics.csv").read_text(encoding="utf-8")
    small_run(tmp_path, resume=True, steps=5000)
    assert [file.name for file in tmp_path.glob("*.csv")] == ["metrics.csv"]


def test_code_is_asked_for_again_on_resume(tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text("class First:\n    def act(self, seen):\n        return seen['action_mask'].argmax()\n")
    run = small_run(tmp_path / "run", opponent=["honest", f"{bot}:First"], steps=500)
    with pytest.raises(BadInput, match="--opponent"):
        small_run(run.path, resume=True, steps=1500)
    with pytest.raises(BadInput, match="--opponent"):
        bluff_envs.train(run.path / "config.yaml", out=tmp_path / "other")
    moved = bot.rename(tmp_path / "moved.py")
    assert small_run(run.path, resume=True, steps=1500, opponent=f"{moved}:First").steps >= 1500
    with pytest.raises(BadInput, match="started with opponent"):
        small_run(run.path, resume=True, steps=2500, opponent=["skeptic", f"{moved}:First"])


def test_a_damaged_state_is_refused(tmp_path):
    file = small_run(tmp_path).path / "state.safetensors"
    data = bytearray(file.read_bytes())
    data[-2000] ^= 1
    file.write_bytes(data)
    with pytest.raises(BadInput, match="damaged"):
        small_run(tmp_path, resume=True, steps=9000)


@pytest.mark.parametrize("sample", ["run_v1", "run_v2", "run_v3"])
def test_a_run_folder_of_each_format_resumes(tmp_path, sample):
    folder = shutil.copytree(ROOT / "tests" / "samples" / sample, tmp_path / "run")
    before = state_of(folder)
    assert bluff_envs.train(out=folder, resume=True, steps=before.progress.steps + 500, quiet=True).finished
    after = state_of(folder)
    assert after.metrics[: len(before.metrics)] == before.metrics
    assert after.progress.updates > before.progress.updates > 0
    assert after.groups["optimizer"]["actor.head.bias:step"] > before.groups["optimizer"]["actor.head.bias:step"]
    assert bluff_envs.train(folder / "config.yaml", out=tmp_path / "new", opponent=[], quiet=True).finished


def test_a_budget_that_is_already_spent_wraps_up_a_crashed_run(tmp_path, monkeypatch):
    def crash(local, _):
        if local["self"].learner.progress.iterations == 3:
            raise MemoryError
        return True

    monkeypatch.setattr(recorder, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(MemoryError):
        small_run(tmp_path, steps=10**6, callback=crash)
    spent = state_of(tmp_path).progress.steps
    assert small_run(tmp_path, steps=1000, resume=True).agent.training["steps"] == spent > 1000
    assert state_of(tmp_path).finished
    assert (tmp_path / "curve.png").exists()


def test_a_run_goes_on_while_viewers_hold_its_curve_and_its_events(tmp_path, monkeypatch):
    small_run(tmp_path, steps=1000)

    def refusing(method):
        def refuse(*paths, **keywords):
            if paths[-1].name.startswith(("curve.png", "events.")):
                raise PermissionError(errno.EACCES, "In use")
            return method(*paths, **keywords)

        return refuse

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name)))
    assert small_run(tmp_path, steps=3000, resume=True).steps == state_of(tmp_path).progress.steps >= 3000
