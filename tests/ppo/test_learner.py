"""The learner by itself: its steps, its state, its workers and its loss."""

import gc
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
import torch
from small_runs import new_learner, same_weights, small_run, state_of

from bluff_envs import BadInput
from bluff_envs.networks.model import ActorCritic, Output
from bluff_envs.ppo import optimizers
from bluff_envs.ppo.distributed import Ranks
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.losses import Minibatch, default_loss
from bluff_envs.training.request import Request

TWO_WORKERS = {"threads": 2, "n_envs": 513, "batch_size": 1025, "steps": 60_000}


def test_the_learner_imports_no_sb3_terminal_or_run_folder():
    script = "import sys, bluff_envs.ppo.learner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "bluff_envs.ppo.rollout" in loaded
    assert [x for x in loaded if x.startswith(("stable_b", "sb3_contrib", "rich", "bluff_envs.training"))] == []


def test_a_learner_goes_on_from_another_ones_state_dict():
    first, second = new_learner(), new_learner()
    for _ in range(4):
        first.step()
    assert first.between_stages
    second.load_state_dict(first.state_dict())
    assert [first.step() for _ in range(2)] == [second.step() for _ in range(2)]


def test_a_run_builds_its_model_once(tmp_path, monkeypatch):
    built, build = [], ActorCritic.__init__
    monkeypatch.setattr(ActorCritic, "__init__", lambda *arguments: built.append(build(*arguments)))
    small_run(tmp_path, steps=500, callback=lambda *_: True)
    assert len(built) == 1


def test_a_learner_is_freed_without_the_garbage_collector():
    """Each attacker has a learner of its own, with a large buffer."""
    new_learner().step()  # compiling leaves cycles that hold its callers
    gc.disable()
    try:
        learner = new_learner()
        learner.step()
        rollout = weakref.ref(learner.rollout)
        del learner
        assert rollout() is None
    finally:
        gc.enable()


def test_the_loss_on_a_case_worked_by_hand():
    """Two legal actions of three. The first sample's ratio is 2 and is clipped, and the second's is 1."""
    output = Output(torch.tensor([[0.0, 0.0, 9.0]] * 2), torch.tensor([0.5, 0.0]), torch.ones(2, 3))
    batch = Minibatch(
        observations=None,
        secrets=torch.zeros(2, 3),
        masks=torch.tensor([[1, 1, 0]] * 2, dtype=torch.int8),
        actions=torch.tensor([0, 1]),
        log_probs=torch.tensor([0.25, 0.5]).log(),
        advantages=torch.tensor([1.0, -3.0]),
        returns=torch.tensor([1.0, 1.0]),
        players=torch.tensor([2, 4]),
    )
    hyper = new_learner(ent_coef=0.1, duel_ent_coef=0.4, barrier_coef=0, vf_coef=2, belief_coef=0.5).hyperparameters()
    loss, metrics = default_loss(output, batch, hyper)
    assert metrics["policy_gradient_loss"].item() == pytest.approx((-1.2 + 3) / 2)
    assert metrics["clip_fraction"].item() == 0.5
    assert loss.item() == pytest.approx(0.9 + 2 * 0.625 - 0.3 * np.log(2) + 0.5 * 3)


def test_two_workers_find_the_gradient_that_one_does():
    learner = new_learner(**TWO_WORKERS)
    assert learner.hardware.workers == 2
    calls, backward = [], learner._backward
    learner._backward = lambda *arguments: calls.append(arguments) or backward(*arguments)
    found = []
    with learner.hardware.in_use():
        learner.step()
        learner.model.train()
        for learner.hardware.workers in (2, 1):
            found.append([backward(*calls[0]), [each.grad.clone() for each in learner.model.parameters()]])
    torch.testing.assert_close(*found)


