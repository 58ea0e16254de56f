"""Exported files, run by the real onnxruntime."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from readers import reader
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize

import bluff_envs
from bluff_envs.adapters import SB3VecEnv


class Normed(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, space.shape[0])
        self.norm = torch.nn.LayerNorm(space.shape[0])

    def forward(self, observations):
        return self.norm(observations)


class Branching(Normed):
    def forward(self, observations):
        return observations * (1000 if float(observations.sum()) > 1000 else 1)


def with_extractor(kind):
    env = VecNormalize(SB3VecEnv("coup", 2, history=2))
    env.reset()
    return PPO("MlpPolicy", env, policy_kwargs={"features_extractor_class": kind})


AGENTS = {
    "two networks": lambda: bluff_envs.load_agent("champion"),
    "coyote": lambda: bluff_envs.load_agent("pretrained", "coyote"),
    "an extractor": lambda: bluff_envs.load_agent(with_extractor(Normed)),
    "q-values": lambda: bluff_envs.load_agent(DQN("MlpPolicy", SB3VecEnv("coup", 1), buffer_size=1)),
}


@pytest.mark.parametrize(("name", "exporter"), [*((name, "present") for name in AGENTS), ("two networks", "older")])
def test_it_matches_the_agent_at_any_batch_size(name, exporter, tmp_path, monkeypatch):
    if exporter == "older":
        monkeypatch.setattr("bluff_envs.exporting.onnx_file._has_onnxscript", lambda: False)
    agent = AGENTS[name]()
    file = bluff_envs.export(agent, tmp_path / "agent.onnx")
    assert b".py" not in file.read_bytes(), "it names files of this machine"
    session = onnxruntime.InferenceSession(str(file))
    assert session.get_modelmeta().custom_metadata_map["game"] == agent.game.id
    batch = bluff_envs.TableBatch(agent.game, 300, agent.game.players, seed=5, history=agent.history)
    for rows in (1, 2, 77, 300) * 8:
        inputs = {"observation": batch.observations[:rows], "action_mask": batch.masks[:rows]}
        (found,) = session.run(["probabilities"], inputs)
        assert np.abs(found - agent.probabilities_batch(*inputs.values())).max() < 1e-4
        assert not found[inputs["action_mask"] == 0].any()
        batch.step(agent.act_batch(batch.observations, batch.masks))


@pytest.mark.filterwarnings("ignore:.*agent.sit")
def test_the_state_of_a_network_with_beliefs_is_an_optional_input(tmp_path):
    agent, table = reader("coup"), bluff_envs.Table("coup", 3, 0, {"start": 0})
    session = onnxruntime.InferenceSession(str(bluff_envs.export(agent, tmp_path / "agent.onnx")))
    assert [each.name for each in session.get_inputs()] == ["observation", "action_mask"]
    table.play("foreign aid")
    while len(table.legal_moves()) < 4:
        table.play("pass")
    inputs = {name: np.stack([values] * 3) for name, values in table.observe(table.to_act).items()}
    lone, informed = agent.probabilities(table.observe(table.to_act)), agent.probabilities_at(table)
    assert np.abs(session.run(None, inputs)[0] - lone).max() < 1e-4 < np.abs(lone - informed).max()
    found = session.run(None, inputs | {"state": np.stack([agent.state_at(table)] * 3)})[0]
    assert np.abs(found - informed).max() < 1e-4


def test_a_network_that_branches_on_its_input_is_refused(tmp_path):
    with pytest.raises(bluff_envs.BadInput, match="cannot be exported"):
        bluff_envs.export(with_extractor(Branching), tmp_path / "agent.onnx")
    assert list(tmp_path.iterdir()) == []


def test_a_released_file_holds_its_run_and_a_new_one_has_the_same_form(tmp_path):
    released = Path(__file__).parents[1] / "tests" / "samples" / "faad7db"
    files = released / "exported.onnx", bluff_envs.export(released / "run", tmp_path / "agent.onnx")
    batch, forms = bluff_envs.TableBatch("coup", 8, seed=1), []
    expected = bluff_envs.load_agent(released / "run").probabilities_batch(batch.observations, batch.masks)
    for session in map(onnxruntime.InferenceSession, files):
        (found,) = session.run(None, {"observation": batch.observations, "action_mask": batch.masks})
        assert found == pytest.approx(expected, abs=1e-5)
        ports = [(each.name, each.type, each.shape[1]) for each in (*session.get_inputs(), *session.get_outputs())]
        forms.append((ports, session.get_modelmeta().custom_metadata_map))
    assert forms[0] == forms[1]
