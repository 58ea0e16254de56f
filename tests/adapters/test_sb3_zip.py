"""Zips from stock MaskablePPO as agents."""

import base64
import dataclasses
import io
import json
import pickle
import random
import struct
import tracemalloc
import warnings
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from adapters.forms import Vector, gym_id, run
from gymnasium.wrappers import NormalizeObservation, RescaleObservation
from hypothesis import given, settings
from hypothesis import strategies as st
from random_play import positions
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from bluff_envs import BadInput, get_game, load_agent
from bluff_envs.adapters import SB3VecEnv
from bluff_envs.engine import game as engine
from bluff_envs.networks import sb3_zip

FIRST = "mlp_extractor.policy_net.0.weight"


def model_for(game="coup", history=0, algorithm=MaskablePPO, **policy):
    model = algorithm("MlpPolicy", gymnasium.make(gym_id(game), history=history), policy_kwargs=policy, seed=0)
    with torch.no_grad():  # a fresh policy is nearly uniform, and so would match any other
        for weights in model.policy.parameters():
            weights.normal_(0, 0.2)
    return model


def unzip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(thing):
    buffer = io.BytesIO()
    torch.save(thing, buffer)
    return buffer.getvalue()


class Stock:
    """A small zip, and ways to load changed copies of it."""

    def __init__(self, folder):
        self.file = folder / "model.zip"
        model = model_for(net_arch=[3])
        model.save(self.file)
        self.data, self.weights = self.file.read_bytes(), model.policy.state_dict()
        self.members = unzip(self.data)
        self.inner = unzip(self.members["policy.pth"])
        self.index = next(name for name in self.inner if name.endswith("data.pkl"))

    def load(self, data, game="coup"):
        self.file.write_bytes(data)
        return load_agent(self.file, game)

    def with_member(self, name, content):
        return self.load(zipped(self.members | {name: content}))

    def with_weights(self, changes):
        return self.with_member("policy.pth", saved(dict(self.weights) | changes))

    def with_index(self, index):
        return self.with_member("policy.pth", zipped(self.inner | {self.index: index}))


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return Stock(tmp_path_factory.mktemp("stock"))


@pytest.mark.parametrize(
    ("game", "history", "policy"),
    [
        ("coup", 0, {}),
        ("coup", 3, {"activation_fn": nn.ReLU, "net_arch": [32, 16]}),
        ("coup", 0, {"activation_fn": nn.Tanh, "net_arch": {"pi": [8], "vf": [4, 4]}}),
        ("coyote", 1, {"activation_fn": nn.ReLU, "net_arch": {"pi": [8, 9, 10], "vf": []}}),
        ("coyote", 0, {"net_arch": [], "share_features_extractor": False, "optimizer_class": torch.optim.RMSprop}),
        ("coup", 0, {"activation_fn": nn.GELU, "features_extractor_class": FlattenExtractor}),
    ],
)
def test_a_zip_gives_the_originals_probabilities(game, history, policy, tmp_path):
    model = model_for(game, history, **policy)
    model.save(tmp_path / "model.zip")
    agent = load_agent(tmp_path / "model.zip")
    assert (agent.game.name, agent.history) == (game, history)
    for table in positions(game, {}, 0, history):
        if table.to_act is not None:
            seen = table.observe(table.to_act)
            with torch.no_grad():
                original = model.policy.get_distribution(torch.tensor(seen["observation"][None]), seen["action_mask"])
            assert agent.probabilities(seen) == pytest.approx(original.distribution.probs[0].numpy(), abs=1e-5)


def test_a_zip_is_an_opponent_that_pickles_and_leaves_global_generators_alone(stock):
    def states():
        return pickle.dumps((random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()))

    before = states()
    stock.load(zipped(stock.members, zipfile.ZIP_DEFLATED))
    driver = Vector("coup", opponents=stock.file)
    driver.reset(0)
    twin = pickle.loads(pickle.dumps(driver))
    assert run(driver, 10) == run(twin, 10)
    assert states() == before