def test_two_workers_repeat_and_resume_exactly_with_or_without_callbacks(tmp_path):
    whole = small_run(tmp_path / "whole", **TWO_WORKERS)
    stop = lambda local, _: local["self"].num_timesteps < 35_000  # noqa: E731
    assert not small_run(tmp_path / "parts", callback=stop, **TWO_WORKERS).finished
    assert state_of(tmp_path / "parts").progress.steps > 0
    assert same_weights(whole, small_run(tmp_path / "parts", resume=True, **TWO_WORKERS))


def test_a_users_code_is_called_from_one_thread(tmp_path):
    threads = set()

    class First:
        def act_batch(self, observations, masks):
            threads.add(threading.current_thread())
            return masks.argmax(axis=1)

        def act(self, seen):
            return seen["action_mask"].argmax()

    small_run(tmp_path, opponent=First(), **TWO_WORKERS | {"steps": 1})
    assert threads == {threading.current_thread()}


def squared_logits(output, batch, hyper):
    loss, metrics = default_loss(output, batch, hyper)
    size = output.logits.square().mean()
    return loss + size, metrics | {"logit_size": size, "constant": 3}


def test_a_users_loss_trains_is_logged_and_must_be_given_again(tmp_path):
    plain, same = small_run(tmp_path / "plain"), small_run(tmp_path / "same", loss=default_loss)
    run = small_run(tmp_path / "own", loss=squared_logits)
    assert same_weights(plain, same)
    assert not same_weights(plain, run)
    assert state_of(run).metrics[-1]["train/constant"] == 3
    with pytest.raises(BadInput, match=r"--set loss=.*squared_logits"):
        small_run(run.path, resume=True, steps=5000)
    assert small_run(run.path, resume=True, steps=5000, loss=f"{__file__}:squared_logits").finished


@pytest.mark.parametrize("loss", [lambda output: 0, lambda *_: 0, lambda output, *_: (output.values, {}), 5])
def test_a_loss_of_the_wrong_form_is_refused(tmp_path, loss):
    with pytest.raises(BadInput, match=r"must be a function \(output, batch, hyper\)"):
        small_run(tmp_path / "run", loss=loss)
    assert not (tmp_path / "run").exists()


def test_a_loss_that_would_silently_do_nothing_is_refused(tmp_path):
    with pytest.raises(BadInput, match="no gradient"):
        small_run(tmp_path, loss=lambda output, *_: (output.values.mean().detach(), {}))
    with pytest.raises(BadInput, match="needs the metric approx_kl"):
        small_run(tmp_path, loss=lambda output, *_: (output.values.mean(), {}), target_kl=0.1)


def test_no_foreach_or_fused_call_is_forced_on_a_device_that_may_lack_it(tmp_path, monkeypatch):
    learner = new_learner()
    adam = optimizers.make(learner.model.to("meta"), learner.config)[0]
    assert (adam.defaults["fused"], adam.defaults["foreach"]) == (None, None)
    clipping = sys.modules["torch.nn.utils.clip_grad"]
    for check in ("_has_foreach_support", "_device_has_foreach_support"):
        monkeypatch.setattr(clipping, check, lambda *_: False)
    assert small_run(tmp_path).finished


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
def test_the_default_threads_respect_a_containers_quota(tmp_path, monkeypatch):
    import builtins
    import os

    quota, real_open, real_exists = tmp_path / "cpu.max", open, os.path.exists
    redirect = lambda path: quota if path == "/sys/fs/cgroup/cpu.max" else path  # noqa: E731
    monkeypatch.setattr(builtins, "open", lambda path, *more, **keys: real_open(redirect(path), *more, **keys))
    monkeypatch.setattr(os.path, "exists", lambda path: real_exists(redirect(path)))
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    config = Request.of(None, [], {}).resolve()
    for text, threads in (("300000 100000", 3), ("50000 100000", 1), ("max 100000", 64)):
        quota.write_text(text)
        assert Hardware.choose(config, Ranks(), runs_users_code=False).threads == threads
