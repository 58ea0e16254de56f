"""What the release faad7db stored opens whole. samples.py wrote the files, and these tests use only public names."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from release import samples
from release.server import Seat, serving
from sb3_contrib import MaskablePPO

import bluff_envs
from bluff_envs.adapters import SB3VecEnv
from bluff_envs.arena.replays import read_replays

RELEASED = Path(__file__).parents[1] / "samples" / "faad7db"
STOPPED_RUNS = ["default_run", "duel_keys_run"]
STOPPED_AFTER = 4
"""Rows of metrics."""


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))


def rows_of(file):
    return list(csv.DictReader(Path(file).read_text(encoding="utf-8").splitlines()))


def json_of(file):
    return json.loads(Path(file).read_text(encoding="utf-8"))


def assert_same_training(found, released):
    """The loss holds every coefficient, and the number of steps depends on the opponents."""
    assert len(found) == len(released) > 0
    for row, expected in zip(found, released, strict=True):
        keys = [key for key in expected if key.startswith("train/") or key == "time/total_timesteps"]
        expected = {key: float(expected[key]) for key in keys}
        assert {key: float(row[key]) for key in keys} == pytest.approx(expected, abs=1e-5)


def arrays_in(file):
    """Whatever they are called."""
    return sorted(each.tobytes() for each in safetensors.numpy.load_file(file).values())


@pytest.mark.parametrize("run", STOPPED_RUNS)
def test_a_stopped_run_is_read_and_written_back_whole(run):
    assert bluff_envs.train(out=run, resume=True, steps=1, quiet=True).finished
    assert arrays_in(f"{run}/state.safetensors") == arrays_in(RELEASED / run / "state.safetensors")


@pytest.mark.parametrize("run", STOPPED_RUNS)
def test_a_stopped_run_goes_on_as_the_release_would(run):
    """SOAP's steps differ between processors, so with it only the first update is compared."""
    assert len(rows_of(f"{run}/metrics.csv")) == STOPPED_AFTER
    finished = bluff_envs.train(out=run, resume=True, quiet=True)
    assert finished.finished and finished.steps >= 3000
    end = STOPPED_AFTER + 1 if finished.config["optimizer"] == "soap" else None
    assert_same_training(rows_of(f"{run}/metrics.csv")[:end], rows_of(f"{run}_finished.csv")[:end])


@pytest.mark.parametrize(
    ("config", "settings", "run", "rows"),
    [
        ("default_run/config.yaml", {}, "default_run", 1),
        ("duel_keys_run/config.yaml", {}, "duel_keys_run", None),
        ("duel_keys.yaml", samples.ADAM, "duel_keys_run", None),
    ],
)
def test_a_config_keeps_its_recipe(config, settings, run, rows):
    bluff_envs.train(config, out="again", quiet=True, **settings)
    assert_same_training(rows_of("again/metrics.csv")[:rows], rows_of(f"{run}_finished.csv")[:rows])


def test_a_finished_run_keeps_its_evaluations_when_it_is_extended():
    released = rows_of("run/evaluations.csv")
    assert bluff_envs.load_agent("run/best.safetensors").training["best_at"] in (1500, 3000)
    bluff_envs.train(out="run", resume=True, steps=4500, quiet=True)
    *kept, added = rows_of("run/evaluations.csv")
    assert [{key: row[key] for key in released[0]} for row in kept] == released
    assert added["steps"] == "4500"


@pytest.mark.slow
def test_a_half_finished_sweep_finishes():
    finished, stopped = Path("sweep/gamma=0.9/seed-0"), Path("sweep/gamma=0.9/seed-1")
    sweep = bluff_envs.sweep(out="sweep", **samples.SWEEP)
    assert (len(sweep.runs), sweep.failed) == (4, {})
    assert sorted(Path("sweep").glob("*/seed-*")) == sorted(
        Path(run.path).resolve().relative_to(Path.cwd()) for run in sweep.runs
    )
    assert arrays_in(finished / "state.safetensors") == arrays_in(RELEASED / finished / "state.safetensors")
    before, after = rows_of(RELEASED / stopped / "metrics.csv"), rows_of(stopped / "metrics.csv")
    assert len(after) > len(before) > 0
    assert [row["time/time_elapsed"] for row in after[: len(before)]] == [row["time/time_elapsed"] for row in before]
    groups = bluff_envs.compare(sweep, against="random", players=2, games=2).groups
    assert [group.seeds for group in groups] == [[0, 1], [0, 1]]


def key_paths(value, path=""):
    """Of a JSON value, but not of the parts whose keys are data."""
    if isinstance(value, list):
        return {found for each in value for found in key_paths(each, path)}
    if not isinstance(value, dict) or path.endswith(("by_card", "versions")):
        return {path}
    return {found for key, each in value.items() for found in key_paths(each, f"{path}/{key}")}


