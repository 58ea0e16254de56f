"""What SB3's callbacks see of the learner, and what they can change."""

import copy
import csv
import pickle
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from small_runs import ROOT, SMALL, same_weights, small_run, state_of
from stable_baselines3.common import callbacks as stock
from stable_baselines3.common.logger import configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import update_learning_rate

import bluff_envs
from bluff_envs import BadInput
from bluff_envs.adapters import SB3VecEnv
from bluff_envs.ppo.schedule import HYPERPARAMETERS

SEEN = bluff_envs.Table("coup", 3, seed=1, setup={"start": 0}).observe(0)
CHANGES = {
    **{"n_steps": 24, "n_epochs": 2, "batch_size": 100, "learning_rate": 1e-3, "clip_range": 0.001, "ent_coef": 0.5},
    **{
        "endgame_ent_coef": 1,
        "duel_ent_coef": 1,
        "barrier_coef": 0.1,
        "vf_coef": 2,
        "belief_coef": 1,
        "gamma": 0.9,
        "gae_lambda": 0.2,
    },
    **{"normalize_advantage": False, "max_grad_norm": 0.01, "target_kl": 1e-7},
    **{"kl_coef": 2, "endgame_kl_coef": 5, "duel_kl_coef": 5, "reference_rate": 0.5, "reference_every": 3},
}


class At(stock.BaseCallback):
    """Calls `action(model)` once: before training, or at a step."""

    def __init__(self, action, call=0):
        super().__init__()
        self.action, self.call = action, call

    def _on_training_start(self):
        self._on_step()

    def _on_step(self):
        if self.n_calls == self.call:
            self.result = self.action(self.model)
        return True


def setting(name, value, call=0):
    return At(lambda model: setattr(model, name, value), call)


def probabilities(policy):
    with torch.no_grad():
        given = policy.get_distribution(torch.tensor(SEEN["observation"][None]), SEEN["action_mask"][None] != 0)
    return given.distribution.probs[0].numpy()


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize("name", [*HYPERPARAMETERS, "duel_ent_coef", "duel_kl_coef"])
def test_setting_a_hyperparameter_trains_as_the_config_would(tmp_path, plain, name):
    callback, fixed = setting(name, CHANGES[name]), {"kl_coef": 1} if name.startswith("reference") else {}
    if name in ("kl_coef", "ent_coef"):
        fixed = {f"endgame_{name}": 1}  # setting the key in a config would drop the game's own
    by_callback = small_run(tmp_path / "callback", callback=callback, **fixed)
    assert same_weights(by_callback, small_run(tmp_path / "config", **fixed, **{name: CHANGES[name]}))
    assert not same_weights(by_callback, small_run(tmp_path / "plain", **fixed) if fixed else plain)
    assert getattr(callback.model, name) == CHANGES[name]


def test_schedules_are_read_and_set_as_in_sb3(tmp_path):
    reader = At(lambda model: (model.learning_rate * 1, model.lr_schedule(0), model.clip_range(1), model.ent_coef))
    callbacks = [reader, setting("lr_schedule", lambda remaining: 1e-3 * remaining)]
    run = small_run(tmp_path / "function", callback=callbacks, learning_rate=[0.5, 0.25], ent_coef=[0.125, 0])
    assert reader.result == (0.5, 0.25, 0.2, 0.125)
    line = small_run(tmp_path / "line", learning_rate=[1e-3, 0], ent_coef=[0.125, 0])
    rates = [[row["train/learning_rate"] for row in state_of(each).metrics] for each in (run, line)]
    assert rates[0] == pytest.approx(rates[1])


def test_a_learning_rate_written_into_the_optimiser_counts(tmp_path):
    run = small_run(
        tmp_path / "optimizer", callback=At(lambda model: update_learning_rate(model.policy.optimizer, 1e-3))
    )
    assert same_weights(run, small_run(tmp_path / "config", learning_rate=1e-3))


