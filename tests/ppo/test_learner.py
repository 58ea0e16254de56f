"""The learner by itself: its updates, its state and its loss."""

import contextlib
import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest
import torch
from small_runs import new_learner, same_weights, small_run, state_of, updates

import bluff_envs
from bluff_envs import BadInput
from bluff_envs.networks.model import ActorCritic, Output
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.losses import Minibatch, default_loss
from bluff_envs.ppo.optimizers import Optimizers
from bluff_envs.ppo.ranks import Ranks
from bluff_envs.training.request import Request


def test_the_learner_imports_no_sb3_terminal_or_run_folder():
    script = "import sys, bluff_envs.ppo.learner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "bluff_envs.ppo.rollout" in loaded
    assert [x for x in loaded if x.startswith(("stable_b", "sb3_contrib", "rich", "bluff_envs.training"))] == []


def test_a_learner_goes_on_from_another_ones_state_dict():
    first, second = new_learner(), new_learner()
    updates(first, 4)
    assert first.between_iterations
    second.load_state_dict(first.state_dict())
    assert updates(first, 2) == updates(second, 2)


def test_a_run_builds_its_model_once(tmp_path, monkeypatch):
    built, build = [], ActorCritic.__init__
    monkeypatch.setattr(ActorCritic, "__init__", lambda *arguments, **more: built.append(build(*arguments, **more)))
    small_run(tmp_path, steps=500, callback=lambda *_: True)
    assert len(built) == 1


def test_a_learner_is_freed_without_the_garbage_collector():
    """Each exploiter has a learner of its own, with a large buffer."""
    updates(new_learner(), 1)  # compiling leaves cycles that hold its callers
    gc.disable()
    try:
        learner = new_learner()
        updates(learner, 1)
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
    adam = Optimizers(learner.model.to("meta"), learner.config)[0]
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
    monkeypatch.setattr("joblib.externals.loky.backend.context.physical_cores_cache", 32)
    config = Request.of(None, [], {}).resolve()
    for text, threads in (("300000 100000", 3), ("50000 100000", 1), ("max 100000", 32)):
        quota.write_text(text)
        assert Hardware.choose(config, Ranks()).threads == threads


def test_ranks_share_the_gpus_and_each_asks_its_own_about_bfloat16(monkeypatch):
    """Two GPUs are simulated, of which only the second has bfloat16."""
    current = [0]

    @contextlib.contextmanager
    def on(device):
        current.append(device.index)
        yield
        current.pop()

    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "device", on)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: current[-1] == 1)
    config, ranks, found = Request.of(None, [], {"device": "auto"}).resolve(), Ranks(), []
    for ranks.local_rank in range(3):
        hardware = Hardware.choose(config, ranks)
        found.append((hardware.device.index, hardware.dtype))
    assert found == [(0, torch.float32), (1, torch.bfloat16), (0, torch.float32)]


def test_training_and_export_on_a_cpu_seed_no_gpu(tmp_path, monkeypatch):
    seeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeded.append)
    bluff_envs.export(small_run(tmp_path / "run", steps=1), tmp_path / "agent.zip")
    assert seeded == []
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(5)
    assert seeded == [5]
