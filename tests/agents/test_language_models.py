"""`llm:MODEL` and TextAgent, against a mock server."""

import csv
import json
import pickle
import sys
import time

import pytest
from mock_server import KEY, any_move

import bluff_envs
from bluff_envs import BadInput, LanguageModel, Table, TextAgent, evaluate, load_agent
from bluff_envs.agents import language_model
from bluff_envs.cli import main
from bluff_envs.replays.storage import read_replays

pytestmark = pytest.mark.filterwarnings("ignore:Where .* gives no legal move")
SMALL = {"against": "honest", "players": 2, "games": 6}


def decide(agent, **options):
    return load_agent(agent, "coup", seed=1).sit()(Table("coup", 3, seed=1, **options))


def run(*words):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, words)])
    return ended.value.code


def test_requests_and_tokens_are_those_that_the_server_saw(llm, tmp_path, capsys):
    language_model.spent.clear()
    files = [x for kind in ("json", "csv", "html", "replays") for x in (f"--{kind}", tmp_path / kind)]
    llm.reply = lambda prompt, seed: f"The key is {KEY}.\n{any_move(prompt, seed)}"
    assert run("evaluate", "llm:tiny", "--against", "honest", "--players", 2, "--games", 4, *files) == 0
    count, (out, err) = len(llm.requests), capsys.readouterr()
    usage = {"requests": count, "refused": 0, "failed": 0, "prompt_tokens": 100 * count, "completion_tokens": 7 * count}
    assert json.loads((tmp_path / "json").read_text())["results"][0]["usage"] == usage
    assert next(csv.DictReader((tmp_path / "csv").read_text().splitlines()))["requests"] == str(count)
    assert "4 games will take about" in err
    assert f"requests {count}, prompt tokens {100 * count:,}" in err and f"In all: {count} requests" in out
    assert not any(KEY in text for text in [out, err, *(file.read_text() for file in tmp_path.iterdir())])
    assert KEY.encode() not in pickle.dumps(load_agent("llm:tiny"))


def test_refused_replies_and_failed_requests_are_counted_apart(llm, tmp_path):
    kinds = {}

    def reply(prompt, seed):
        kinds[seed] = kind = ["refused", "failed", "fine", "fine"][seed % 4]
        return {"refused": None, "failed": 500}.get(kind, any_move(prompt, seed))

    llm.reply = reply
    report = evaluate("llm:tiny", **SMALL, replays=tmp_path / "games.jsonl")
    row, counts = report.results[0], [list(kinds.values()).count(each) for each in ("refused", "failed")]
    assert [row.usage.refused, row.usage.failed] == counts and min(counts) > 0
    assert len(llm.requests) == row.usage.requests + 2 * row.usage.failed, "the client retries twice, and we do not"
    assert row.replaced == row.usage.failed and row.opponent_usage is None
    assert "refused  failed" in str(report)
    moves = [move for replay in read_replays(tmp_path / "games.jsonl") for move in replay.moves if move.requests]
    assert sum(len(move.requests) for move in moves) == row.usage.requests
    assert all(move.note.startswith("I guess.") for move in moves if not move.replaced)
    assert KEY not in (tmp_path / "games.jsonl").read_text()


def test_an_opponents_refusals_show_beside_the_win_rates_that_they_touch(llm):
    llm.reply = lambda prompt, seed: any_move(prompt, seed) if seed % 2 else "Hmm."
    report = evaluate("honest", against="llm:tiny", players=2, games=2)
    assert report.results[0].opponent_usage.refused > 0 and "its opponents' requests" in str(report)
    report = bluff_envs.tournament(["honest", "llm:tiny"], players=2, games=2)
    assert [bool(row.usage) for row in report.ratings] == [row.agent == "llm:tiny" for row in report.ratings]
    assert "Requests in cross-play" in str(report)


@pytest.mark.parametrize(
    ("model", "key", "cause"), [("tiny", "sk-wrong-key", "Incorrect API key"), ("huge", KEY, "huge does not exist")]
)
def test_a_wrong_key_or_model_stops_at_the_first_request(llm, monkeypatch, capsys, model, key, cause):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    assert run("evaluate", f"llm:{model}") == 2
    error = capsys.readouterr().err
    assert len(llm.requests) == 1 and cause in error and key not in error


def test_a_server_that_stays_down_stops_the_run(llm):
    llm.reply = lambda prompt, seed: any_move(prompt, seed) if len(llm.requests) < 3 else 503
    with pytest.raises(BadInput, match="10 requests in a row"):
        evaluate("llm:tiny", **SMALL | {"games": 50})


def test_an_answer_that_is_no_chat_or_is_cut_off_is_not_played(llm):
    llm.reply = lambda *_: {"hello": 1}
    with pytest.raises(BadInput, match="no chat completion"):
        decide("llm:tiny")
    llm.reply = lambda *_: {"choices": [{"message": {"content": "Move: tax"}, "finish_reason": "length"}]}
    with pytest.warns(UserWarning, match="a random one is played"):
        decision = decide("llm:tiny")
    assert decision.replaced and ["cut off" in each.refusal for each in decision.requests] == [True] * 3


