import csv
import random
import shutil
import sys

import gymnasium
import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from sb3_contrib import MaskablePPO
from small_runs import SMALL, same_actor, same_weights, small_run, state_of
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils._python_dispatch import TorchDispatchMode

import bluff_envs
from bluff_envs import BadInput, TrainingFailed

LEARNER = {"players": 3, "steps": 100_000, "n_envs": 256, "stage_length": 256, "net_arch": [64], "critic_arch": [64]}
LEARNER |= {"learning_rate": 5e-3, "bots": {"random": 10}, "precision": "auto"}


def test_a_short_run_beats_random_and_repeats_exactly(tmp_path):
    first, again = (small_run(tmp_path / name, seed=3, **LEARNER) for name in ("first", "again"))
    result = bluff_envs.evaluate(first, against="random", players=3, games=1500).results[0]
    assert result.low > 0.55
    assert same_weights(first, again)


def test_another_seed_gives_other_weights(tmp_path):
    assert not same_weights(small_run(tmp_path / "a", seed=1), small_run(tmp_path / "b", seed=2))


def test_the_run_folder(tmp_path):
    run = small_run(tmp_path / "a run", game="coyote", steps=6000, checkpoints=3)
    assert run.finished
    assert 6000 <= run.steps < 6000 + 64 * 16
    config = yaml.safe_load((run.path / "config.yaml").read_text(encoding="utf-8"))
    assert (config["format_version"], config["players"], config["variant"]) == (3, [3, 4, 5, 6], ["base", "trickster"])
    assert len(list((run.path / "checkpoints").iterdir())) == 3
    rows = list(csv.DictReader((run.path / "metrics.csv").open(encoding="utf-8")))
    assert int(rows[-1]["time/total_timesteps"]) == run.steps == run.agent.training["steps"]
    board = EventAccumulator(str(run.path / "tensorboard")).Reload()
    assert len(board.Scalars("train/value_loss")) == len(rows)
    assert Image.open(run.path / "curve.png").size == (880, 484)
    again = bluff_envs.train(run.path / "config.yaml", out=tmp_path / "again", quiet=True)
    assert same_weights(run, again)


def test_a_last_stage_that_is_cut_short_logs_no_win_rates(tmp_path):
    settings = {
        "players": 2,
        "stage_length": 256,
        "self_play": 0,
        "duel_self_play": 0,
        "past": 0,
        "bots": {"random": 1},
    }
    settings |= {"learning_rate": 0}  # so that both runs play the same first stage
    first = state_of(small_run(tmp_path / "b", steps=12_000, **settings)).metrics[4]["time/total_timesteps"]
    *_, whole, short = state_of(small_run(tmp_path / "c", steps=int(first) + 1, **settings)).metrics
    assert "win_rate/random" in whole
    assert "win_rate/random" not in short


def test_training_leaves_global_state_alone(tmp_path):
    def everything():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
        )

    before = everything()
    small_run(tmp_path, threads=2)
    assert everything() == before


def test_training_in_float32_does_no_arithmetic_in_bfloat16(tmp_path):
    """A processor without bfloat16 is some thirty times slower at it."""
    kinds = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            kinds.update(each.dtype for each in args if isinstance(each, torch.Tensor))
            return function(*args, **kwargs or {})

    with Watch():
        small_run(tmp_path, steps=500)
    assert torch.float32 in kinds
    assert torch.bfloat16 not in kinds


@pytest.mark.parametrize(("players", "endgames", "matters"), [(2, False, True), (3, False, False), (3, True, True)])
def test_the_extra_entropy_is_for_duels_only(tmp_path, players, endgames, matters):
    table = {"players": players, "duel_endgames": endgames, "duel_kl_coef": 0, "steps": 8000}
    plain, mixed = (small_run(tmp_path / str(x), duel_ent_coef=x, **table) for x in (0, 5))
    assert same_weights(plain, mixed) != matters
    entropies = [-state_of(run).metrics[-1]["train/entropy_loss"] for run in (plain, mixed)]
    assert (entropies[1] > entropies[0]) == matters


def test_minutes_may_be_a_fraction(tmp_path):
    run = small_run(tmp_path, steps=None, minutes=0.01)
    assert run.finished
    assert run.seconds >= 0.6


def test_a_run_is_an_opponent_and_sets_the_game(tmp_path):
    first = small_run(tmp_path / "first", game="coyote", history=2)
    second = small_run(tmp_path / "second", opponent=first, steps=6000, stage_length=256)
    assert second.config["game"] == "coyote"
    assert (
        gymnasium.make("bluff_envs/Coyote-v0", opponents=[first, second, first]).reset(seed=0)[1]["action_mask"].any()
    )
    assert any(f"win_rate/{first.path}" in row for row in state_of(second).metrics)
    with pytest.raises(BadInput, match="agent for coyote, not coup"):
        small_run(tmp_path / "third", game="coup", opponent=first)
    assert not (tmp_path / "third").exists()


