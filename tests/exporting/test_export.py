"""`export` to a zip, and what it refuses. checks/test_onnx.py runs the ONNX files."""

import sys

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from small_runs import ROOT, small_run

import bluff_envs
from bluff_envs import BadInput, export, load_agent
from bluff_envs.adapters import SB3VecEnv
from bluff_envs.cli import main
from bluff_envs.exporting.checking import positions

EXTRACTOR = """
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

class Normed(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, space.shape[0])
        self.norm = torch.nn.LayerNorm(space.shape[0])

    def forward(self, observations):
        return self.norm(observations)
"""


def check_zip(file, agent):
    observations, masks = positions(agent)
    model = MaskablePPO.load(file, SB3VecEnv(agent.game, 2, history=agent.history), n_steps=8, batch_size=16)
    stock = model.policy.get_distribution(torch.tensor(observations), masks.astype(bool)).distribution.probs.detach()
    assert np.abs(stock.numpy() - agent.probabilities_batch(observations, masks)).max() < 1e-4
    before = model.policy.action_net.weight.clone()
    assert not torch.equal(model.learn(128).policy.action_net.weight, before)
    return model


@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_stock_maskable_ppo_plays_the_same_and_trains_further(game, tmp_path):
    agent, file = load_agent("pretrained", game), tmp_path / "agent.zip"
    export(agent, file)
    export(agent, file)  # an earlier export may be replaced
    assert np.allclose(
        load_agent(file).probabilities_batch(*positions(agent)), agent.probabilities_batch(*positions(agent))
    )
    check_zip(file, agent).save(file)
    with pytest.raises(BadInput, match="would overwrite a zip"):
        export(agent, file)


def test_a_zip_carries_an_extractor_from_a_file(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(EXTRACTOR)
    network = f"{tmp_path / 'mine.py'}:Normed"
    run = small_run(tmp_path / "run", network=network, history=2, activation_fn="elu")
    with pytest.raises(SystemExit) as ended:
        main(["export", str(run.path), str(tmp_path / "a.zip"), "--network", network])
    assert ended.value.code == 0
    monkeypatch.delitem(sys.modules, type(run.agent.actor.extractor).__module__)
    check_zip(tmp_path / "a.zip", run.agent)


def test_of_two_networks_a_zip_takes_the_one_for_a_table_size(tmp_path):
    with pytest.raises(BadInput, match="Pick one with --players"):
        export("champion", tmp_path / "a.zip")
    batch = bluff_envs.TableBatch("coup", 8, 2, seed=0)
    agents = load_agent(export("champion", tmp_path / "a.zip", players=2)), load_agent("champion")
    assert np.allclose(*(each.probabilities_batch(batch.observations, batch.masks) for each in agents))


def test_refusals(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    for agent, name, cause in [
        ("honest", "a.onnx", "it is not a network"),
        (f"{ROOT / 'examples' / 'rule_bot.py'}:RuleBot", "a.zip", "it is not a network"),
        ("pretrained", "a.pt", "must end in .onnx or .zip"),
        ("pretrained", "a.onnx", r"pip install -e '.\[onnx\]'"),
    ]:
        with pytest.raises(BadInput, match=cause):
            export(agent, tmp_path / name)
    assert list(tmp_path.iterdir()) == []
