"""Coup's house rules."""

import pytest
from bots.playing import LADDER, play

import bluff_envs
from bluff_envs import BadInput, Table, TableBatch, View, coup_v0
from bluff_envs.viewing.board import board_of, recent_lines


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
        ({"num_players": 2, "coup_cost": 11}, "with 10 coins must launch a coup and cannot pay"),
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


HOUSE = {"coup_cost": 5, "assassination_cost": 2, "forced_coup": 20, "income_gain": 2, "foreign_aid_gain": 4}
HOUSE |= {"tax_gain": 9, "steal_gain": 3}


@pytest.mark.parametrize(
    ("moves", "coins"),
    [
        (["income"], [7, 5]),
        (["foreign_aid", "pass"], [9, 5]),
        (["tax", "pass"], [14, 5]),
        (["steal player_1", "pass", "pass"], [8, 2]),
        (["coup player_1"], [0, 5]),
        (["assassinate player_1"], [3, 5]),
        (["assassinate player_1", "challenge", "reveal duke"], [5, 5]),
    ],
)
def test_each_number_is_an_option(moves, coins):
    table = Table("coup", 2, 0, {"start": 0, "coins": [5, 5], "hands": [["duke", "duke"], None]}, **HOUSE)
    for move in moves:
        table.play(move)
    assert table.snapshot()["coins"] == coins
    assert table.game.observation_space().contains(table.observe(0)["observation"])


def test_the_legal_moves_and_the_texts_follow_them():
    def table(coins):
        return Table("coup", 2, 0, {"start": 0, "coins": [coins, 0]}, **HOUSE)

    assert [len(table(coins).legal_moves()) for coins in (1, 2, 4, 5, 19, 20)] == [5, 6, 6, 7, 7, 1]
    rich = table(5)
    assert rich.game.fields(rich.observe(0))["can_coup"].tolist()[:2] == [1, 0]
    assert board_of(rich, 0).scene.move_help["coup"] == "pay 5, and they lose a card"
    rules = View(rich, 0).rules
    assert all(words in rules for words in ("pay 5:", "take 9 coins", "with 20 coins or more")) and "pay 7" not in rules
    rich.play("coup player_1")
    assert "paid 5 for a coup" in rich.describe(1) and "paid 5" in recent_lines(rich, board_of(rich, 1))[-1].text


@pytest.mark.parametrize("bot", [*LADDER, "style"])
def test_bots_play_by_them(bot):
    cheap = {
        "coup_cost": [0, 4, 14, 7],
        "forced_coup": [0, 4, 30, 8],
        "tax_gain": [3, 0, 30],
        "steal_gain": [0, 2, 5, 9, 1],
    }
    batch, _ = play("coup", bot, bot, 120, num_players=[2, 3, 4], **cheap)
    assert (batch.winners >= 0).mean() > 0.9


@pytest.mark.parametrize("bot", ["honest", "expert"])
def test_a_bot_leaves_a_tax_that_pays_nothing(bot):
    setup, agent = {"start": 0, "hands": [["duke", "duke"], None, None]}, bluff_envs.load_agent(bot, seed=0)
    usual, poor = (Table("coup", 3, 0, setup, tax_gain=gain) for gain in (3, 0))
    assert [table.move_name(agent.sit()(table).action) == "tax" for table in (usual, poor)] == [True, False]
    assert agent.frequencies_at(poor)[poor.move_id("tax")] == 0