def test_the_policy_can_be_copied_and_saved(tmp_path):
    def keep(model):
        model.policy.save(tmp_path / "policy.pt")
        model.save(tmp_path / "model.zip")
        copies = [copy.deepcopy(model.policy), pickle.loads(pickle.dumps(model.policy))]
        copies += [
            type(model.policy).load(tmp_path / "policy.pt", "cpu"),
            type(model).load(tmp_path / "model.zip").policy,
        ]
        return probabilities(model.policy), copies

    callback = At(keep, call=40)
    small_run(tmp_path / "run", callback=callback)
    then, copies = callback.result
    assert probabilities(callback.model.policy) != pytest.approx(then, abs=1e-5)
    for each in copies:
        assert probabilities(each.cpu()) == pytest.approx(then, abs=1e-6)
        each.action_net = torch.nn.Identity()


def test_a_value_that_was_set_is_saved_with_the_run(tmp_path):
    whole = small_run(tmp_path / "whole", steps=8000, callback=setting("ent_coef", 0.5, call=20))
    callbacks = [setting("ent_coef", 0.5, call=20), lambda local, _: local["self"].num_timesteps < 5000]
    assert not small_run(tmp_path / "parts", steps=8000, callback=callbacks).finished
    assert same_weights(whole, small_run(tmp_path / "parts", steps=8000, resume=True))
    assert state_of(whole).metrics[-1]["train/ent_coef"] == 0.5


@pytest.mark.parametrize(
    ("action", "message"),
    [
        *((setting(name, 1).action, f"model.{name} cannot change") for name in ("n_envs", "seed", "clip_range_vf")),
        *((setting(name, 1).action, f"model.{name} cannot change") for name in ("self_play", "num_timesteps", "env")),
        (setting("policy", None).action, "cannot change"),
        (lambda model: setattr(model.policy, "optimizer", None), "cannot change"),
        (lambda model: setattr(model.policy, "action_net", torch.nn.Identity()), "cannot change"),
        (lambda model: setattr(model.policy.mlp_extractor, "policy_net", torch.nn.Identity()), "cannot change"),
        (lambda model: model.set_env(None), "cannot change"),
        (lambda model: model.get_env().env_method("set_opponents", "honest"), "cannot change"),
        (setting("ent_coef", -1).action, "ent_coef in a callback cannot be -1"),
        (setting("gamma", lambda remaining: 2).action, "gamma in a callback cannot be 2"),
        (setting("n_steps", 65_000).action, "over the limit"),
    ],
)
def test_what_cannot_be_changed_says_so(tmp_path, action, message):
    with pytest.raises(BadInput, match=message):
        small_run(tmp_path, n_envs=128, callback=At(action))


def test_the_model_reports_the_run(tmp_path):
    def read(model):
        model.my_note = "kept"
        return model.num_timesteps, model._n_updates, model._current_progress_remaining, model.ep_info_buffer

    callback = At(read, call=40)
    small_run(tmp_path, players=3, past=0, bots={}, steps=4096, callback=callback)
    steps, updates, remaining, episodes = callback.result
    assert (steps, updates, remaining, callback.model.my_note) == (40 * 64, 2, 0.5, "kept")
    assert len(episodes) == 100
    assert {each["r"] for each in episodes} == {1, -0.5}
    assert 2 < np.mean([each["l"] for each in episodes]) < 15
    assert isinstance(callback.model, MaskablePPO)
    with pytest.raises(TypeError, match=r"MaskablePPO\.load"):
        callback.model.learn(1)


def test_log_every_n_timesteps_adds_rows_and_changes_no_weight(tmp_path, plain):
    extra = At(lambda model: model.set_logger(configure(str(tmp_path / "mine"), ["csv"])))
    run = small_run(tmp_path / "run", callback=[extra, stock.LogEveryNTimesteps(500)])
    rows = state_of(run).metrics
    assert len(rows) >= len(state_of(plain).metrics) + 5
    assert [row["time/total_timesteps"] for row in rows] == sorted(row["time/total_timesteps"] for row in rows)
    assert any("rollout/ep_rew_mean" in row for row in rows)
    assert same_weights(run, plain)
    with (tmp_path / "mine" / "progress.csv").open(encoding="utf-8") as file:
        assert len(list(csv.DictReader(file))) == len(rows)


