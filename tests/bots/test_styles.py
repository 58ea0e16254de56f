"""Naming a member of the family of styles."""

import pytest
from bots.playing import TABLES, events_of

import bluff_envs
from bluff_envs import BadInput, load_agent


@pytest.mark.parametrize("game", TABLES)
@pytest.mark.parametrize("name", ["honest:bluff=0.2", " Honest: Bluff = 2e-1 ,"])
def test_a_setting_changes_one_trait(game, name):
    assert load_agent(name, game).style == load_agent("honest", game).style | {"bluff": 0.2}


def test_a_setting_changes_play():
    assert any(event.bluff for event in events_of("coup", "honest:bluff=0.2", "honest", 30))


@pytest.mark.parametrize("game", TABLES)
def test_a_range_is_sampled_and_other_traits_keep_theirs(game):
    agent = load_agent("style:challenge=0.1..0.4", game, seed=1)
    for trait, samples in zip(bluff_envs.get_game(game).traits, agent.sample_styles(2000).T, strict=True):
        low, high = (0.1, 0.4) if trait.name == "challenge" else (trait.low, trait.high)
        edge = (high - low) / 10
        assert low <= samples.min() < low + edge and high - edge < samples.max() <= high, trait.name


def test_the_seed_picks_the_style():
    first, again, other = (load_agent("style", "coup", seed=seed).style for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("game", TABLES)
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("honest:bluf=0.2", "bluff"),
        ("honest:bluff=often", "must be a number or a range"),
        ("honest:bluff=", "must be a number or a range"),
        ("style:bluff=0.1..", "must be a number or a range"),
        ("style:bluff=0.1..0.2..0.3", "must be a number or a range"),
        ("honest:bluff=1.5", "trait bluff"),
        ("honest:bluff=-0.1", "trait bluff"),
        ("honest:bluff=nan", "trait bluff"),
        ("style:bluff=0..inf", "trait bluff"),
        ("honest:bluff=0.1,bluff=0.2", "set twice"),
        ("random:bluff=0.2", "no traits"),
        ("expert:bluff=0.2", "no traits"),
        ("exprt", "expert"),
    ],
)
def test_a_bad_style_is_refused(game, name, message):
    with pytest.raises(BadInput, match=message):
        load_agent(name, game)