def test_weights_are_read_whatever_their_layout(stock):
    values = torch.randn(300, 5, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    strided = values[7 : 7 + stock.weights[FIRST].shape[1], 1:4].T
    assert torch.equal(stock.with_weights({FIRST: strided}).actor.hidden[0].weight, strided.float())


def test_no_code_in_a_zip_runs(stock, tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    payload, data = pickle.dumps(Payload(), protocol=2), json.loads(stock.members["data"])
    for entry in data.values():
        if isinstance(entry, dict) and ":serialized:" in entry:
            entry[":serialized:"] = base64.b64encode(payload).decode()
    others = {"pytorch_variables.pth": saved(Payload()), "policy.optimizer.pth": payload}
    assert stock.load(zipped(stock.members | others | {"data": json.dumps(data)})).shape.layers == [3]
    for policy in (payload, saved(Payload()), saved({FIRST: Payload()})):
        with pytest.raises(BadInput, match="not a MaskablePPO zip"):
            stock.with_member("policy.pth", policy)
    assert not (tmp_path / "ran").exists()
    pickle.loads(payload).close()
    assert (tmp_path / "ran").exists()


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


class ReLU(nn.Tanh):
    pass


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"features_extractor_class": Doubling}, "features extractor"),
        ({"activation_fn": ReLU}, "activation"),
        ({"activation_fn": nn.PReLU}, "activation"),
        ({"algorithm": PPO}, "not MaskablePPO's"),
    ],
)
def test_what_cannot_be_rebuilt_is_refused_with_what_to_do(options, cause, tmp_path):
    model_for(net_arch=[3], **options).save(tmp_path / "model.zip")
    with pytest.raises(BadInput, match=f"{cause}.*file.py:name"):
        load_agent(tmp_path / "model.zip")


def test_training_under_vec_normalize_is_pointed_out(tmp_path):
    model = MaskablePPO("MlpPolicy", VecNormalize(SB3VecEnv("coup", 2)), n_steps=2, batch_size=4, n_epochs=1)
    model.learn(4).save(tmp_path / "model.zip")
    with pytest.warns(UserWarning, match="VecNormalize"):
        load_agent(tmp_path / "model.zip")


@pytest.mark.parametrize("history", [0, 64])  # NumPy prints only the ends of the longer bounds
@pytest.mark.parametrize("as_zip", [False, True])
def test_wrappers_that_rescale_observations_are_noticed(history, as_zip, tmp_path):
    def load(model):
        model.save(tmp_path / "model.zip")
        return load_agent(tmp_path / "model.zip" if as_zip else model)

    env, small = gymnasium.make(gym_id("coup"), history=history), {"net_arch": [], "ortho_init": False}
    with pytest.warns(UserWarning, match="RescaleObservation"):
        load(MaskablePPO("MlpPolicy", RescaleObservation(env, np.float32(0), np.float32(1)), policy_kwargs=small))
    model = MaskablePPO("MlpPolicy", NormalizeObservation(env), policy_kwargs=small)
    with pytest.raises(BadInput, match="NormalizeObservation"):
        load(model)
    model.observation_space = env.observation_space  # as the message advises
    with warnings.catch_warnings(action="error"):
        assert load(model).history == history


def test_other_games_are_refused_by_name(stock, monkeypatch):
    with pytest.raises(BadInput, match="for coup, not coyote"):
        stock.load(stock.data, "coyote")
    with pytest.raises(BadInput, match="fits no known game"):
        stock.with_weights({FIRST: torch.zeros(3, 4)})
    monkeypatch.setitem(engine._GAMES, "twin-v0", dataclasses.replace(get_game("coup"), name="twin"))
    with pytest.raises(BadInput, match="fits coup and twin"):
        stock.load(stock.data, None)