@pytest.mark.filterwarnings("ignore:Training and eval env", "ignore:An illegal move")
@pytest.mark.parametrize("kind", [MaskableEvalCallback, stock.EvalCallback])
def test_evaluation_callbacks_save_their_best_and_can_stop_the_run(tmp_path, kind):
    env = Monitor(gymnasium.make("bluff_envs/Coup-v0", opponents="random"))
    enough = stock.StopTrainingOnRewardThreshold(-2)
    callback = kind(env, enough, eval_freq=20, best_model_save_path=str(tmp_path / "best"), verbose=0)
    run = small_run(tmp_path / "run", callback=callback)
    assert not run.finished
    assert any("eval/mean_reward" in row for row in csv.DictReader((run.path / "metrics.csv").open(encoding="utf-8")))
    assert SEEN["action_mask"][bluff_envs.load_agent(tmp_path / "best" / "best_model.zip").act(SEEN)]


def test_max_episodes_counts_for_each_table(tmp_path):
    callback = stock.StopTrainingOnMaxEpisodes(2)
    assert not small_run(tmp_path, steps=10**6, callback=callback).finished
    assert 2 * SMALL["n_envs"] <= callback.n_episodes < 3 * SMALL["n_envs"]


@pytest.mark.parametrize("budget", [{}, {"steps": None, "minutes": 0.005}])
def test_sb3s_progress_bar_counts_the_runs_steps(tmp_path, budget):
    callback = stock.ProgressBarCallback()
    run = small_run(tmp_path, callback=callback, **budget)
    assert callback.pbar.n == run.steps


class Normed(BaseFeaturesExtractor):
    def __init__(self, observation_space):
        super().__init__(observation_space, 12)
        self.layers = torch.nn.Sequential(torch.nn.Linear(observation_space.shape[0], 12), torch.nn.BatchNorm1d(12))

    def forward(self, observations):
        return self.layers(observations)


@pytest.mark.parametrize("network", [None, Normed])
def test_checkpoint_zips_hold_the_live_policy_for_us_and_for_stock_maskable_ppo(tmp_path, network):
    inputs = torch.tensor(SEEN["observation"][None])
    live = At(lambda model: (probabilities(model.policy), model.policy.predict_values(inputs).item()), call=40)
    saver = stock.CheckpointCallback(40, str(tmp_path))
    small_run(tmp_path / "run", net_arch=[16, 8], network=network, callback=[saver, live])
    (file,) = tmp_path.glob("*.zip")
    assert bluff_envs.load_agent(file, network=network).probabilities(SEEN) == pytest.approx(live.result[0], abs=1e-5)
    loaded = MaskablePPO.load(file, SB3VecEnv("coup", 16), device="cpu")
    loaded.policy.set_training_mode(False)
    assert probabilities(loaded.policy) == pytest.approx(live.result[0], abs=1e-5)
    assert loaded.policy.predict_values(inputs).item() == pytest.approx(live.result[1], abs=1e-5)
    assert loaded.learn(256).num_timesteps == 256

    live.model.set_parameters(str(file))
    assert probabilities(live.model.policy) == pytest.approx(live.result[0], abs=1e-5)
    if network:
        with pytest.raises(BadInput, match="--network"):
            bluff_envs.load_agent(file)


def test_a_zip_of_the_first_releases_callbacks_loads():
    samples = ROOT / "tests" / "samples"
    assert b"bluff_envs.learning.policy" in zipfile.ZipFile(samples / "callback_v1.zip").read("data")
    ours = bluff_envs.load_agent(samples / "callback_v1.zip").probabilities(SEEN)
    assert ours.sum() == pytest.approx(1)
    model = MaskablePPO.load(samples / "callback_v1.zip", device="cpu")
    assert probabilities(model.policy) == pytest.approx(ours, abs=1e-6)
    assert model.predict(SEEN["observation"], action_masks=SEEN["action_mask"], deterministic=True)[0] == ours.argmax()
