"""Behaviour as an outcome: its intervals, the table of claims, matches, and comparisons."""

import csv
import dataclasses
import json
from collections import Counter

import numpy as np
import pytest
from random_play import interpreted
from small_runs import SMALL

import bluff_envs
from bluff_envs import BadInput, evaluate
from bluff_envs.arena import behaviour
from bluff_envs.arena.replays import read_replays
from bluff_envs.engine import CAUGHT, UPHELD, emit
from bluff_envs.engine import game as registry
from bluff_envs.games.coup import rules
from bluff_envs.reports.intervals import linearised, over_deals
from bluff_envs.reports.rows import RATES


def rows_of(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("deals", [20, 300])
def test_the_interval_of_a_rate_covers_though_a_deals_claims_go_together(deals):
    rng, widths, covered = np.random.default_rng(0), [], 0
    for _ in range(400):
        claims = rng.poisson(rng.gamma(2, 8, deals))
        _, low, high = over_deals(linearised(rng.binomial(claims, rng.beta(0.6, 1.4, deals)), claims))
        covered += low <= 0.3 <= high
        widths.append(high - low)
    assert covered / 400 > 0.93 and np.mean(widths) < 1.8 / np.sqrt(deals)


def test_every_rate_has_an_interval_in_each_result_and_over_them_all(monkeypatch):
    keywords = {"against": ["skeptic", "bluffer"], "players": 3, "games": 300}
    report = evaluate("bluffer", **keywords)
    (pooled,), parts = report.behaviour, [row.behaviour for row in report.results]
    assert pooled.behaviour.bluffs == sum(each.bluffs for each in parts)
    for each in (pooled.behaviour, *parts):
        assert all(each[f"{rate}_low"] <= each[rate] < each[f"{rate}_high"] for rate in RATES)
        duke = each.by_card["duke"]
        assert duke.bluff_rate_low < duke.bluff_rate < duke.bluff_rate_high
    assert parts[0].right == 0 and parts[0].right_rate_high > 3 / parts[0].challenges, "the rule of three"
    assert f"{100 * pooled.behaviour.bluff_rate_low:.1f} to" in str(report)

    monkeypatch.setattr(behaviour, "GROUPS", 50)
    grouped = evaluate("bluffer", **keywords).behaviour[0].behaviour
    assert grouped.bluff_rate == pooled.behaviour.bluff_rate
    assert grouped.bluff_rate_high == pytest.approx(pooled.behaviour.bluff_rate_high, abs=0.03)


@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_the_table_of_claims_agrees_with_the_counts(game, tmp_path):
    keywords = {"game": game, "against": "skeptic", "players": 3, "variant": "base", "games": 30}
    result = evaluate("bluffer", claims=tmp_path / "claims.csv", **keywords).results[0]
    rows = rows_of(tmp_path / "claims.csv")
    own, counts = [row for row in rows if row["agent"] == "bluffer"], result.behaviour
    assert [row["evaluated"] for row in rows] == [str(int(row["agent"] == "bluffer")) for row in rows]
    totals = [sum(int(row[key]) for row in own) for key in ("bluff", "caught")]
    assert [len(own), *totals] == [counts.claims, counts.bluffs, counts.caught]
    assert len({(row["deal"], row["seat"]) for row in own if row["won"] == "1"}) == result.wins
    assert all(row["challenged"] == "1" for row in rows if row["caught"] == "1")
    if game == "coup":
        assert all((row["card"] in row["held"].split()) == (row["bluff"] == "0") for row in rows)
        assert {card for row in rows for hand in json.loads(row["position"])["hands"] for card in hand} == {"hidden"}


def test_a_name_stays_text_in_the_table_of_claims(tmp_path):
    agent = bluff_envs.load_agent("bluffer")
    agent.name = "=1+1"
    evaluate(agent, against="honest", players=2, games=2, claims=tmp_path / "claims.csv")
    assert {row["agent"] for row in rows_of(tmp_path / "claims.csv")} == {"'=1+1", "honest"}


@pytest.mark.parametrize(("challenges", "marks"), [(("challenge",), False), ((), False), ((), True)])
def test_what_a_game_does_not_mark_is_absent(challenges, marks, monkeypatch, tmp_path):
    def without_marks(s, kind, *details):
        if kind not in (CAUGHT, UPHELD, rules.CHALLENGED):
            emit(s, kind, *details)

    game = interpreted(monkeypatch, "coup", name="unmarked", challenges=challenges)
    monkeypatch.setattr(rules, "emit", emit if marks else without_marks)
    monkeypatch.setitem(registry._GAMES, game.id, game)
    report = evaluate("random", game=game, against="random", players=2, games=12, claims=tmp_path / "claims.csv")
    found = report.results[0].behaviour
    assert found.bluff_rate > 0
    assert found.challenge_rate > 0.2 if challenges else found.challenge_rate is None
    assert found.caught_rate > 0 if marks else found.caught_rate is found.right_rate is None
    assert " 0.0%" not in str(report).partition("Behaviour")[2].partition("Each is")[0]
    rows = rows_of(tmp_path / "claims.csv")
    assert {row["challenged"] for row in rows} == ({"0", "1"} if challenges or marks else {""})
    assert ("1" in {row["caught"] for row in rows}) == marks


def test_a_match_is_scored_by_place_and_its_games_replay(tmp_path):
    files = {"replays": tmp_path / "games.jsonl", "csv": tmp_path / "a.csv", "html": tmp_path / "a.html"}
    report = evaluate("expert", against="style", players=3, games=58, match=4, **files)
    (result,), replays = report.results, list(read_replays(files["replays"]))
    assert (result.games, result.deals, len(replays)) == (60, 5, 60) and "--match 4" in report.record["command"]
    assert Counter(each.index for each in replays) == dict.fromkeys(range(20), 3)
    wins = Counter(each.index % 4 for each in replays if each.agents[each.result["winner"]] == "expert")
    assert [place.win_rate for place in result.by_game] == pytest.approx([wins[at] / 15 for at in range(4)])
    assert result.adaptation.gain == pytest.approx(((wins[2] + wins[3]) / 2 - wins[0]) / 15)
    assert "The later half against the first game" in str(report) and "win_rate_game_4" in rows_of(files["csv"])[0]


def test_a_style_is_drawn_once_a_match():
    """Its bluffs then vary far more between matches than if each game drew anew."""

    def width(match):
        found = evaluate("style:bluff=0..1", against="honest", players=2, games=4000, match=match, read_games=0)
        return found.results[0].behaviour.bluff_rate_high - found.results[0].behaviour.bluff_rate_low

    assert width(20) > 1.5 * width(1)


def test_an_agent_that_adapts_is_seen_to():
    class WakesUp:
        def choose(self, view):
            bot = bluff_envs.load_agent("honest" if view.earlier_events() else "random", seed=view.seed)
            return bot.act(view.observation)

    assert evaluate(WakesUp, against="honest", players=2, games=160, match=2).results[0].adaptation.low > 0


def test_a_penalty_shows_in_a_comparison_and_in_the_curves(tmp_path):
    settings = SMALL | {"steps": 20_000, "players": 3, "eval_every": 10_000, "curve_games": 24, "checkpoints": 2}
    done = bluff_envs.sweep(
        out=tmp_path, vary={"event_rewards.challenge": [0, -3]}, seeds=2, jobs=1, quiet=True, **settings
    )
    files = {"plot": tmp_path / "a.png", "csv": tmp_path / "a.csv"}
    report = bluff_envs.compare(done, metric="challenge_rate", against="honest", games=150, **files)
    rates = {group.label: group.win_rate for group in report.groups}
    assert rates["event_rewards.challenge=-3"] < 0.7 * rates["event_rewards.challenge=0"]
    own = evaluate(done.runs[0], against="honest", players=3, games=150).results[0].behaviour.challenge_rate
    assert any(group.win_rates[0] == pytest.approx(own) for group in report.groups)
    assert abs(report.differences[0].difference) == pytest.approx(max(rates.values()) - min(rates.values()))
    assert "Challenge rate against honest" in str(report) and "Par is" not in str(report)
    assert "challenge_rate" in rows_of(files["csv"])[0] and "--metric challenge_rate" in report.record["command"]

    run = done.runs[0].path
    assert all(0 < float(row["bluff_rate"]) < float(row["bluff_rate_high"]) for row in rows_of(run / "evaluations.csv"))
    assert b"bluff_rate/honest/3_players" in next((run / "tensorboard").iterdir()).read_bytes()
    curve = evaluate(run, against="honest", players=3, games=30, checkpoints=True, metric="bluff_rate_duke")
    assert "bluff rate for duke" in str(curve)
    with pytest.raises(BadInput, match="Did you mean 'bluff_rate'"):
        bluff_envs.compare(done, metric="bluf_rate")


def test_a_network_enters_another_game_with_the_same_spaces_only_when_told(shared_run, monkeypatch, tmp_path):
    coup, run = bluff_envs.get_game("coup"), shared_run()
    edited = dataclasses.replace(coup, name="edited")
    vars(edited)["kernels"] = coup.kernels
    monkeypatch.setitem(registry._GAMES, edited.id, edited)
    for name in (str(run.path), "pretrained", "champion-v1"):
        with pytest.raises(BadInput, match=r"write .*@coup"):
            bluff_envs.load_agent(name, edited)
        entered, seen = bluff_envs.load_agent(f"{name}@coup", edited), bluff_envs.Table("coup", 2, 0, {"start": 0})
        assert (entered.game, entered.name) == (edited, f"{name}@coup")
        at_home = bluff_envs.load_agent(name).probabilities(seen.observe(0))
        assert np.array_equal(entered.probabilities(seen.observe(0)), at_home)
        with pytest.raises(BadInput, match="of another shape"):
            bluff_envs.load_agent(f"{name}@coup", "coyote")
    settings = SMALL | {"steps": 1, "learning_rate": 0, "bots": {}}
    started = bluff_envs.train(game=edited, init=f"{run.path}@coup", out=tmp_path / "run", quiet=True, **settings)
    assert started.agent.game is edited
    assert np.array_equal(started.agent.weights()["head.weight"], run.agent.weights()["head.weight"])
