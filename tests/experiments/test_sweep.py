"""`sweep`."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest
from small_runs import ROOT, SMALL, SMALL_FLAGS, same_weights, small_run

import bluff_envs
from bluff_envs import BadInput
from bluff_envs.cli import main
from bluff_envs.experiments import sweep as sweep_module
from bluff_envs.experiments.plan import parse_vary
from bluff_envs.ppo.losses import default_loss

TINY = SMALL | {"steps": 2000, "quiet": True, "checkpoints": 2}


def listing(capsys, *flags):
    with pytest.raises(SystemExit) as ended:
        main(["sweep", "--out", "s", "--list", *SMALL_FLAGS, *flags])
    printed = capsys.readouterr()
    assert ended.value.code == 0, printed.err
    return [line.replace(os.sep, "/") for line in printed.out.splitlines()]


@pytest.mark.slow
def test_failed_runs_lose_no_other_and_the_same_call_adds_to_the_sweep(tmp_path):
    def raises(output, batch, hyper):
        if hyper.learning_rate < 0.006:
            raise ZeroDivisionError("mine")
        return default_loss(output, batch, hyper)

    def dies(output, batch, hyper):
        if hyper.learning_rate < 0.006:
            os._exit(7)
        return default_loss(output, batch, hyper)

    with pytest.warns(UserWarning, match="failed"):
        first = bluff_envs.sweep(out=tmp_path, seeds=1, jobs=1, vary={"loss": [raises, dies, None]}, **TINY)
    errors = list(first.failed.values())
    assert errors[0] == "ZeroDivisionError: mine" and "status 7" in errors[1]
    (run,) = first.runs
    written = (run.path / "agent.safetensors").stat().st_mtime_ns

    more = bluff_envs.sweep(out=tmp_path, seeds=2, vary={"loss": [None]}, **TINY)
    assert [each.config["seed"] for each in more.runs] == [0, 1] and more.runs[0].steps == run.steps
    assert (run.path / "agent.safetensors").stat().st_mtime_ns == written
    assert same_weights(more.runs[1].path, small_run(tmp_path.parent / "alone", steps=2000, seed=1).path)
    assert len(bluff_envs.compare(more, against="random", games=8).record["notes"]) == 3


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
def test_the_same_command_goes_on_after_ctrl_c_and_a_kill_with_a_users_game(tmp_path):
    game = ["--game", f"{ROOT / 'examples' / 'kuhn.py'}:KUHN"]
    flags = ["--out", tmp_path / "s", "--seeds", 1, "--vary", "gamma=1", "--steps", 60_000, *game, *SMALL_FLAGS]
    command = [sys.executable, "-m", "bluff_envs", "sweep", *map(str, flags), "--set", "checkpoints=20"]
    folder = tmp_path / "s" / "gamma=1" / "seed-0"

    def count():
        return len(list(folder.glob("checkpoints/step_*")))

    for number, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        before = count()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
            while count() <= before + 1 and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(number)
            printed = process.communicate()[0]  # it ends only when the worker has closed its copy of the pipe
        assert process.returncode == status, printed
        assert count() < 20
        assert ("The same command goes on" in printed) == (number == signal.SIGINT)
    ended = subprocess.run([*command, "--member", "0"], capture_output=True, text=True, check=False)
    assert ended.returncode == 0 and "Resuming at step" in ended.stdout, ended.stderr
    assert count() >= 20


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
def test_a_worker_that_is_told_to_stop_says_so(tmp_path):
    home = os.getpid()

    def stopped(output, batch, hyper):
        if os.getpid() != home and hyper.learning_rate < 0.006:
            os.kill(os.getpid(), signal.SIGTERM)
        return default_loss(output, batch, hyper)

    with pytest.warns(UserWarning, match=r"stopped by the signal SIGTERM\.$"):
        assert bluff_envs.sweep(out=tmp_path, seeds=1, loss=stopped, **TINY).runs == []


def test_a_run_that_appears_after_the_first_check_is_not_adopted(tmp_path, shared_run, monkeypatch):
    def appears(member):
        shutil.copytree(shared_run().path, member.path)
        return 0.0

    monkeypatch.setattr(sweep_module, "share_done", appears)
    monkeypatch.setattr(sweep_module, "can_start_workers", lambda: False)
    with pytest.warns(UserWarning, match="holds a run with other settings. It has steps = 3000, not 2000"):
        assert bluff_envs.sweep(out=tmp_path, seeds=1, **TINY).runs == []


def test_a_damaged_run_fails_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(sweep_module, "can_start_workers", lambda: False)
    for seed, name in enumerate(["config.yaml", "state.safetensors"]):
        (tmp_path / "baseline" / f"seed-{seed}").mkdir(parents=True)
        (tmp_path / "baseline" / f"seed-{seed}" / name).write_bytes(b"left")
    with pytest.warns(UserWarning, match="failed"):
        done = bluff_envs.sweep(out=tmp_path, **TINY)
    assert [each.path.name for each in done.runs] == ["seed-2"] and len(done.failed) == 2
    assert all(error.endswith(f"move or delete {path}.") for path, error in done.failed.items())


@pytest.mark.parametrize("flag", ["learning_rate=0,003", "steps=1,000,000", "ent_coef=0.1,0,05"])
def test_a_comma_inside_a_number_is_refused(flag):
    with pytest.raises(BadInput, match="comma inside a number"):
        parse_vary([flag])


def test_what_cannot_be_sent_trains_in_this_process(tmp_path):
    class Locked:
        lock = threading.Lock()

        def act_batch(self, observations, masks):
            return masks.argmax(axis=1)

        act = None

    assert len(bluff_envs.sweep(out=tmp_path, seeds=[4, 9], opponent=Locked(), **TINY).runs) == 2
    assert sorted(each.name for each in (tmp_path / "baseline").iterdir()) == ["seed-4", "seed-9"]


def test_members_keep_their_numbers_and_folders_however_values_are_typed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first = listing(capsys, "--vary", "learning_rate=1e-3,[3e-3,0]", "--vary", "options.copies=4", "--seeds", "1")
    assert first == [
        "0\ts/learning_rate=0.001,options.copies=4/seed-0",
        "1\ts/learning_rate=0.003,0,options.copies=4/seed-0",
    ]
    again = listing(capsys, "--vary", "Options.Copies=4.0", "--vary", "learning-rate=0.001, lin_3e-3", "--seeds", "2")
    assert again[:2] == first and len(again) == 4
    assert list(tmp_path.iterdir()) == []


def test_values_may_be_lists_mappings_and_null():
    assert parse_vary(["a=[1,2],3", "b={},{x: 1}", "c=null,d:e", "a=4"]) == {
        "a": [["1", "2"], "3", "4"],
        "b": [{}, {"x": "1"}],
        "c": [None, "d:e"],
    }


def test_a_member_trains_alone_and_other_settings_are_refused_in_its_folder(tmp_path):
    call = TINY | {"out": tmp_path, "vary": {"vf_coef": [0.5, 1]}, "member": 3, "gamma": 0.9}
    (run,) = bluff_envs.sweep(**call).runs
    assert [each.parent for each in tmp_path.rglob("state.*")] == [run.path] == [tmp_path / "vf_coef=1" / "seed-1"]
    for change in ({"gamma": 0.8}, {"gamma": None}, {"steps": 4000}):
        with pytest.raises(BadInput, match=f"other settings.*{next(iter(change))}"):
            bluff_envs.sweep(**call | change)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"vary": {"gamma": [0.9, 2]}}, "gamma in --vary cannot be 2"),
        ({"vary": {"gama": [0.9]}}, "Did you mean 'gamma'"),
        ({"vary": {"opponent": ["honest", "nobody"]}}, "With opponent=nobody: Unknown agent"),
        ({"vary": {"options.copies": [3, 2]}}, "With options.copies=2: .*10 cards"),
        ({"vary": {"device": ["cpu", "nonsense"]}}, "device cannot be"),
        ({"vary": {"gamma": [0.9, "0.90"]}}, "comes twice"),
        ({"vary": {"gamma": []}}, "empty list"),
        ({"vary": {"seed": [1, 2]}}, "Use --seeds"),
        ({"vary": {"n_envs": [8, 16]}}, "both set and varied"),
        ({"vary": {"gamma": range(100), "vf_coef": range(100)}}, "30,000 runs, over the limit"),
        ({"vary": {"minutes": [1, 2]}}, "steps is both set and varied"),
        ({"vary": {"bots.honest": [1, 2]}, "overrides": ["bots.honest=3"]}, "bots.honest is both set"),
        ({"vary": {"copies": [4]}}, "Write it as options.copies"),
        ({"vary": ["gamma"]}, "must be a dict"),
        ({"seeds": 0}, "seeds must be"),
        ({"member": 3}, "member must be a whole number from 0 to 2"),
        ({"out": None}, "needs a folder"),
    ],
)
def test_every_config_is_checked_before_the_first_run(tmp_path, keywords, cause):
    with pytest.raises(BadInput, match=cause):
        bluff_envs.sweep(**TINY | {"out": tmp_path / "s"} | keywords)
    assert not (tmp_path / "s").exists()
