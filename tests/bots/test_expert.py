"""The experts beat the rest of the ladder, and draw the inferences that they are said to."""

import math

import pytest
from bots.playing import LADDER, TABLES, move_of, play

GAMES = 150


@pytest.mark.parametrize("others", [*LADDER[:-1], "style"])
@pytest.mark.parametrize("game", TABLES)
def test_expert_is_above_par_at_every_table(game, others):
    for options in TABLES[game]:
        par = 1 / options["num_players"]
        rate = (play(game, "expert", others, GAMES, **options)[0].winners == 0).mean()
        assert rate > par + 3 * math.sqrt(par * (1 - par) / GAMES), options
        assert rate >= 0.33 or options["num_players"] != 4, options


def test_coup_expert_takes_a_sure_win():
    setup = {"hands": [["assassin"], ["contessa"]], "lost": [["duke"], ["duke"]], "coins": [7, 7]}
    assert move_of("expert", "coup", setup, num_players=2) == "coup player_1"


@pytest.mark.parametrize(("own_coins", "move"), [(0, "challenge"), (7, "pass")])
def test_coup_expert_challenges_only_when_the_race_is_lost(own_coins, move):
    setup = {"hands": [["duke"], ["contessa"]], "lost": [["assassin"], ["captain"]], "coins": [4, own_coins]}
    assert move_of("expert", "coup", setup, ["tax"], num_players=2) == move


def test_coup_expert_steals_to_stop_a_coup():
    setup = {"hands": [["captain"], ["duke"]], "lost": [["assassin"], ["contessa"]], "coins": [5, 7]}
    assert move_of("expert", "coup", setup, num_players=2) == "steal player_1"


def test_coyote_expert_reads_its_own_card_from_a_bid():
    # It sees 3 and 4, and expects about 15. Two players who leap that high must both be seeing a large card.
    setup, bids = {"cards": [3, 4, 20], "centre": 5, "open": [0, 0, 0], "closed": [3, 3, 3]}, ["bid 19", "bid 22"]
    assert move_of("honest", "coyote", setup, bids, num_players=3) == "challenge"
    assert move_of("expert", "coyote", setup, bids, num_players=3).startswith("bid")
