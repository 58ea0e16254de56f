import numpy as np
import pytest
from enumeration import distance, posterior
from random_play import every_table, play, positions

import bluff_envs
from bluff_envs import BadInput, Node, Table, TableBatch, View, load_agent, sample_worlds

pytestmark = pytest.mark.filterwarnings("error")


def hands(table):
    return str(table.snapshot()["hands"])


def at_random(seen):
    return seen["action_mask"] / seen["action_mask"].sum()


def reached(game, setup, moves, **options):
    """A table of the first seed at which these moves are legal."""
    for seed in range(1000):
        table = Table(game, seed=seed, setup=setup, **options)
        try:
            for move in moves:
                table.play(move)
        except bluff_envs.IllegalMove:
            continue
        return table
    raise AssertionError


DUEL = {"start": 1, "hands": [["captain", "contessa"], None]}
ONE_CARD = {"start": 1, "hands": [["captain"], None], "lost": [["duke"], ["assassin"]]}
THREE = {"start": 1, "hands": [["duke", "duke"], None, None], "lost": [[], ["captain"], ["captain"]]}
SMALL_POSITIONS = {
    "claims": (DUEL, ["tax", "pass", "steal player_1", "pass", "block ambassador"]),
    "a proof": (DUEL, ["tax", "challenge", "reveal duke", "reveal contessa", "income", "tax"]),
    "an unseen exchange": (
        ONE_CARD,
        ["exchange", "pass", "return duke", "return contessa", "foreign_aid", "block duke"],
    ),
    "half an exchange": (ONE_CARD, ["exchange", "pass", "return duke"]),
    "its own exchange": (DUEL, ["tax", "pass", "exchange", "pass", "return captain", "return duke", "income"]),
    "two rivals": (THREE, ["tax", "pass", "pass", "tax"]),
}


@pytest.mark.parametrize(("setup", "moves"), SMALL_POSITIONS.values(), ids=list(SMALL_POSITIONS))
def test_coups_worlds_are_as_likely_as_enumeration_says(setup, moves):
    size, agent = len(setup["hands"]), load_agent("champion-v1")
    table = reached("coup", setup, moves, num_players=size)
    exact = posterior(Node("coup", size, setup), table, 0, agent.probabilities, hands)
    assert distance(sample_worlds(table, 0, agent, 3000, seed=1), hands, exact) < 0.045


def test_that_check_fails_for_uniform_deals():
    setup, moves = SMALL_POSITIONS["claims"]
    table = reached("coup", setup, moves, num_players=2)
    exact = posterior(Node("coup", 2, setup), table, 0, load_agent("champion-v1").probabilities, hands)
    assert distance([table.resample(0, seed) for seed in range(500)], hands, exact) > 0.2


def test_coyotes_worlds_are_as_likely_as_enumeration_says():
    agent, moves = load_agent("pretrained", "coyote"), ["bid 4", "peek", "bid 9", "bid 10"]

    def played(own, centre):
        table, chance = Table("coyote", 3, 0, {"start": 1, "cards": [own, 2, 3], "centre": centre}), 1.0
        for move in moves:
            if table.to_act != 0:
                chance *= float(agent.probabilities(table.observe(table.to_act))[table.move_id(move)])
            table.play(move)
        return table, chance

    unseen = [card for card in agent.game.cards if card not in (2, 3)]
    weights = {(own, centre): played(own, centre)[1] for own in unseen for centre in unseen if own != centre}
    worlds = sample_worlds(played(5, 1)[0], 0, agent, 3000, seed=1)
    for place, feature in enumerate([lambda x: x.snapshot()["cards"][0], lambda x: x.snapshot()["centre"]]):
        exact = {card: sum(w for key, w in weights.items() if key[place] == card) for card in unseen}
        assert distance(worlds, feature, {card: w / sum(exact.values()) for card, w in exact.items()}) < 0.06


class BetsHighCards:
    def act(self, observation):
        return int(observation["observation"][:3].argmax() == 2)


def test_a_users_game_needs_no_code_of_its_own(kuhn):
    table = next(x for seed in range(99) if (x := Table("kuhn", seed=seed)).snapshot()["cards"] == ["jack", "queen"])
    table.play("bet")
    assert {x.snapshot()["cards"][0] for x in sample_worlds(table, 1, BetsHighCards, seed=1)} == {"king"}
    assert {x.snapshot()["cards"][0] for x in sample_worlds(table, 1, "random", seed=1)} == {"jack", "king"}


