from collections import Counter

import choix
import numpy as np
import pytest

from bluff_envs import BadInput, evaluate, tournament
from bluff_envs.arena.tournaments import draw_lineups
from bluff_envs.replays.storage import read_replays
from bluff_envs.reports import ratings


def points(params):
    return ratings.POINTS * (params - np.log(np.exp(params).mean()))


def simulate(params, players, deals, rng, whole_deals=False):
    """Lineups, and wins drawn from Luce's model: game by game, or with one winner for all the games of a deal."""
    lineups = draw_lineups(len(params), players, deals, rng)
    chances = np.exp(params[lineups])
    chances /= chances.sum(axis=1, keepdims=True)
    return lineups, rng.multinomial(1, chances) * players if whole_deals else rng.multinomial(players, chances)


@pytest.mark.parametrize(("agents", "players"), [(5, 3), (3, 5), (2, 2)])
def test_ratings_are_those_of_choix(agents, players, monkeypatch):
    monkeypatch.setattr(ratings, "PRIOR_WINS", 1e-9)
    monkeypatch.setattr(ratings, "RESAMPLES", 2)
    rng = np.random.default_rng(1)
    lineups, wins = simulate(np.linspace(-1, 1, agents), players, 100, rng)
    games = [
        (lineup[place], np.delete(lineup, place))
        for lineup, won in zip(lineups, wins, strict=True)
        for place in np.repeat(range(players), won)
    ]
    fitted = [each.mean for each in ratings.rate(lineups, wins, agents, rng)]
    assert fitted == pytest.approx(points(choix.ilsr_top1(agents, games)), abs=0.05)


@pytest.mark.slow
def test_rating_intervals_cover_when_a_deals_games_go_together(monkeypatch):
    monkeypatch.setattr(ratings, "RESAMPLES", 100)
    monkeypatch.setattr(ratings, "_TOLERANCE", 0.01)
    rng, params = np.random.default_rng(2), np.linspace(-1, 1, 5)
    covered = [
        each.low <= truth <= each.high
        for _ in range(50)
        for each, truth in zip(ratings.rate(*simulate(params, 4, 200, rng, True), 5, rng), points(params), strict=True)
    ]
    assert 0.88 <= np.mean(covered) <= 0.99  # resampling games in place of deals would cover about 68%


def test_an_agent_that_never_wins_has_a_wide_interval_and_leaves_the_others_narrow():
    rng = np.random.default_rng(3)
    hopeless, *others = ratings.rate(*simulate(np.array([-50.0, 0, 0]), 3, 500, rng), 3, rng)
    assert -np.inf < hopeless.low < hopeless.high - 500 and hopeless.high < -500
    assert all(each.high - each.low < 30 for each in others)


@pytest.mark.parametrize(("agents", "players"), [(7, 2), (4, 4), (2, 5), (4, 6)])
def test_lineups_are_as_mixed_as_they_can_be(agents, players):
    lineups = draw_lineups(agents, players, 5000, np.random.default_rng(4))
    assert set(lineups[:agents].ravel()) == set(range(agents))
    assert {len(set(row)) for row in lineups.tolist()} == {min(agents, players)}
    for place in lineups.T:
        assert np.bincount(place) == pytest.approx([5000 / agents] * agents, rel=0.15)


def test_a_tournament_ranks_agents_and_its_matrix_is_that_of_evaluate():
    agents = ["random", "honest", "honest"]
    report = tournament(agents, game="coyote", games=200)
    first, second, last = report.ratings
    assert last.agent == "random" and last.high < second.low
    assert first.low < second.high
    cells = evaluate(agents, against=agents, game="coyote", players=4, variant="base", games=200).results
    assert report.cross_play == cells


def test_the_counts_agree_with_the_saved_games(tmp_path):
    file, options = tmp_path / "games.jsonl", {"max_turns": 12}
    report = tournament(["random", "bluffer"], players=3, games=15, options=options, replays=file)
    saved = list(read_replays(file))
    assert len(saved) == (2 + 4) * 15
    counts = Counter()
    for replay in saved[:30]:  # the mixed tables come first
        for seat, name in enumerate(replay.agents):
            counts[name, "seats"] += 1
            counts[name, "wins"] += replay.result["winner"] == seat
            counts[name, "truncated"] += replay.result["truncated"]
    assert counts == {(row.agent, key): row[key] for row in report.ratings for key in ("seats", "wins", "truncated")}


def test_games_without_a_winner_leave_the_ratings_open():
    for row in tournament(["random", "honest"], games=4, options={"max_turns": 1}).ratings:
        assert row.rating == pytest.approx(0) and row.low < -400 and row.truncated == row.seats


def test_a_run_folder_stands_for_its_checkpoints(checkpoint):
    for steps in (5, 20, 100):
        checkpoint(f"run/checkpoints/step_{steps:06}.safetensors", steps=steps)
    run = checkpoint("run/agent.safetensors", steps=100).parent

    def names(agents, **keywords):
        return [each["name"] for each in tournament(agents, players=2, games=2, **keywords).record["agents"]]

    assert names(run) == ["run step 5", "run step 20", "run final"]
    assert names([run, "honest"]) == [str(run), "honest"]
    assert names([run, "honest"], checkpoints=True) == ["run step 5", "run step 20", "run final", "honest"]


def test_one_agent_is_no_tournament():
    with pytest.raises(BadInput, match="two or more"):
        tournament("honest")