def test_init_takes_over_shape_and_weights(tmp_path):
    first = small_run(tmp_path / "first", history=3, net_arch=[8, 8], activation_fn="tanh")
    second = small_run(tmp_path / "second", init=first, net_arch=None, learning_rate=0, seed=5)
    assert second.agent.history == 3
    assert same_actor(first, second)


def test_init_needs_a_hidden_layer(tmp_path):
    env = gymnasium.make("bluff_envs/Coup-v0")
    MaskablePPO("MlpPolicy", env, policy_kwargs={"net_arch": []}).save(tmp_path / "linear.zip")
    with pytest.raises(BadInput, match="no hidden layer"):
        small_run(tmp_path / "run", init=tmp_path / "linear.zip", net_arch=None)


def test_a_callback_may_freeze_a_layer(tmp_path):
    def freeze(local, _):
        local["self"].policy.mlp_extractor.policy_net[0].requires_grad_(False)
        return True

    frozen = state_of(small_run(tmp_path / "frozen", callback=freeze)).groups["average"]
    untrained = state_of(small_run(tmp_path / "untrained", learning_rate=0)).groups["average"]
    assert np.array_equal(frozen["hidden.0.weight"], untrained["hidden.0.weight"])
    assert not np.array_equal(frozen["head.weight"], untrained["head.weight"])


@pytest.mark.parametrize("length", [1, 16])
def test_a_run_that_could_make_no_update_says_so(tmp_path, capsys, length):
    bluff_envs.train(out=tmp_path, **SMALL | {"steps": 300, "n_steps": length, "stage_length": length})
    assert ("learned nothing" in capsys.readouterr().out) == (length == 1)


def test_the_next_commands_work_where_python_has_no_script_beside_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    bluff_envs.train(out=tmp_path / "run", steps=1, **SMALL)
    assert "-m bluff_envs evaluate" in capsys.readouterr().out


class Chooser:
    def choose(self, view):
        return view.legal_moves()[0]


def test_own_agents_can_be_opponents(tmp_path):
    run = small_run(tmp_path, opponent=[Chooser, bluff_envs.load_agent("expert")], n_envs=8, steps=300, players=2)
    assert run.config["opponent"] == ["Chooser", "expert"]
    assert run.finished


class Narrow(BaseFeaturesExtractor):
    def __init__(self, observation_space):
        super().__init__(observation_space, 12)
        self.layers = torch.nn.Sequential(torch.nn.Linear(observation_space.shape[0], 12), torch.nn.Dropout(0.1))

    def forward(self, observations):
        return self.layers(observations)


def test_a_users_network_must_be_given_again(tmp_path):
    run = small_run(tmp_path / "run", network=Narrow, precision="bfloat16")
    assert run.agent.probabilities(bluff_envs.Table("coup", setup={"start": 0}).observe(0)).sum() == pytest.approx(1)
    with pytest.raises(BadInput, match=r"Narrow.*--network"):
        bluff_envs.load_agent(run)
    with pytest.raises(BadInput, match="--network"):
        small_run(run.path, resume=True, steps=5000)
    assert small_run(run.path, resume=True, steps=5000, network=Narrow).steps >= 5000


class Masked(Narrow):
    def __init__(self, observation_space):
        super().__init__(observation_space)
        self.register_buffer("mask", torch.tensor([0.0] * 11 + [-torch.inf]))

    def forward(self, observations):
        return (super().forward(observations) + self.mask).softmax(1)


class NeedsMore(Narrow):
    def __init__(self, observation_space, width):
        super().__init__(observation_space)


class TooWide(Narrow):
    def forward(self, observations):
        return observations


def test_a_network_may_hold_infinities_and_loads_only_as_itself(tmp_path):
    run = small_run(tmp_path / "run", network=Masked)
    with pytest.raises(BadInput, match="Masked.*not Narrow"):  # noqa: RUF043
        bluff_envs.load_agent(run, network=Narrow)
    assert small_run(run.path, resume=True, steps=4000, network=Masked).finished
    assert small_run(tmp_path / "plain", opponent=run.agent).config["network"] is None


@pytest.mark.parametrize("network", [NeedsMore, TooWide])
def test_a_faulty_network_is_refused_before_the_folder_is_made(tmp_path, network):
    with pytest.raises(BadInput, match=network.__name__):
        small_run(tmp_path / "run", network=network)
    assert not (tmp_path / "run").exists()


