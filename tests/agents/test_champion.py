"""`champion`, which in Coup has a separate network for tables of two."""

import json
import pickle
import shutil

import gymnasium
import numpy as np
import pytest
from small_runs import ROOT, SMALL, same_actor, small_run

import bluff_envs
from bluff_envs import Table, TableBatch, load_agent
from bluff_envs.agents.by_players import ByPlayers
from bluff_envs.cli import main
from bluff_envs.replays.storage import read_replays
from bluff_envs.training.released import stored_config
from bluff_envs.training.request import Request

FOLDER = ROOT / "bluff_envs" / "agents" / "champion-v2"
PARTS = {2: FOLDER / "coup-duel.safetensors", 3: FOLDER / "coup.safetensors"}


@pytest.mark.slow
@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_it_is_small_and_above_par_against_the_simple_bots(game):
    assert 0 < sum(file.stat().st_size for file in FOLDER.glob(f"{game}*.safetensors")) <= 4_000_000
    sizes = [bluff_envs.get_game(game).players[0], 4]
    results = bluff_envs.evaluate(
        "champion", game=game, against=["honest", "skeptic"], players=sizes, games=1000
    ).results
    assert [row for row in results if row.low <= row.par] == []


@pytest.mark.parametrize(
    "file", sorted(FOLDER.parent.glob("champion-*/*.safetensors")), ids=lambda file: f"{file.parent.name}/{file.stem}"
)
def test_each_network_was_made_by_the_config_beside_it_and_never_met_the_expert(file):
    shipped = Request.of(file.with_suffix(".yaml"), [], {}).resolve()
    used = stored_config(load_agent(file).training["config"])
    assert used == shipped.model_copy(update={"net_arch": used.net_arch} if shipped.init else {})
    assert "expert" not in json.dumps(used.model_dump())


def test_each_table_size_is_played_by_its_own_network():
    champion = pickle.loads(pickle.dumps(load_agent("champion", seed=1)))
    batch = TableBatch("coup", 200, num_players=[2, 3], seed=1)
    for _ in range(40):  # until some tables of three have only two players left
        batch.step(champion.act_batch(batch.observations, batch.masks))
    assert (batch.alive[1::2].sum(axis=1) == 2).any()
    champion.seed(5)
    actions = champion.act_batch(batch.observations, batch.masks)
    for size, file in PARTS.items():
        part, own = load_agent(file, seed=5), batch.num_players == size
        assert (part.act_batch(batch.observations, batch.masks) == actions).tolist().count(False) > 0
        assert (part.with_seed(5).act_batch(batch.observations, batch.masks) == actions)[own].all()
        seen = Table("coup", size, seed=1, setup={"start": 0}).observe(0)
        assert np.array_equal(champion.probabilities(seen), part.probabilities(seen))


@pytest.mark.slow
def test_reports_replays_and_runs_record_the_pinned_name(tmp_path, capsys):
    report = bluff_envs.evaluate("Champion", against="champion", players=2, games=2, replays=tmp_path / "games.jsonl")
    assert (report.results[0].agent, report.results[0].against) == ("champion-v2", "champion-v2")
    assert "evaluate champion-v2 --game coup --against champion-v2" in report.record["command"]
    assert all(
        name.startswith("champion-v2") for replay in read_replays(tmp_path / "games.jsonl") for name in replay.agents
    )
    with pytest.raises(SystemExit, match="0"):
        main(["replay", str(tmp_path / "games.jsonl"), "--out", str(tmp_path / "page.html")])
    assert "champion" not in capsys.readouterr().err

    run = small_run(tmp_path / "run", opponent="champion", steps=500)
    assert run.config["opponent"] == ["champion-v2"]
    assert bluff_envs.train(out=run.path, resume=True, steps=2000, quiet=True).finished
    assert gymnasium.make("bluff_envs/Coup-v0", opponents="champion").reset(seed=1)[1]["action_mask"].any()


@pytest.mark.parametrize("size", PARTS)
def test_init_and_exploit_start_from_the_network_of_the_table_size(tmp_path, size):
    idle = {key: value for key, value in SMALL.items() if key != "net_arch"} | {"steps": 1, "learning_rate": 0}
    bluff_envs.train(init="champion", players=size, out=tmp_path / "run", quiet=True, **idle)
    report = bluff_envs.exploit("champion", attacker="reader", players=size, games=2, out=tmp_path / "attack", **idle)
    assert report.record["exploit"]["init"] == "champion-v2"
    shutil.copy(PARTS[size], tmp_path / "agent.safetensors")
    assert same_actor(tmp_path, tmp_path / "run")
    assert same_actor(tmp_path, tmp_path / "attack")


def test_an_agent_may_have_a_network_for_any_size_of_table():
    usual, pair = (load_agent(PARTS[size]) for size in (3, 2))
    own = {2: pair, 5: load_agent("pretrained")}
    agent, batch = ByPlayers(usual, own, 0), TableBatch("coup", 10, num_players=[2, 3, 4, 5, 6], seed=1)
    together = agent.probabilities_batch(batch.observations, batch.masks)
    for size in range(2, 7):
        rows, network = batch.num_players == size, own.get(size, usual)
        assert agent.for_players([size, size]) is network
        assert together[rows] == pytest.approx(
            network.probabilities_batch(batch.observations, batch.masks)[rows], abs=1e-6
        )
    assert agent.for_players([2, 5]) is usual
    assert agent.training["duel"] == pair.training


def test_a_game_without_one_says_so(kuhn):
    with pytest.raises(bluff_envs.BadInput, match="no champion-v2 agent for kuhn"):
        load_agent("champion", "kuhn")


def test_a_users_own_run_called_champion_still_loads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "champion").mkdir()
    with pytest.raises(bluff_envs.BadInput, match="write champion-v2"):
        load_agent("champion")
    run = small_run("champion", steps=1)
    assert load_agent("champion").training["steps"] == run.steps
    assert load_agent("champion-v2").training["steps"] > 10**6


def test_a_run_against_an_older_champion_resumes_with_its_first_command(tmp_path):
    small_run(tmp_path, opponent="champion-v1", steps=1)
    with pytest.raises(bluff_envs.BadInput, match="cannot resume"):
        small_run(tmp_path, opponent="champion-v2", steps=1, resume=True)
    assert small_run(tmp_path, opponent="champion", steps=1, resume=True).config["opponent"] == ["champion-v1"]
