import contextlib
import json
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from small_runs import ROOT

import bluff_envs
from bluff_envs import BadInput, Table, load_agent
from bluff_envs.networks import sparse
from bluff_envs.training.released import stored_config
from bluff_envs.training.request import Request

SAMPLE = ROOT / "tests" / "samples" / "run_v1" / "agent.safetensors"
SEEN = Table("coup", num_players=3, seed=1, setup={"start": 0}).observe(0)


def rewritten(folder, weights=None, **changes):
    with safetensors.safe_open(SAMPLE, "numpy") as file:
        metadata = file.metadata()
    metadata |= {key: value if isinstance(value, str) else json.dumps(value) for key, value in changes.items()}
    safetensors.numpy.save_file(
        safetensors.numpy.load_file(SAMPLE) | (weights or {}), folder / "x.safetensors", metadata
    )
    return folder / "x.safetensors"


def test_a_checkpoint_of_format_1_gives_the_probabilities_of_its_weights():
    weights = safetensors.numpy.load_file(SAMPLE)
    hidden = np.maximum(weights["hidden.0.weight"] @ SEEN["observation"] + weights["hidden.0.bias"], 0)
    odds = np.exp(weights["head.weight"] @ hidden + weights["head.bias"]) * SEEN["action_mask"]
    agent = load_agent(SAMPLE)
    assert agent.probabilities(SEEN) == pytest.approx(odds / odds.sum(), abs=1e-6)
    assert agent.training["config"]["game"] == "coup"


def test_moves_are_sampled_from_the_probabilities_and_follow_the_seed(tmp_path):
    file = rewritten(tmp_path, {"head.bias": np.linspace(3, -6, 36, dtype=np.float32)})
    batch = [np.tile(SEEN[key], (40_000, 1)) for key in ("observation", "action_mask")]
    actions = load_agent(file, seed=1).act_batch(*batch)
    assert np.bincount(actions, minlength=36) / 40_000 == pytest.approx(load_agent(file).probabilities(SEEN), abs=0.01)
    assert SEEN["action_mask"][actions].all()
    assert (actions == pickle.loads(pickle.dumps(load_agent(file, seed=1))).act_batch(*batch)).all()


def test_a_pickle_from_a_processor_with_other_tiles_plays_the_same(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sparse, "TILE", {64: 128, 128: 64}[sparse.TILE])
        pickled = pickle.dumps(load_agent("champion"))
    agent = pickle.loads(pickled)
    assert agent.for_players([3]).is_compiled
    assert np.array_equal(agent.probabilities(SEEN), load_agent("champion").probabilities(SEEN))


def test_the_pickled_agents_of_faad7db_play_on():
    """The sample holds a network, an agent with two and an environment, and what each did next in that release."""
    (network, both, env), expected = pickle.loads((ROOT / "tests/samples/faad7db_agents.pkl").read_bytes())
    seen = [Table("coup", size, seed=1, setup={"start": 0}).observe(0) for size in (2, 3)]
    assert network.is_compiled
    assert [[agent.act(each) for each in seen * 20] for agent in (network, both)] == expected[:2]
    assert env.step(0)[0].tolist() == expected[2]


def test_loading_and_acting_leave_the_global_generators_alone():
    def generators():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = generators()
    load_agent(SAMPLE, seed=1).act(SEEN)
    assert generators() == before


def test_a_loaded_checkpoint_is_a_copy(tmp_path):
    file = rewritten(tmp_path)
    agent = load_agent(file)
    file.write_bytes(bytes(file.stat().st_size))
    assert (agent.probabilities(SEEN) == load_agent(SAMPLE).probabilities(SEEN)).all()


def test_an_agent_and_its_copies_follow_a_change_to_its_actor():
    agent = load_agent("pretrained")
    twin = load_agent(agent, seed=1)
    agent.actor.head.weight.data.zero_()
    agent.actor.head.bias.data.zero_()
    for each in (agent, twin):
        assert each.probabilities(SEEN) == pytest.approx(SEEN["action_mask"] / SEEN["action_mask"].sum())


def test_another_games_checkpoint_is_refused_by_name():
    with pytest.raises(BadInput, match="is an agent for coup, not coyote"):
        load_agent(SAMPLE, game="coyote")


SHAPE = {"layers": [4], "activation": "relu", "history": 0}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3}, "newer.*Upgrade"),
        ({"game_version": 1}, "coup v1"),
        ({"game": "chess"}, "chess"),
        ({"format": "pt"}, "not a bluff_envs checkpoint"),
        ({"network": SHAPE | {"layers": [10**9]}}, "layers"),
        ({"network": SHAPE | {"layers": [8192] * 16}}, "over the limit"),
        ({"network": SHAPE | {"layers": [5]}}, "do not fit"),
        ({"network": SHAPE | {"extractor": "os:abort"}}, "cannot bring its own code"),
        ({"weights": {"head.bias": np.full(36, np.nan, np.float32)}}, "NaN"),
    ],
)
def test_bad_checkpoints_are_refused(tmp_path, changes, message):
    with pytest.raises(BadInput, match=message):
        load_agent(rewritten(tmp_path, **changes))


@pytest.mark.parametrize("length", [0, 5, 100, -1])
def test_a_cut_off_checkpoint_is_refused(tmp_path, length):
    (tmp_path / "cut.safetensors").write_bytes(SAMPLE.read_bytes()[:length])
    with pytest.raises(BadInput, match=r"cut\.safetensors.*cut off"):
        load_agent(tmp_path / "cut.safetensors")


@settings(max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, SAMPLE.stat().st_size - 1), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_checkpoint_plays_legally_or_is_refused(tmp_path, damage):
    data = bytearray(SAMPLE.read_bytes())
    for place, value in damage:
        data[place] = value
    (tmp_path / "x.safetensors").write_bytes(data)
    with contextlib.suppress(BadInput):
        assert SEEN["action_mask"][load_agent(tmp_path / "x.safetensors").act(SEEN)]


@pytest.mark.slow
@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_pretrained_is_small_and_above_par_against_every_bot(game):
    file = ROOT / "bluff_envs" / "agents" / "pretrained" / f"{game}.safetensors"
    assert file.stat().st_size <= 2_000_000
    results = bluff_envs.evaluate("pretrained", game=game, players=4, games=2000).results
    assert [row.against for row in results if row.low <= row.par] == []


@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_pretrained_was_made_by_the_config_beside_it(game):
    shipped = Request.of(ROOT / "bluff_envs" / "agents" / "pretrained" / f"{game}.yaml", [], {}).resolve()
    used = stored_config(load_agent("pretrained", game).training["config"]).model_dump(mode="json")
    differing = {key for key, value in shipped.model_dump(mode="json").items() if used.get(key) != value}
    assert differing <= {"eval_games", "opponent_weight", "net_arch"}  # no use without opponents, or taken from init
    assert shipped.init or used["net_arch"] == shipped.net_arch


def test_an_agent_from_a_file_unpickles_in_a_new_process(tmp_path):
    (tmp_path / "bot.py").write_text(
        "class Last:\n    def act(self, seen):\n        return seen['action_mask'].nonzero()[0][-1]\n"
    )
    agent = load_agent(f"{tmp_path / 'bot.py'}:Last")
    script = "import pickle, sys; agent, seen = pickle.load(sys.stdin.buffer); print(agent.act(seen))"
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((agent, SEEN)))
    assert int(output) == agent.act(SEEN)