def test_what_is_missing_is_named(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(BadInput, match="Set OPENAI_BASE_URL"):
        load_agent("llm:tiny")
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(BadInput, match=r"pip install .*\[openai\]"):
        LanguageModel("tiny", "http://127.0.0.1/never-asked")


def test_a_stored_config_cannot_spend_money(llm, tmp_path):
    (tmp_path / "config.yaml").write_text("opponent: ['llm:tiny']\nsteps: 100")
    with pytest.raises(BadInput, match="is a language model, which a config"):
        bluff_envs.train(tmp_path / "config.yaml", out=tmp_path / "run")
    assert not llm.requests


def test_training_refuses_to_spend_more_than_its_steps(llm, tmp_path):
    with pytest.raises(BadInput, match="costs about a request"):
        bluff_envs.exploit("llm:tiny", steps=10, out=tmp_path / "run")
    assert not llm.requests


def test_a_module_of_the_users_own_called_llm_still_loads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "llm.py").write_text("class Mine:\n    def choose(self, view):\n        return 'tax'\n")
    assert decide("llm:Mine").action == Table("coup", 3, seed=1).move_id("tax")
    del sys.modules["llm"]


def test_the_prompt_and_the_settings_can_be_replaced(llm):
    decide(TextAgent(LanguageModel("tiny", temperature=0.5), prompt="Be bold.\n{answers}"))
    assert llm.requests[0]["messages"][0]["content"].startswith("Be bold.\nMove: income")
    assert llm.requests[0]["temperature"] == 0.5
    assert decide(TextAgent(lambda prompt, seed: prompt, lambda view: view.legal_moves()[0])).note == "income"
    assert load_agent(TextAgent(LanguageModel("tiny", top_p=1), "{answers}")).name == "llm:tiny (top_p=1) (own prompt)"
    assert not decide(LanguageModel("tiny")).replaced
    with pytest.raises(BadInput, match=r"'top_k'.*extra_body"):
        LanguageModel("tiny", top_k=5)
    with pytest.raises(BadInput, match="Its fields are"):
        TextAgent(any_move, "{rulez}")


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        (evaluate, SMALL | {"against": ["honest", "random"], "talk": True}),
        (evaluate, SMALL | {"concurrency": 3, "games": 12}),
        (lambda agent, **more: bluff_envs.tournament([agent, "honest"], **more), {"players": 2, "games": 2}),
        (bluff_envs.benchmark, {"game": "coup", "games": 12, "control_variate": False}),
    ],
)
def test_an_interrupted_run_goes_on_and_asks_for_no_saved_game_again(llm, tmp_path, command, settings):
    def reply(prompt, seed):
        return 401 if len(llm.requests) > limit else f"Say: I have {seed}\n{any_move(prompt, seed)}"

    llm.reply, limit, file = reply, 10**9, tmp_path / "games.jsonl"
    whole, asked = command("llm:tiny", **settings, replays=tmp_path / "whole.jsonl"), len(llm.requests)
    limit = asked + asked * 2 // 3
    with pytest.raises(BadInput):
        command("llm:tiny", **settings, replays=file)
    saved = sum(len(move.requests) for replay in read_replays(file) for move in replay.moves)
    file.write_text((text := file.read_text()) + text[:50])  # as a kill leaves it
    llm.reply = lambda prompt, seed: f"Say: I have {seed}\n{any_move(prompt, seed)}"
    for _ in range(100):  # until the calls that were given up have arrived
        llm.requests = []
        time.sleep(0.02)
        if not llm.requests:
            break
    resumed = command("llm:tiny", **settings, replays=file)
    assert 0 < saved == asked - len(llm.requests)
    assert "not played again" in resumed.record.pop("notes")[0]
    assert resumed.to_dict() | {"notes": []} == whole.to_dict() | {"notes": []}
    assert sorted(file.read_text().splitlines()) == sorted((tmp_path / "whole.jsonl").read_text().splitlines())


def test_other_agents_resume_only_when_told_to(tmp_path):
    asked, file = [], tmp_path / "games.jsonl"
    agent = TextAgent(lambda prompt, seed: asked.append(seed) or any_move(prompt, seed))
    evaluate(agent, **SMALL, replays=file)
    once = len(asked)
    evaluate(agent, **SMALL, replays=file, resume=True)
    assert len(asked) == once
    evaluate(agent, **SMALL, replays=file, resume=True, seed=1)
    evaluate(agent, **SMALL, replays=file)
    assert len(list(read_replays(file))) == 18
    with pytest.raises(BadInput, match="Give their file"):
        evaluate(agent, **SMALL, resume=True)
