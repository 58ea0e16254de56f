"""Training in several processes."""

import os
import signal
import sys
import threading
import time

import numpy as np
import pytest
from small_runs import SMALL, new_learner, same_weights, small_run, start, state_of, train_command
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import bluff_envs
from bluff_envs import TrainingFailed
from bluff_envs.networks.model import ActorCritic
from bluff_envs.ppo.losses import default_loss
from bluff_envs.ppo.workers import count_workers
from bluff_envs.training import recorder
from bluff_envs.training.request import Request

TWO = {"threads": 2, "n_envs": 257, "batch_size": 1025, "stage_length": 32, "steps": 40_000}
FLAGS = [word for key, value in TWO.items() for word in ("--set", f"{key}={value}")]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.mark.parametrize(
    ("settings", "cores", "count"),
    [
        ({}, 2, 2),
        ({}, 16, 16),
        ({}, 64, 32),
        ({"steps": 10**7}, 64, 16),
        ({"n_envs": 128}, 8, 1),
        ({"steps": 1000}, 8, 1),
        (TWO, 2, 2),
    ],
)
def test_a_run_gets_a_process_for_each_core_that_it_can_use(settings, cores, count):
    assert count_workers(Request.of(None, [], settings).resolve(), cores) == count


@pytest.mark.parametrize(("per_process", "tables"), [(True, 64), (False, 32)])
def test_each_process_has_all_the_tables_or_its_share(per_process, tables):
    learner = new_learner(per_process=per_process)
    learner.ranks.share = lambda count: count // 2
    learner.start_iteration()
    assert learner.rollout.batch.size == tables


def test_code_that_cannot_be_sent_stays_in_one_process(tmp_path, capsys):
    lock = threading.Lock()

    def loss(*arguments):
        with lock:
            return default_loss(*arguments)

    assert bluff_envs.train(out=tmp_path, loss=loss, **SMALL | TWO | {"steps": 1}).finished
    assert "stays in one process" in capsys.readouterr().out


@pytest.mark.slow
def test_a_users_code_runs_in_every_worker_and_the_gradient_is_their_mean(tmp_path):
    """Each process's loss has a known gradient at one weight, which Adam's first moment then holds."""
    leader = os.getpid()

    class Own(BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, space.shape[0])

        def forward(self, observations):
            return observations

    class First:
        def act(self, seen):
            (tmp_path / f"opponent-{os.getpid()}").touch()
            return seen["action_mask"].argmax()

    def loss(output, batch, hyper):
        (tmp_path / f"rows-{len(batch.actions)}").touch()
        return output.values.mean() * (1 if os.getpid() == leader else 5), {}

    settings = TWO | {"steps": 1, "n_steps": 4, "batch_size": 4096, "max_grad_norm": 1e9}
    run = small_run(tmp_path / "run", network=Own, loss=loss, opponent=First(), **settings)
    assert len(list(tmp_path.glob("opponent-*"))) == 2
    assert state_of(run).groups["optimizer"]["value_head.bias:exp_avg"] == pytest.approx(0.1 * (1 + 5) / 2)


def failing(how, leader=os.getpid()):  # noqa: B008
    calls = []

    def loss(*arguments):
        calls.append(None)
        if os.getpid() != leader and len(calls) > 10:
            if how == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            if how == "raises":
                raise ZeroDivisionError("in a worker")
        return default_loss(*arguments)

    return loss


@pytest.mark.slow
@linux_only
def test_a_worker_that_fails_ends_the_run_with_its_cause_and_the_run_resumes_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "SECONDS_BETWEEN_SAVES", 0)
    hardened = TWO | {"kl_coef": 0.2, "attackers": 3, "attacker_every": 8000, "attacker_steps": 1500, "steps": 60_000}
    hardened |= {"sample_share": 0.5}
    initialise = ActorCritic.initialise  # the first process's weights then differ from those that a worker would make
    monkeypatch.setattr(ActorCritic, "initialise", lambda model: [initialise(model) for _ in range(2)])
    whole = small_run(tmp_path / "whole", **hardened)
    with pytest.raises(TrainingFailed, match=r"worker process died.*--resume"):
        small_run(tmp_path / "parts", loss=failing("killed"), **hardened)
    assert state_of(tmp_path / "parts").progress.steps > 0
    with pytest.raises(ZeroDivisionError, match="in a worker"):
        small_run(tmp_path / "parts", loss=failing("raises"), resume=True, **hardened)
    assert same_weights(whole, small_run(tmp_path / "parts", loss=failing("never"), resume=True, **hardened))
    assert all(np.isfinite(values).all() for values in state_of(whole).groups["attacker.0"].values())


def group_of(leader):
    """The living processes of a leader's group."""
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            with open(f"/proc/{pid}/stat") as file:  # noqa: PTH123
                state, _, group = file.read().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        if int(group) == leader and state != "Z":
            yield int(pid)


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_every_process_saves_and_no_worker_outlives_its_parent(tmp_path, number):
    command = train_command(*FLAGS, "--steps", 10**9, "--set", "checkpoints=0", "--out", tmp_path)
    process = start(command, start_new_session=True)
    assert "2 processes" in next(line for line in process.stdout if line.startswith("Training"))
    assert len(list(group_of(process.pid))) > 1
    (os.kill if number == signal.SIGKILL else os.killpg)(process.pid, number)
    _, errors = process.communicate(timeout=120)
    if number != signal.SIGKILL:
        assert (process.returncode, errors) == (128 + number, "")
        assert state_of(tmp_path).progress.steps == bluff_envs.load_agent(tmp_path).training["steps"] > 0
    deadline = time.monotonic() + 60
    while list(group_of(process.pid)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