def test_cut_off_foreign_and_unsound_files_are_refused(stock):
    for data in (b"", b"text", stock.data[:-1], stock.data[: len(stock.data) // 2], zipped({"notes.txt": "hello"})):
        with pytest.raises(BadInput, match=r"model\.zip is not a MaskablePPO zip"):
            stock.load(data)
    for changes, message in (
        ({FIRST: stock.weights[FIRST] * torch.nan}, "NaN"),
        ({FIRST: stock.weights[FIRST][:2]}, "damaged"),
        ({FIRST: stock.weights[FIRST].long()}, "damaged"),
        ({"features_extractor.scale": torch.ones(1)}, "features_extractor.scale"),
    ):
        with pytest.raises(BadInput, match=message):
            stock.with_weights(changes)


def test_no_member_gets_round_the_size_limits(stock, monkeypatch):
    monkeypatch.setattr(sb3_zip, "MAX_POLICY_BYTES", 2**20)
    monkeypatch.setattr(sb3_zip, "MAX_SETTINGS_BYTES", 2**20)
    zeros, one = bytes(2**24), torch.zeros(1)

    def bomb(name, compression=zipfile.ZIP_DEFLATED):
        return zipped(stock.members | {name: zeros}, compression)

    def understated(data):
        return data.replace(struct.pack("<I", len(zeros)), struct.pack("<I", 100))

    def policy(content):
        return zipped(stock.members | {"policy.pth": content})

    def expanded(inputs, width):
        layer = {FIRST: one.expand(width, inputs), FIRST.replace("weight", "bias"): one.expand(width)}
        return policy(saved(dict(stock.weights) | layer | {"action_net.weight": one.expand(36, width)}))

    storage = stock.index.replace("data.pkl", "data/0")
    nested_keys = b"\x80\x02}K\0q\0" + b"h\0\x86q\0" * 200 + b"K\0s."  # hashing this key would take 2**200 steps
    cases = [
        (bomb("data"), "too large"),
        (bomb("policy.pth"), "too large"),
        (understated(bomb("policy.pth")), "damaged"),
        (understated(bomb("policy.pth", zipfile.ZIP_BZIP2)), "damaged"),
        (policy(zipped(stock.inner | {storage: zeros}, zipfile.ZIP_DEFLATED)), "too large"),
        (zipped(stock.members | {str(number): "" for number in range(5000)}), "too large"),
        (zipped(stock.members | {"data": "[" + "[]," * 300_000 + "0]"}), "too large"),
        (zipped(stock.members | {"data": "[" * 100_000}), "damaged"),
        (expanded(232, 10**6), "too large"),
        (expanded(10**9, 3), "too large"),
        (policy(zipped(stock.inner | {stock.index: nested_keys})), "damaged"),
    ]
    tracemalloc.start()
    try:
        for data, message in cases:
            with pytest.raises(BadInput, match=message):
                stock.load(data)
        assert tracemalloc.get_traced_memory()[1] < len(zeros) / 2
    finally:
        tracemalloc.stop()


fuzz = settings(max_examples=120, derandomize=True, deadline=None, database=None)
edits = st.lists(st.tuples(st.integers(0, 2**20), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=3)
values = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "\x1b[2J", "<class 'x.Box'>"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([":type:", "activation_fn"]), inner),
    max_leaves=3,
)


def edited(data, changes, last=None):
    """`data` with a few bytes replaced, among its `last` ones."""
    for place, length, new in changes:
        start = len(data) - 1 - place % min(last or len(data), len(data))
        data = data[:start] + new + data[start + length :]
    return data


def loads_or_is_refused(load, *arguments):
    try:
        agent = load(*arguments)
    except BadInput as error:
        assert "model.zip" in str(error) and str(error).isprintable() and len(str(error)) < 1000
    else:
        seen = next(positions("coup", {}, 0, agent.history))
        assert seen.observe(seen.to_act)["action_mask"][agent.act(seen.observe(seen.to_act))]


@fuzz
@given(edits, st.sampled_from(["outer directory", "inner directory", "index", "data"]))
def test_damaged_bytes_load_or_are_refused(stock, changes, part):
    if part == "outer directory":
        loads_or_is_refused(stock.load, edited(stock.data, changes, last=500))
    elif part == "inner directory":
        loads_or_is_refused(stock.with_member, "policy.pth", edited(stock.members["policy.pth"], changes, last=1000))
    elif part == "index":
        loads_or_is_refused(stock.with_index, edited(stock.inner[stock.index], changes))
    else:
        loads_or_is_refused(stock.with_member, "data", edited(stock.members["data"], changes))


@fuzz
@given(st.sampled_from(["policy_class", "policy_kwargs", "observation_space", "action_space", None]), values)
def test_any_settings_load_or_are_refused(stock, key, value):
    data = value if key is None else json.loads(stock.members["data"]) | {key: value}
    loads_or_is_refused(stock.with_member, "data", json.dumps(data))