class Counter(BaseCallback):
    def __init__(self, stop_at=None):
        super().__init__()
        self.stop_at, self.rollouts, self.ended = stop_at, 0, False

    def _on_step(self):
        return self.n_calls != self.stop_at

    def _on_rollout_end(self):
        self.rollouts += 1
        self.logger.record("=mine", torch.tensor(self.rollouts))

    def _on_training_end(self):
        self.ended = True


def test_sb3_callbacks_run_and_log(tmp_path):
    counter = Counter()
    run = small_run(tmp_path / "run", callback=[counter, CheckpointCallback(32, str(tmp_path / "zips"))])
    assert counter.ended
    assert counter.n_calls == 16 * counter.rollouts
    assert counter.num_timesteps == run.steps
    assert state_of(run).metrics[-1]["=mine"] == counter.rollouts
    assert ",'=mine" in (run.path / "metrics.csv").read_text(encoding="utf-8")
    assert list((tmp_path / "zips").glob("*.zip"))
    assert counter.training_env.num_envs == SMALL["n_envs"]


def test_a_callback_can_stop_a_run_that_then_resumes_exactly(tmp_path):
    stopped = small_run(tmp_path / "stopped", steps=8000, callback=Counter(stop_at=100))
    assert not stopped.finished
    assert state_of(stopped).progress.updates == 4  # the whole first stage
    assert stopped.agent.training["steps"] == stopped.steps > state_of(stopped).progress.steps
    checkpoints = sorted(stopped.path.glob("checkpoints/*"))
    small_run(stopped.path, steps=8000, resume=True, callback=Counter(stop_at=1))
    assert sorted(stopped.path.glob("checkpoints/*")) == checkpoints
    assert bluff_envs.load_agent(stopped).training["steps"] == stopped.steps
    small_run(stopped.path, steps=8000, resume=True)
    assert same_weights(stopped, small_run(tmp_path / "whole", steps=8000))


class Poison(BaseCallback):
    def _on_step(self):
        if self.n_calls == 100:
            self.model.policy.value_net.weight.data.fill_(float("nan"))
        return True


def test_a_loss_that_is_not_finite_keeps_the_last_good_checkpoint(tmp_path):
    with pytest.raises(TrainingFailed, match="no longer finite"):
        small_run(tmp_path, steps=8000, callback=Poison())
    assert bluff_envs.load_agent(tmp_path).training["steps"] > 0
    assert all(np.isfinite(values).all() for values in state_of(tmp_path).groups["model"].values())


def test_a_folder_stands_for_its_most_trained_agent(tmp_path):
    first = small_run(tmp_path, steps=1000)
    with pytest.raises(TrainingFailed):
        small_run(tmp_path, steps=8000, resume=True, callback=Poison())
    assert bluff_envs.load_agent(tmp_path).training["steps"] > first.steps


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_a_missing_gpu_is_refused_and_auto_falls_back(tmp_path):
    with pytest.raises(BadInput, match="no such device"):
        small_run(tmp_path / "gpu", device="cuda")
    assert not (tmp_path / "gpu").exists()
    assert small_run(tmp_path / "auto", device="auto").finished


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_gpu_learns_resumes_exactly_and_hands_over_to_a_cpu(tmp_path, precision):
    settings = LEARNER | {"device": "cuda", "precision": precision, "opponent": "pretrained", "opponent_weight": 1}
    settings |= {"kl_coef": 0.05, "attackers": 1, "attacker_every": 30_000, "attacker_steps": 5000}
    counter = Counter(stop_at=300)
    whole = small_run(tmp_path / "whole", **settings)
    assert bluff_envs.evaluate(whole, against="random", players=3, games=1500).results[0].low > 0.55
    assert not small_run(tmp_path / "parts", callback=[counter, CheckpointCallback(9, tmp_path)], **settings).finished
    assert counter.model.policy.device.type == "cuda"
    assert bluff_envs.load_agent(next(tmp_path.glob("*.zip"))).game.name == "coup"
    assert same_weights(whole, small_run(tmp_path / "parts", resume=True, **settings))
    assert bluff_envs.train(out=whole.path, resume=True, device="cpu", steps=120_000, quiet=True).finished


def test_a_run_does_not_need_its_opponents_files_again(tmp_path):
    rival = small_run(tmp_path / "rival")
    run = small_run(tmp_path / "run", opponent=rival)
    shutil.rmtree(rival)
    assert small_run(run.path, resume=True, steps=5000).steps >= 5000
    assert small_run(run.path, resume=True, steps=7000, opponent=rival).steps >= 7000
