"""Coup's starting coins and copies."""

import pytest
from bots.playing import LADDER, play

import bluff_envs
from bluff_envs import BadInput, Table, TableBatch, View, coup_v0


def test_the_deal_has_the_coins_and_the_cards():
    position = Table("coup", 2, seed=1, starting_coins=5, copies=4, duel_handicap=True).snapshot()
    assert sorted(position["coins"]) == [4, 5]
    cards = [*position["deck"], *position["hands"][0], *position["hands"][1]]
    assert [cards.count(card) for card in bluff_envs.get_game("coup").cards] == [4] * 5


def test_a_setup_follows_them():
    dukes = {"hands": [["duke", "duke"], ["duke", "duke"]]}
    assert Table("coup", 2, setup=dukes, copies=4, starting_coins=7).snapshot()["coins"] == [7, 7]
    with pytest.raises(BadInput, match="has only 2"):
        Table("coup", 2, setup=dukes, copies=2)


def test_a_default_table_reads_as_released():
    spelled = Table("coup", seed=1, starting_coins=2, copies=3)
    assert spelled.options == {"num_players": 4, "max_turns": 500, "duel_handicap": False}
    assert spelled.describe(0) == Table("coup", seed=1).describe(0)
    assert "copies=4" in Table("coup", seed=1, copies=4).describe(0)
    assert View(spelled, 0).rules == spelled.game.rules
    assert "copies = 4, not 3" in View(Table("coup", copies=4), 0).rules


@pytest.mark.parametrize("bot", [*LADDER, "style", "pretrained"])
def test_agents_finish_their_games(bot):
    """The batch refuses an illegal move."""
    batch, _ = play("coup", bot, bot, 120, num_players=[2, 3, 4], copies=[2, 4, 10, 3], starting_coins=[0, 1, 7, 9, 12])
    assert (batch.winners >= 0).mean() > 0.9


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_players": 5, "copies": 2}, "10 cards, but 5 players need 12.*at least 3 copies, or at most 4 players"),
        ({"num_players": 2, "copies": 1}, "at least 2 copies\\.$"),
        ({"num_players": 2, "starting_coins": 0, "duel_handicap": True}, "takes a coin"),
        ({"num_players": 2, "starting_coins": 13}, "from 0 to 12"),
    ],
)
def test_what_cannot_work_is_refused_everywhere(options, cause, tmp_path):
    size, rest = options["num_players"], {key: value for key, value in options.items() if key != "num_players"}
    for call in (
        lambda: Table("coup", **options),
        lambda: TableBatch("coup", 4, [4, size] if size > 4 else size, **rest),
        lambda: coup_v0.env(**options),
        lambda: bluff_envs.evaluate("honest", players=size, options=rest),
        lambda: bluff_envs.train(players=size, options=rest, out=tmp_path / "run"),
    ):
        with pytest.raises(BadInput, match=cause):
            call()
    assert not (tmp_path / "run").exists()
