"""The figure for what an agent gives away."""

import dataclasses

import numpy as np
import pytest
from small_runs import new_learner

from bluff_envs import BadInput, Table, evaluate, load_agent
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.arena import pairings

ABSENT = {"gives_away": None, "informed_error": None, "counting_error": None}
ABSENT |= {"gives_away_low": None, "gives_away_high": None}


def report(agent, game="coup", games=120, **keywords):
    keywords = {"against": "honest", "read_games": 40} | keywords
    return evaluate(agent, game=game, players=3, variant="base", games=games, **keywords)


def behaviour(*arguments, **keywords):
    return report(*arguments, **keywords).results[0].behaviour


@pytest.mark.parametrize(("game", "much"), [("coup", 0.6), ("coyote", 0.2)])
def test_random_gives_nothing_away_and_honest_more_than_a_bluffer(game, much):
    random, bluffer, honest = (behaviour(name, game).gives_away for name in ("random", "bluffer", "honest"))
    assert abs(random) < 0.01 and 0.05 < bluffer < honest and honest > much


def test_reading_changes_nothing_else():
    read, plain = (report("style", against="style", read_games=count).results[0] for count in (40, 0))
    assert read.behaviour.gives_away > 0
    assert dataclasses.replace(read, behaviour=dataclasses.replace(read.behaviour, **ABSENT)) == plain


def test_the_parts_of_a_match_read_only_its_first_deals(monkeypatch):
    monkeypatch.setattr(pairings, "_TABLES", 12)
    four, six, six_of_more = (behaviour("honest", games=n, read_games=k) for n, k in ((24, 4), (24, 6), (48, 6)))
    assert four.counting_error < six.counting_error == six_of_more.counting_error
    assert six.gives_away == pytest.approx(1 - six.informed_error / six.counting_error, abs=1e-3)
    assert six.gives_away_low < six.gives_away < six.gives_away_high


def test_by_default_only_a_large_result_is_read_and_the_report_shows_it():
    small, large = (report("honest", games=games, read_games=None) for games in (30, 1000))
    assert "gives away" not in str(small) and f"{large.results[0].behaviour.gives_away:.1%}" in str(large)
    assert report("honest", games=3, read_games=1).record["command"].endswith("--read-games 1")
    with pytest.raises(BadInput, match="read_games"):
        report("honest", read_games=-1)


def test_a_deterministic_network_gives_more_away(checkpoint):
    file = checkpoint("a.safetensors", history=1)
    assert behaviour(file).gives_away < behaviour(file, deterministic=True).gives_away


@pytest.mark.slow
def test_an_agent_that_cannot_be_asked_has_no_figure():
    class Own:
        def act(self, observation):
            return int(observation["action_mask"].argmax())

    def untrained(**settings):
        learner = new_learner(game="coup", **settings)
        return NetworkAgent(learner.game, "untrained", learner.model, 0)

    for agent in (Own(), untrained(memory="gru", memory_size=8)):
        assert dict(behaviour(agent, games=6)).items() >= ABSENT.items()
    assert behaviour(untrained(beliefs=True), games=6).gives_away == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_the_card_counter_is_right_on_average(game):
    facts, hands = (described := load_agent("random", game).game).hand_facts, described.hands.count
    states = np.concatenate([Table(game, 4, seed).records for seed in range(600)])
    seats = np.arange(len(states)) % 4
    expected = facts.probabilities(states, seats, np.ones((len(states), hands), np.float32))
    assert expected.mean(axis=0) == pytest.approx(facts.truth(states, seats).mean(axis=0), abs=0.06)
