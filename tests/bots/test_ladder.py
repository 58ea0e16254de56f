"""The bots play legally, and in character."""

import numpy as np
import pytest
from bots.playing import LADDER, TABLES, events_of, move_of, play

import bluff_envs
from bluff_envs.agents.bots import ladder


@pytest.mark.parametrize("game", TABLES)
def test_both_games_have_the_same_ladder(game):
    assert ladder(bluff_envs.get_game(game)) == LADDER


@pytest.mark.parametrize("bot", [*LADDER, "style"])
@pytest.mark.parametrize("game", TABLES)
def test_every_move_is_legal_without_correction(game, bot):
    for options in TABLES[game]:
        for others in ("random", bot):
            batch, agents = play(game, bot, others, 40, **options)  # the batch raises on an illegal move
            assert [agent.corrections for agent in agents] == [0, 0], (options, others)
            assert (batch.winners >= 0).mean() > 0.9, (options, others)


@pytest.mark.parametrize("others", ["random", "honest", "expert"])
def test_honest_never_bluffs_in_coup(others):
    events = events_of("coup", "honest", others, 100, num_players=[2, 3, 4, 5, 6])
    claims = [event.bluff for event in events if event.bluff is not None]
    assert len(claims) > 100
    assert not any(claims)


@pytest.mark.parametrize("bot", LADDER[1:])
def test_an_impossible_claim_is_challenged(bot):
    setup = {"hands": [["captain"], ["duke", "duke"], ["contessa", "assassin"]], "lost": [["duke"], [], []]}
    assert {move_of(bot, "coup", setup, ["tax"], seed, num_players=3) for seed in range(10)} == {"challenge"}


def test_honest_lets_a_possible_claim_pass():
    setup = {"hands": [["captain"], ["duke", "duke"], ["contessa", "assassin"]], "lost": [["captain"], [], []]}
    assert move_of("honest", "coup", setup, ["tax"], num_players=3) == "pass"


@pytest.mark.parametrize(("card", "move"), [("duke", "challenge"), ("contessa", "pass")])
def test_honest_challenges_when_passing_would_put_it_out(card, move):
    setup = {
        "hands": [["assassin", "captain"], [card], ["duke", "captain"]],
        "lost": [[], ["ambassador"], []],
        "coins": [3, 2, 2],
    }
    assert move_of("honest", "coup", setup, ["assassinate player_1"], num_players=3) == move


@pytest.mark.parametrize("game", TABLES)
def test_bluffer_lies_more_than_honest(game):
    def lies(bot):
        return np.mean([event.bluff for event in events_of(game, bot, "honest", 60) if event.bluff is not None])

    assert lies("bluffer") > lies("honest") + 0.05


@pytest.mark.parametrize("game", TABLES)
def test_skeptic_challenges_more_than_honest(game):
    challenge = bluff_envs.get_game(game).moves.index("challenge")

    def challenges(bot):
        taken = []

        def watch(batch, rows, actions):
            taken.extend(actions[(batch.to_act[rows] == 0) & (batch.masks[rows, challenge] == 1)] == challenge)

        play(game, bot, "honest", 200, watch=watch)
        return np.mean(taken)

    assert challenges("skeptic") > challenges("honest") + 0.1
