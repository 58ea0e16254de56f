"""The benchmark, and its control variate."""

import csv
import hashlib
import json
import shlex

import numpy as np
import pytest
from mock_server import any_move
from small_runs import ROOT

from bluff_envs import BadInput, Table, benchmark, load_agent
from bluff_envs.agents.shipped import shipped_files
from bluff_envs.arena import luck, suite
from bluff_envs.cli import main
from bluff_envs.engine.game import get_game
from bluff_envs.replays.storage import read_replays
from bluff_envs.reports.intervals import over_tables

COUP, SKULL = (str(shipped_files("pretrained", get_game(name))[0]) for name in ("coup", "skull"))


def test_the_suite_is_frozen():
    tables = [(game.id, players, against) for game, players, against in suite.TABLES]
    assert (suite.VERSION, hashlib.sha256(repr(tables).encode()).hexdigest()[:12]) == (1, "26320348615f")


def test_the_score_is_the_mean_win_rate_over_par_and_its_command_repeats_it(tmp_path, capsys):
    report = benchmark("honest", games=250, **{kind: tmp_path / kind for kind in ("csv", "html", "replays")})
    assert [row.game for row in report.scores] == ["all", "coup", "coyote", "liars_dice", "skull"]
    assert report.low < report.score == pytest.approx(np.mean([100 * x.win_rate / x.par for x in report.results]))
    games = list(read_replays(tmp_path / "replays"))
    assert len({(each.seed, each.index) for each in games}) == 250 == report.scores[0].games
    assert sum(each.result["winner"] == 0 for each in games) == sum(row.wins for row in report.results)
    assert float(next(csv.DictReader((tmp_path / "csv").read_text().splitlines()))["score"]) == report.score
    assert f"honest scores {report.score:.0f} (" in (tmp_path / "html").read_text()
    with pytest.raises(SystemExit, match="0"):
        main([*shlex.split(report.record["command"])[1:], "--json", str(tmp_path / "json")])
    saved = json.loads((tmp_path / "json").read_text())
    assert saved == report.to_dict() and saved["suite_version"] == 1 and str(report) in capsys.readouterr().out


def test_agents_of_one_game_get_its_score_and_several_get_one_together():
    coup, skull = (benchmark(each, games=60) for each in (COUP, SKULL))
    assert [row.game for row in coup.scores] == ["all", "coup"] and " in coup" in str(coup)
    for team in ([COUP, SKULL], {"coup": "pretrained", "skull": "pretrained"}, [COUP, "skull=pretrained"]):
        assert benchmark(team, games=120).score == pytest.approx((coup.score + skull.score) / 2)
    both = benchmark(["random", COUP], game="coup", games=60)
    assert str(both).index("coup.safetensors") < str(both).index("random") and both.scores[2].score == coup.score


@pytest.mark.parametrize(
    ("agents", "settings", "message"),
    [
        ("honest", {"games": 23}, "at least 24"),
        (COUP, {"game": "skull"}, "is an agent for coup, not skull"),
        ("champion", {"game": "skull"}, "for coup, coyote, not skull"),
        ({}, {}, "empty"),
    ],
)
def test_bad_input(agents, settings, message):
    with pytest.raises(BadInput, match=message):
        benchmark(agents, **settings)


def test_a_language_model_is_told_its_cost_before_the_first_request(llm, capsys):
    said = []
    llm.reply = lambda *asked: said.append(capsys.readouterr().err) or any_move(*asked)
    report = benchmark("llm:tiny", game="coup", games=12, progress=True)
    estimate = int(said[0].partition("12 games will take about ")[2].split()[0])
    assert len(llm.requests) / 3 < estimate < len(llm.requests) * 3
    assert report.scores[0].usage.requests == len(llm.requests) and "refused  failed" in str(report)


def test_luck_is_taken_out_only_for_slow_agents_unless_asked():
    def moved(agent, **more):
        whole = benchmark(agent, game="skull", games=18, **more).scores[0]
        return whole.score != whole.plain_score

    class Slow:
        def choose(self, view):
            action = load_agent("pretrained", "skull", view.seed).act(view.observation)
            return view.resample().move_name(action)

    assert (moved(Slow), moved("pretrained"), moved("pretrained", control_variate=True)) == (True, False, True)


def lucky_games(game, count, **options):
    critic, rival, own = (load_agent(name, game, seed=1) for name in ("pretrained", "honest", "expert"))
    options = get_game(game).check_options(options)
    table_luck, found = luck.Luck(critic, rival, options, seed=3), []
    for deal in range(count):
        table, actions = Table(game, seed=3, index=deal, **options), []
        while table.to_act is not None:
            actions.append((rival if table.to_act else own).sit()(table).action)
            table.play(actions[-1])
        found.append((table.winner == 0, table_luck.of(deal, actions)))
    return np.array(found).T


def test_luck_has_a_mean_of_zero_even_with_three_worlds(monkeypatch):
    monkeypatch.setattr(luck, "WORLDS", 3)
    monkeypatch.setattr(luck, "SAMPLES", 3)
    _, lucks = lucky_games("liars_dice", 1200, num_players=2, dice=1)
    assert abs(lucks.mean()) < 3 * lucks.std() / len(lucks) ** 0.5 < 0.04


def test_luck_explains_half_the_variance_of_a_small_game():
    wins, lucks = lucky_games("liars_dice", 120, num_players=2, dice=1)
    assert luck.without_luck(wins, lucks).var() < wins.var() / 2


def test_the_fitted_multiple_adds_no_bias():
    """Over all the outcomes of four games. A multiple that was fitted to the game itself would add some."""
    outcomes = np.array([(1, 0.9), (0, 0.1), (0, -0.4), (1, -0.2), (0, -0.4)])
    picks = np.indices([5] * 4).reshape(4, -1).T
    assert np.mean([luck.without_luck(*outcomes[each].T) for each in picks]) == pytest.approx(0.4)


@pytest.mark.parametrize("games", [1, 3, 40])
def test_the_interval_covers(games):
    rng, players, rates = np.random.default_rng(0), [2, 2, 2, 5, 5, 5], [0.9, 0.5, 0.3, 0.6, 0.2, 0.02]
    truth = np.mean(np.multiply(players, rates))
    found = [
        over_tables([n * (rng.random(games) < rate) for n, rate in zip(players, rates, strict=True)], 5)
        for _ in range(500)
    ]
    assert np.mean([low <= truth <= high for _, low, high in found]) > 0.93
    assert games < 40 or np.mean([high - low for _, low, high in found]) < 5 * np.std([each.mean for each in found])


def test_version_1_of_the_report_keeps_its_keys_and_its_deals():
    saved = json.loads((ROOT / "tests" / "samples" / "benchmark_v1.json").read_text(encoding="utf-8"))
    now = benchmark("expert", game="skull", games=60).to_dict()
    assert now.keys() >= saved.keys() and now["results"][0].keys() >= saved["results"][0].keys()
    assert [row["wins"] for row in now["results"] if row["against"] != "pretrained"] == [
        row["wins"] for row in saved["results"] if row["against"] != "pretrained"
    ]
    assert now["scores"][0].keys() >= saved["scores"][0].keys()