@every_table
def test_worlds_look_like_the_table_and_depend_on_nothing_that_the_seat_cannot_see(game, options):
    agent = load_agent("pretrained", game)
    for count, table in enumerate(positions(game, options, seed=5, history=6)):
        if count % 7 and table.to_act is not None:
            continue
        seat = count % table.num_players
        worlds = sample_worlds(table, seat, agent, 3, seed=count)
        for world in worlds:
            assert world.info_key(seat) == table.info_key(seat)
            assert np.array_equal(world.observe(seat)["observation"], table.observe(seat)["observation"])
            assert bool(world.legal_moves()) == (table.to_act is not None)
        for twin in (worlds[0], View(table, seat)):
            again = sample_worlds(twin, seat, agent, 3, seed=count)
            assert [(x.snapshot(), x.events()) for x in again] == [(x.snapshot(), x.events()) for x in worlds]


def after_three_dukes():
    setup = {"start": 0, "hands": [["duke", "captain"], ["contessa"] * 2, ["assassin"] * 2], "draws": ["duke"] * 2}
    table = play(Table("coup", 3, 0, setup), ["0 exchange", "1 pass", "2 pass", "0 return duke", "0 return duke"])
    return play(table, ["1 exchange", "2 pass", "0 pass", "1 return contessa", "1 return contessa"])


def after_the_last_duke_was_shown():
    setup = {"start": 1, "hands": [["duke", "duke"], ["duke", "contessa"], ["assassin"] * 2]}
    return play(Table("coup", 3, 0, setup), ["1 tax", "2 challenge", "1 reveal duke", "2 reveal assassin"])


@pytest.mark.parametrize("position", [after_three_dukes, after_the_last_duke_was_shown])
def test_no_deal_is_one_that_the_events_rule_out(position):
    table = position()
    for worlds in ([table.resample(0, seed) for seed in range(300)], sample_worlds(table, 0, "random", 300, seed=1)):
        dealt = [world.snapshot()["hands"] for world in worlds]
        assert {card for hand in dealt for card in hand[2]} == {"assassin", "captain", "ambassador", "contessa"}
        assert any("duke" in hand[1] for hand in dealt)


def test_a_long_game_of_exchanges_still_has_worlds():
    table, rng = Table("coup", 6, 1, {"start": 0}), np.random.default_rng(1)
    for _ in range(1200):
        legal = table.legal_moves()
        wanted = "income" if table.to_act == 5 and table.snapshot()["coins"][5] < 9 else "exchange"
        table.play(next((move for move in (wanted, "pass") if move in legal), legal[rng.integers(len(legal))]))
    for world in (table.resample(0, 1), *sample_worlds(table, 0, "champion", 5, seed=1)):
        assert world.info_key(0) == table.info_key(0)


def test_a_move_that_the_agent_never_makes_is_still_answered():
    setup = {"start": 1, "hands": [["duke", "captain"], ["contessa"] * 2, ["duke", "duke"]], "coins": [2, 4, 2]}
    table = play(Table("coup", 3, 0, setup), ["1 tax", "2 pass", "0 pass"])
    assert all("duke" in world.snapshot()["hands"][1] for world in sample_worlds(table, 0, "honest", seed=1))
    play(table, ["2 income", "0 income", "1 coup player_2", "2 reveal duke", "2 tax", "0 challenge"])
    worlds = sample_worlds(table, 0, "honest", seed=1)
    assert {world.info_key(0) for world in worlds} == {table.info_key(0)}


def test_a_table_of_a_batch_needs_its_events_and_a_view_is_one_seats():
    with pytest.raises(BadInput, match="keep_events=True"):
        sample_worlds(TableBatch("coup", 1).table(0), 0, "random")
    batch, agent = TableBatch("coup", 1, 2, seed=1, keep_events=True), load_agent("random", seed=1)
    for _ in range(30):
        batch.step(agent.act_batch(batch.observations, batch.masks))
        assert sample_worlds(batch.table(0), 0, agent, 1)[0].info_key(0) == batch.table(0).info_key(0)
    with pytest.raises(BadInput, match="view of seat 0"):
        sample_worlds(View(Table("coup"), 0), 1, "random")
