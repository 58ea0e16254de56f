import json

import pytest
from small_runs import ROOT

import bluff_envs
from bluff_envs.cli import main

ENDGAME = "{start: 0, coins: [7, 12], hands: [[Duke], null], lost: [[duke], [captain]]}"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["advise", "--worlds", "200", *map(str, arguments)])
        return ended.value.code, *capsys.readouterr()

    return run


def test_it_shows_moves_win_rates_and_beliefs(run):
    status, output, _ = run("--setup", ENDGAME)
    assert status == 0
    assert "What champion-v2 would play as player_0" in output and "player_1 holds duke: " in output
    advice = json.loads(run("--setup", ENDGAME, "--json")[1])
    moves = {each["move"]: each for each in advice["moves"]}
    assert (moves["coup player_1"]["win_rate"], moves["income"]["win_rate"]) == (1, 0)
    assert sum(each["probability"] for each in advice["moves"]) == pytest.approx(1)
    assert advice["beliefs"]["player_1 holds"]["duke"] == pytest.approx(1 / 12, abs=0.05)
    sample = json.loads((ROOT / "tests" / "samples" / "advice_v1.json").read_text(encoding="utf-8"))
    assert (advice.keys(), advice["moves"][0].keys()) == (sample.keys(), sample["moves"][0].keys())


@pytest.mark.parametrize(("bid", "stands"), [(-15, 1), (80, 0)])
def test_in_coyote_it_says_how_likely_the_bid_is_to_stand(run, tmp_path, bid, stands):
    (tmp_path / "setup.yaml").write_text("\ufeffstart: 0\r\ncards: [-5, hidden, ?]\r\n", encoding="utf-8")
    assert run("--game", "coyote", "--setup", "setup.yaml", "--moves", f"bid {bid}", "--json", "a.json")[0] == 0
    assert json.loads((tmp_path / "a.json").read_text())["beliefs"][f"the bid of {bid}"] == {"stands": stands}


def test_a_point_in_a_replay_is_seen_from_one_seat(run):
    bluff_envs.evaluate("honest", against="honest", players=2, games=2, replays="games.jsonl")
    advice = json.loads(run("games.jsonl", "pretrained", "--number", 2, "--at", 3, "--seat", 1, "--json")[1])
    assert (advice["agent"], advice["seat"]) == ("pretrained", 1)
    assert set(advice["position"]["hands"][0]) == {"hidden"}
    assert "--at and a number" in run("games.jsonl")[2]


def test_a_setup_may_be_json_with_tabs_and_is_never_overwritten(run, tmp_path):
    (tmp_path / "setup.json").write_text('{\n\t"start": 1,\n\t"coins": [2, 9]\n}')
    assert json.loads(run("--setup", "setup.json", "--json")[1])["position"]["coins"] == [2, 9]
    assert "would overwrite the setup" in run("--setup", "setup.json", "--json", "setup.json")[2]


def test_a_searching_agents_budget_counts():
    advice = bluff_envs.advise(bluff_envs.Table("coup", 2, 1, {"start": 0}), 0, "pretrained+search:worlds=5,weight=0")
    assert advice.worlds == 5 and min(each.error for each in advice.moves) > 0.3
    assert [x.with_search for x in advice.moves] == pytest.approx([x.probability for x in advice.moves], abs=1e-5)


def test_a_card_that_the_moves_need_is_dealt(run):
    moves = "tax, challenge, reveal contessa"
    assert run("--setup", "{start: 1, hands: [[duke, duke], null]}", "--moves", moves)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--setup", "{hands: [[duke, duke], [duke, duke]]}"], "'duke' 4 times"),
        (["--setup", "{start: 0}", "--moves", "coup player_1"], "Move 1: 'coup player_1' is not a legal move"),
        (["--setup", ENDGAME, "--moves", "coup player_1"], "The game is over"),
        (["--setup", "{start: 0"], "not valid YAML"),
        (["--at", "3"], "replay file"),
        (["--seat", "4"], "seat must be"),
    ],
)
def test_an_impossible_position_is_refused_with_the_reason(run, arguments, reason):
    status, _, error = run(*arguments)
    assert status == 2 and reason in error


def test_a_users_game_gets_beliefs_from_what_it_conceals(kuhn):
    advice = bluff_envs.advise(bluff_envs.Table("kuhn", seed=1), 0, "random", worlds=100)
    assert list(advice.beliefs) == ["cards[1] is"]
    assert list(advice.beliefs["cards[1] is"].values()) == pytest.approx([0.5, 0.5], abs=0.1)
