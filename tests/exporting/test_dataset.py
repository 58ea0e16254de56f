"""`dataset`."""

import os
import shutil
import threading

import numpy as np
import pytest
from small_runs import ROOT

import bluff_envs
from bluff_envs import BadInput, Table, dataset
from bluff_envs.cli import main
from bluff_envs.replays.format import Replay
from bluff_envs.replays.storage import ReplayWriter, read_replays

SAMPLE = ROOT / "tests" / "samples" / "replays_v1.jsonl"


def check_game(data, number, table, history=0):
    """Play a game's rows again at its table."""
    rows = np.flatnonzero(data["game"] == number)
    for row in rows:
        seat, before = table.to_act, table.event_count
        seen = table.observe(seat, history)
        assert data["seat"][row] == seat and data["players"][row] == table.num_players
        assert (data["observation"][row] == seen["observation"]).all()
        assert (data["action_mask"][row] == seen["action_mask"]).all()
        if "secrets" in data and seat == 0:
            assert (data["secrets"][row] == table.state()[table.game.observation.size :]).all()
        table.play(data["action"][row])
        assert data["bluff"][row] == max([x.bluff for x in table.events()[before:] if x.bluff is not None], default=-1)
    assert table.to_act is None
    assert np.allclose(data["return"][rows], np.array(table.rewards)[data["seat"][rows]])


@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_the_rows_are_the_games_of_the_agents(game, tmp_path, monkeypatch):
    monkeypatch.setattr("bluff_envs.exporting.dataset._TABLES", 8)
    file = tmp_path / "data.npz"
    rows = dataset(["bluffer", "random"], file, game=game, players=[3, 4], games=10, seed=3, history=2, secrets=True)
    data = dict(np.load(file))
    assert len(data["action"]) == rows and (np.diff(data["game"]) >= 0).all() and data["game"][-1] == 19
    assert set(data["bluff"]) == {-1, 0, 1} and data["agent_names"].tolist() == ["bluffer", "random"]
    assert ((data["agent"] == 0) == (data["seat"] == data["game"] % data["players"])).all()
    for number in (0, 9, 10, 19):
        check_game(data, number, Table(game, 3 + number // 10, seed=3, index=number), history=2)


def test_the_rows_of_replays_and_no_hidden_card_unless_asked(tmp_path):
    games, file = tmp_path / "games.jsonl", tmp_path / "data.npz"
    bluff_envs.evaluate("bluffer", against="skeptic", players=3, games=6, options={"copies": 4}, replays=games)
    with ReplayWriter(games) as writer:
        writer.write(Replay.from_moves("coup", {"num_players": 2}, 0, 0, ["a", "b"], [0]))
    with pytest.warns(UserWarning, match="Unfinished games were left out: 1"), pytest.raises(SystemExit) as ended:
        main(["dataset", str(games), "--out", str(file)])
    assert ended.value.code == 0
    data = dict(np.load(file))
    assert "secrets" not in data and "seed" not in str(data["about"])
    for number, replay in enumerate(list(read_replays(games))[:6]):
        check_game(data, number, next(replay.tables()))
        own = data["game"] == number
        assert data["agent_names"][data["agent"][own]].tolist() == [replay.agents[seat] for seat in replay.seats]


def test_it_writes_what_version_1_held(tmp_path):
    dataset(SAMPLE, tmp_path / "a.npz", game="coup")
    sample, now = np.load(ROOT / "tests" / "samples" / "dataset_v1.npz"), np.load(tmp_path / "a.npz")
    assert sample["format_version"] == 1 and all(np.array_equal(sample[name], now[name]) for name in sample)


def test_mistakes_leave_the_file_as_it_was(tmp_path):
    class Fails:
        def act(self, observation):
            raise BadInput("mine")

    file, replays = tmp_path / "a.npz", SAMPLE
    dataset("random", file, games=2)
    before = file.read_bytes()
    np.savez(tmp_path / "mine.npz", bluff=1)
    for sources, out, keywords, cause in [
        (Fails, file, {}, "mine"),
        (replays, file, {}, "Pick one with --game"),
        (replays, file, {"games": 5}, "leave out games"),
        ([replays, "honest"], file, {}, "leave out agents"),
        (["honest"] * 3, file, {"players": 2}, "no room"),
        ("honest", tmp_path / "a.csv", {}, "ends in .npz"),
        ("honest", tmp_path / "mine.npz", {}, "would overwrite"),
    ]:
        with pytest.raises(BadInput, match=cause):
            dataset(sources, out, **keywords)
    assert file.read_bytes() == before and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("kind", ["file", "pipe"][: 1 + hasattr(os, "mkfifo")])
def test_the_whole_games_of_a_cut_file_or_pipe_are_written(tmp_path, kind):
    source, line = tmp_path / "games", SAMPLE.read_bytes().splitlines(keepends=True)[0]
    if kind == "pipe":
        os.mkfifo(source)
        threading.Thread(target=source.write_bytes, args=(line * 2 + line[:300],), daemon=True).start()
    else:
        source.write_bytes(line * 2 + line[:300])
    with pytest.warns(UserWarning, match="cut off"):
        dataset(source, tmp_path / "a.npz", progress=True)
    assert set(np.load(tmp_path / "a.npz")["game"]) == {0, 1}


def test_a_deleted_folder_is_made_again_and_a_killed_attempt_is_cleaned_up(tmp_path, monkeypatch):
    monkeypatch.setattr("bluff_envs.exporting.dataset._TABLES", 1)
    out = tmp_path / "folder" / "a[1].npz"

    class Deletes:
        def act(self, observation):
            shutil.rmtree(out.parent, ignore_errors=True)
            return observation["action_mask"].argmax()

    assert dataset(Deletes, out, games=2) == len(np.load(out)["action"])
    for name in (out.name, "other.npz"):
        out.with_name(f".{name}.0123abcd.partial").touch()
    dataset("random", out, games=1)
    assert {each.name for each in out.parent.iterdir()} == {out.name, ".other.npz.0123abcd.partial"}
