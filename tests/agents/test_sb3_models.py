"""Live SB3 models as agents."""

import copy

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from small_runs import small_run
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import bluff_envs
from bluff_envs import BadInput, load_agent
from bluff_envs.adapters import SB3VecEnv

pytestmark = pytest.mark.filterwarnings("ignore:An illegal move")
SMALL = {"n_steps": 8, "batch_size": 32, "n_epochs": 1, "learning_rate": 0.03, "seed": 0}


class Scaled(BaseFeaturesExtractor):
    def __init__(self, space, width):
        super().__init__(space, width)
        self.layer = torch.nn.Linear(space.shape[0], width)

    def forward(self, observations):
        self.last = self.layer(observations)
        return self.last.sin()


def positions(game="coup", history=0):
    batch = bluff_envs.TableBatch(game, 20, seed=0, history=history)
    for _ in range(3):
        batch.step(load_agent("random", game, 0).act_batch(batch.observations, batch.masks))
    return batch.observations, batch.masks


def own_probabilities(model, inputs, masks):
    with torch.no_grad():
        probabilities = (
            model.policy.get_distribution(model.policy.obs_to_tensor(inputs)[0]).distribution.probs.numpy() * masks
        )
    return probabilities / probabilities.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("kind", "keywords"),
    [
        (MaskablePPO, {}),
        (MaskablePPO, {"net_arch": []}),
        (MaskablePPO, {"activation_fn": torch.nn.Softsign}),
        (PPO, {"features_extractor_class": Scaled, "features_extractor_kwargs": {"width": 7}}),
    ],
)
def test_it_plays_as_the_model_does_and_is_a_copy(kind, keywords):
    env = SB3VecEnv("coyote", 4, history=2)
    model, seen = kind("MlpPolicy", env, policy_kwargs=keywords, **SMALL).learn(32), positions("coyote", 2)
    agent, before = load_agent(model), own_probabilities(model, *seen)
    assert (agent.game.name, agent.history) == ("coyote", 2)
    env.set_opponents(model)
    model.learn(64)
    assert np.allclose(copy.deepcopy(agent).probabilities_batch(*seen), before, atol=1e-5)
    assert not np.allclose(own_probabilities(model, *seen), before, atol=1e-5)
    assert model.policy.action_net.weight.requires_grad


def test_vec_normalize_is_applied(tmp_path):
    env = VecNormalize(SB3VecEnv("coup", 4))
    model, (observations, masks) = MaskablePPO("MlpPolicy", env, **SMALL).learn(64), positions()
    expected = own_probabilities(model, env.normalize_obs(observations), masks)
    assert np.allclose(load_agent(model).probabilities_batch(observations, masks), expected, atol=1e-4)
    model.save(tmp_path / "model.zip")
    with pytest.warns(UserWarning, match="trained under VecNormalize"):
        load_agent(MaskablePPO.load(tmp_path / "model.zip"))
    for make in (gymnasium.make, gymnasium.make_vec):
        copy.deepcopy(make("bluff_envs/Coup-v0", opponents=model)).reset()


def test_a_policy_for_dict_observations_gets_the_mask_too():
    env = gymnasium.make("bluff_envs/Coup-v0")
    space = spaces.Dict(observation=env.observation_space, action_mask=spaces.Box(0, 1, (env.action_space.n,)))
    model = PPO("MultiInputPolicy", gymnasium.wrappers.TransformObservation(env, None, space))
    observations, masks = positions()
    expected = own_probabilities(model, {"observation": observations, "action_mask": masks}, masks)
    assert np.allclose(load_agent(model.policy).probabilities_batch(observations, masks), expected, atol=1e-5)


@pytest.mark.parametrize("kind", [DQN, QRDQN])
def test_q_values_give_the_best_legal_move(kind):
    model, (observations, masks) = kind("MlpPolicy", SB3VecEnv("coup", 1), buffer_size=1), positions()
    agent = load_agent(model)
    assert (
        agent.act_batch(observations, np.ones_like(masks)) == model.predict(observations, deterministic=True)[0]
    ).all()
    assert masks[np.arange(20), agent.act_batch(observations, masks)].all()


def test_recurrent_ppo_keeps_a_state_for_its_seat():
    model = RecurrentPPO("MlpLstmPolicy", SB3VecEnv("coup", 1), policy_kwargs={"lstm_hidden_size": 8}, seed=0)
    torch.nn.init.normal_(model.policy.action_net.weight)
    table, player, state = bluff_envs.Table("coup", 2, seed=0), load_agent(model, deterministic=True).sit(), None
    other, starts = load_agent("honest", seed=0).sit(), torch.zeros(1)
    while table.to_act is not None:
        if table.to_act:
            table.play(other(table).action)
            continue
        seen, state = table.observe(0), state or (torch.zeros(1, 1, 8),) * 2
        distribution, state = model.policy.get_distribution(torch.tensor(seen["observation"])[None], state, starts)
        action = player(table).action
        assert action == (distribution.distribution.probs[0].detach().numpy() * seen["action_mask"]).argmax()
        table.play(action)
    assert bluff_envs.evaluate(model, against=model, players=3, games=9).results[0].games == 9


@pytest.mark.slow
def test_it_goes_wherever_an_agent_does(tmp_path):
    model = MaskablePPO("MlpPolicy", SB3VecEnv("coup", 1), policy_kwargs={"net_arch": [16]})
    assert small_run(tmp_path, opponent=model, init=model, steps=500).config["activation_fn"] == "tanh"
    assert len(bluff_envs.tournament([model, "random"], games=4).ratings) == 2
    with pytest.raises(BadInput, match="does not fit coyote"):
        load_agent(model, "coyote")
    with pytest.raises(BadInput, match="If wrappers change its observations"):
        load_agent(PPO("MlpPolicy", VecFrameStack(SB3VecEnv("coup", 1), 2)))