@pytest.mark.slow
def test_reports_keep_their_keys_and_columns():
    shutil.rmtree("exploiter")
    samples.write_reports("run", "sweep")
    for kind in ("evaluation", "tournament", "comparison", "exploitation"):
        released, found = json_of(RELEASED / f"{kind}.json"), json_of(f"{kind}.json")
        assert (found["format"], found["format_version"]) == (released["format"], 1)
        assert [each for each in key_paths(released) - key_paths(found) if "/config/duel_" not in each] == []
        columns = {each for each in rows_of(RELEASED / f"{kind}.csv")[0] if not each.startswith(("claims_", "bluffs_"))}
        assert columns - rows_of(f"{kind}.csv")[0].keys() == set()


def test_an_exploiter_is_scored_again_without_training():
    report = bluff_envs.exploit("honest", out="exploiter", resume=True, **samples.EXPLOIT)
    assert arrays_in("exploiter/state.safetensors") == arrays_in(RELEASED / "exploiter" / "state.safetensors")
    assert report.results[0].wins == json_of("exploitation.json")["results"][0]["wins"]


@pytest.mark.parametrize("file", ["exported.zip", "callback.zip"])
def test_a_zip_is_the_same_network_here_and_in_maskable_ppo(file):
    batch = bluff_envs.TableBatch("coup", 8, seed=1)
    ours = bluff_envs.load_agent(file).probabilities_batch(batch.observations, batch.masks)
    model = MaskablePPO.load(file, SB3VecEnv("coup", 2), n_steps=4, batch_size=8)
    theirs = model.policy.get_distribution(torch.tensor(batch.observations), batch.masks.astype(bool))
    assert theirs.distribution.probs.detach().numpy() == pytest.approx(ours, abs=1e-5)
    assert model.learn(8).num_timesteps == 8


def test_an_exported_zip_holds_its_run_and_may_be_replaced():
    seen = bluff_envs.Table("coup", seed=1, setup={"start": 0}).observe(0)
    exported, run = (bluff_envs.load_agent(each).probabilities(seen) for each in ("exported.zip", "run"))
    assert exported == pytest.approx(run, abs=1e-6)
    assert bluff_envs.export("run", "exported.zip").name == "exported.zip"


def test_the_servers_replays_give_the_same_dataset():
    bluff_envs.dataset("served/games.jsonl", "again.npz", history=2, secrets=True)
    with np.load("dataset.npz") as released, np.load("again.npz") as found:
        for name in released.keys() - {"about"}:
            assert (found[name].dtype, found[name].tolist()) == (released[name].dtype, released[name].tolist()), name
        assert key_paths(json.loads(str(released["about"]))) <= key_paths(json.loads(str(found["about"])))


def summary(state):
    seats = [(seat["name"], seat["agent"], seat["wins"]) for seat in state["seats"]]
    hand = [card["label"] for card in state["frames"][-1]["board"]["seats"][0]["cards"]]
    return state["number"], state["at"], seats, hand, [move["choices"] for move in state["moves"]]


@pytest.mark.slow
def test_the_servers_tables_go_on_through_every_released_route():
    stored = json_of("served_seats.json")
    with serving("served") as client:
        host = Seat(client, stored["playing"])
        state = host.wait_until("moves")
        assert summary(state) == summary(stored["state"])
        assert host.get("bluffs").json() and host.get("hint").json()
        host.move(state)
        stale = host.request("POST", "move", json={"number": state["number"], "at": state["at"], "move": 0})
        assert stale.status_code == 409 and stale.json()["error"]
        assert sum(seat["wins"] for seat in host.finish()["seats"]) == 2
        assert host.get("ending").json() and "<html" in host.get("replay-page").text
        assert host.get("replay").json()["format"] == "bluff_envs.replay"
        host.post("rematch", number=2)
        assert host.wait_until("moves", "over")["number"] == 3

        host, table = Seat(client, stored["waiting"]), f"/api/tables/{stored['waiting']['id']}"
        assert len(client.get(table).json()["seats"]) == 3
        guest = client.post(f"{table}/join", json={"name": "Guest"}).json()
        assert (guest["seat"], guest.keys() >= {"token"}) == (1, True)
        for agent in ("honest", None):
            host.post("hand-over", seat=0, agent=agent)
            assert host.get("state").json()["seats"][0]["agent"] == agent
        assert host.request("POST", "offer", json={"seat": 1}).status_code == 403  # the guest is not away
        host.post("close")
        assert client.get(table).status_code == 404

        games = client.get("/api/games").json()["games"]
        assert {"coup-v0", "coyote-v0"} <= {game["id"] for game in games if game["agents"] and "variants" in game}
        opened = client.post("/api/tables", json={"game": "coup", "name": "Host", "seats": ["human", "champion"]})
        assert Seat(client, opened.json()).get("state").json()["seat"] == opened.json()["seat"]
    assert len(list(read_replays("served/games.jsonl"))) >= 2
