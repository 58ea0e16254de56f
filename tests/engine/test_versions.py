"""A second version of a game lives beside the first."""

import copy
import dataclasses
import pickle

import gymnasium
import pettingzoo
import pytest
from small_runs import small_run
from stable_baselines3.common.callbacks import CheckpointCallback

import bluff_envs
from bluff_envs import BadInput, Table, get_game
from bluff_envs.engine import game as engine
from bluff_envs.replays.storage import read_replays

V0 = get_game("coup")
# The same spaces and record, so that only the version can tell them apart. Its games end after one turn.
OPTIONS = [dataclasses.replace(each, default=1) if each.name == "max_turns" else each for each in V0.options]
V1 = dataclasses.replace(V0, version=1, options=OPTIONS)


@pytest.fixture
def v1(monkeypatch):
    monkeypatch.setattr(engine, "_GAMES", dict(engine._GAMES))
    monkeypatch.setitem(vars(V1), "kernels", V0.kernels)  # spares the compiling
    yield bluff_envs.register_game(V1)
    del gymnasium.registry["bluff_envs/Coup-v1"]
    for name in ("aec_registry", "parallel_registry"):
        getattr(pettingzoo, name, {}).pop("bluff_envs/coup-v1", None)


def test_names_and_ids(v1):
    assert [get_game(name) for name in ("coup", "coup-v0", "Coup_v0", "coup-v1", "coup_v1")] == [V0, V0, V0, v1, v1]
    assert bluff_envs.coup_v0.env().game is V0
    for game in (V0, v1):
        assert gymnasium.make(f"bluff_envs/Coup-v{game.version}", opponents="random").unwrapped.game is game
        assert gymnasium.make_vec(f"bluff_envs/Coup-v{game.version}", opponents="random").game is game
        if hasattr(pettingzoo, "make"):
            assert pettingzoo.make("aec", f"bluff_envs/coup-v{game.version}").unwrapped.game is game
    with pytest.raises(BadInput, match="coup v2 is not registered, only v0, v1"):
        get_game("coup-v2")
    with pytest.raises(BadInput, match="coup-v1 is already registered"):
        bluff_envs.register_game(dataclasses.replace(v1))
    with pytest.raises(BadInput, match="no pretrained agent for coup-v1"):
        bluff_envs.load_agent("pretrained", v1)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_copies_and_pickles_keep_the_version(v1, duplicate):
    for game in (V0, v1):
        assert duplicate(game) is game
        for thing in (Table(game), bluff_envs.adapters.env(game), bluff_envs.load_agent("random", game)):
            assert duplicate(thing).game is game


def test_a_game_that_is_not_registered_never_turns_into_one_that_is(tmp_path):
    stranger = dataclasses.replace(V0, options=OPTIONS)
    assert copy.deepcopy(stranger) is stranger
    for store in (lambda: pickle.dumps(stranger), lambda: small_run(tmp_path, game=stranger)):
        with pytest.raises(BadInput, match="not registered"):
            store()


@pytest.mark.slow
def test_runs_checkpoints_reports_and_replays_keep_the_version(v1, tmp_path, monkeypatch):
    run = small_run(tmp_path / "run", game=v1, bots={}, steps=500, callback=CheckpointCallback(16, str(tmp_path)))
    assert bluff_envs.train(out=run.path, resume=True, steps=1500, quiet=True).config["game"] == "coup-v1"
    for file in (run, next(tmp_path.glob("*.zip"))):
        assert bluff_envs.load_agent(file).game is v1
        with pytest.raises(BadInput, match="an agent for coup-v1, not coup-v0"):
            bluff_envs.load_agent(file, "coup")
    with pytest.raises(BadInput, match="an agent for coup, not coup-v1"):
        bluff_envs.evaluate(bluff_envs.load_agent("pretrained"), game=v1)

    report = bluff_envs.evaluate(run, against="random", players=3, games=3, replays=tmp_path / "games.jsonl")
    assert report.record["game_version"] == 1
    assert "--game coup-v1" in report.record["command"]
    assert {table.game for replay in read_replays(tmp_path / "games.jsonl") for table in replay.tables()} == {v1}

    monkeypatch.delitem(engine._GAMES, "coup-v1")
    for read in (
        lambda: bluff_envs.load_agent(run),
        lambda: list(read_replays(tmp_path / "games.jsonl")),
        lambda: bluff_envs.train(out=run.path, resume=True),
    ):
        with pytest.raises(BadInput, match="coup v1 is not registered"):
            read()
