from collections import Counter

import pytest
from random_play import every_table, play, positions
from scipy.stats import chisquare

from bluff_envs import Table

HANDS = [["duke", "duke"], ["captain", "assassin"], ["contessa", "captain"]]
COYOTE = {"start": 0, "cards": [1, 2, 3, 4], "centre": 5, "coyote_holder": 1, "draws": [20, 15]}


def samples(table, seat, count=1000):
    return [table.resample(seat, seed).snapshot() for seed in range(count)]


def assert_drawn_from(values, weights):
    counts, total = Counter(values), sum(weights.values())
    assert set(counts) == set(weights)
    expected = [counts.total() * weight / total for weight in weights.values()]
    assert chisquare([counts[value] for value in weights], expected).pvalue > 1e-4, counts


def all_cards(game, position):
    if game == "coup":
        return Counter(card for cards in (*position["hands"], *position["lost"], position["deck"]) for card in cards)
    cards = [*position["cards"], position["centre"], position["extra"], *position["deck"]]
    return Counter(card for card in cards if card is not None)


@every_table
def test_it_keeps_what_the_seat_knows_and_leaves_no_trace_of_the_rest(game, options):
    for count, table in enumerate(positions(game, options, seed=4, history=4)):
        seat, before = count % table.num_players, table.snapshot()
        twin = table.resample(seat, seed=count)
        assert table.snapshot() == before
        assert twin.info_key(seat) == table.info_key(seat)
        assert (twin.observe(seat)["observation"] == table.observe(seat)["observation"]).all()
        assert all_cards(game, twin.snapshot()) == all_cards(game, before)
        assert twin.events() == table.events(seat)
        assert bool(twin.legal_moves()) == (table.to_act is not None)
        # Field for field, the result does not depend on which hidden cards it started from.
        assert twin.resample(seat, seed=1).records == table.resample(seat, seed=1).records


def test_coups_hands_are_dealt_uniformly_whatever_was_claimed():
    setup = {"start": 1, "hands": [HANDS[0], HANDS[1], ["contessa"]], "lost": [[], [], ["captain"]]}
    table = play(Table("coup", 3, 0, setup), ["1 tax", "2 pass", "0 pass"])
    unseen = {"duke": 1, "assassin": 3, "captain": 2, "ambassador": 3, "contessa": 3}
    worlds = samples(table, 0)
    for seat in (1, 2):
        assert_drawn_from([card for world in worlds for card in world["hands"][seat]], unseen)


def test_returned_cards_stay_in_the_deck_until_the_next_draw():
    table = Table("coup", 3, 0, {"start": 0, "hands": HANDS, "draws": ["duke", "assassin", "ambassador"]})
    play(table, ["0 exchange", "1 pass", "2 pass", "0 return duke", "0 return assassin"])
    assert all({"duke", "assassin"} <= set(world["deck"]) for world in samples(table, 0, 200))
    assert any("duke" not in world["deck"] for world in samples(table, 1, 200))
    play(table, ["1 steal player_0", "2 challenge", "1 reveal captain"])
    assert any("duke" not in world["deck"] for world in samples(table, 0, 200))


def test_another_seat_in_mid_exchange_gets_four_new_cards_and_their_moves():
    table = play(Table("coup", 3, 0, {"start": 1, "hands": HANDS}), ["1 exchange", "2 pass", "0 pass"])
    for seed in range(30):
        twin = table.resample(0, seed)
        hand = twin.snapshot()["hands"][1]
        assert len(hand) == 4
        assert set(twin.legal_moves()) == {f"return {card}" for card in hand}


def test_a_setups_draws_are_dropped():
    table = Table("coup", 3, 0, {"start": 0, "hands": HANDS, "draws": ["ambassador", "ambassador"]})
    moves = ["0 exchange", "1 pass", "2 pass"]
    assert len({play(table.resample(0, seed), moves).events()[-1].card for seed in range(100)}) == 5


@pytest.mark.parametrize(("seat", "seen"), [(0, {2, 3, 4}), (1, {1, 3, 4, 20}), (2, {1, 2, 4, 5})])
def test_coyotes_hidden_places_are_dealt_uniformly(seat, seen):
    table = Table("coyote", 4, 0, COYOTE, variant="trickster")
    play(table, ["0 bid 1", "1 coyote", "1 bid 30", "2 peek"])
    unseen = {card: 1 for card in table.game.cards if card not in seen}
    worlds = samples(table, seat)
    assert_drawn_from([world["cards"][seat] for world in worlds], unseen)
    assert_drawn_from([world["deck"][0] for world in worlds], unseen)
    for place, card in (("centre", 5), ("extra", 20)):
        if card in seen:
            assert {world[place] for world in worlds} == {card}
        else:
            assert_drawn_from([world[place] for world in worlds], unseen)


def test_only_unseen_guesses_are_redrawn():
    table = Table("coyote", 5, 0, {"start": 0}, variant="trickster")
    play(table, ["0 bid 1", "1 challenge", "2 point bidder", "3 point bidder"])
    guesses = [tuple(world["guesses"]) for world in samples(table, 2, 400)]
    assert_drawn_from(guesses, {(None, None, 0, 0, None): 1, (None, None, 0, 1, None): 1})


def test_a_showdown_stays_as_it_was_shown():
    table = Table("coyote", 3, 0, {"start": 0, "cards": ["?", 2, 3], "centre": 4, "draws": [20]})
    play(table, ["0 bid 1", "1 challenge"])
    worlds = samples(table, 0, 50)
    assert {(*world["cards"], world["centre"], world["total"]) for world in worlds} == {("?", 2, 3, 4, 29)}
    assert len({world["deck"][1] for world in worlds}) > 5


def test_it_reseeds():
    table = Table("coyote", 3, 0, {"start": 0, "open": [3, 3, 3]})

    def next_deal(seed):
        return str(play(table.resample(0, seed), ["0 bid 80", "1 challenge"]).snapshot()["deck"])

    assert next_deal(1) == next_deal(1)
    assert len({next_deal(seed) for seed in (1, 2, None, None)}) == 4
