import json
from collections import Counter

import numpy as np
import pytest
from invariants import Invariants
from random_play import every_game, every_table, play, positions, random_actions
from scipy.stats import chisquare

from bluff_envs import Table, TableBatch, get_game

# Counts and differences with no natural bound stop at their field's. Every other field must fit.
SATURATING = {
    "coup": {
        *("turns", "turns_left", "claims", "passed_up", "skipped_tax", "exchanges", "challenges", "declined", "proved"),
        *("claim_repeats", "claim_passed_up", "claimant_skipped_tax", "claimant_proved"),
        *("table_challenges", "table_declined", "table_caught", "table_proved"),
    },
    "coyote": {
        *("room", "room_in_spreads", "bids", "leaps", "challenges", "last_raise", "bid_over", "leap_over"),
        *("leap_margin", "boldest_leap", "challenge_margin", "boldest_pass", "table_leap_margin"),
        *("table_challenge_margin", "bidder_raise", "bidder_over", "bidder_leap_margin", "bidder_boldest_leap"),
    },
}


@every_table
@pytest.mark.parametrize("history", [0, 6])
def test_random_play_keeps_the_invariants(game, options, history):
    batch, rng = TableBatch(game, 64, seed=history, history=history, **options), np.random.default_rng(0)
    invariants, games = Invariants(batch), 0
    for _ in range(250):
        games += batch.step(random_actions(batch.game, batch.masks, rng))[1].sum()
        invariants.check()
    invariants.check_counters()
    assert games >= 32


@pytest.mark.parametrize(
    ("game", "field"), [("coup", "deck"), ("coup", "hands"), ("coyote", "centre"), ("coyote", "open")]
)
def test_the_invariants_notice_a_damaged_table(game, field):
    batch = TableBatch(game, 4, seed=0)
    batch._states[field][2] += 1
    with pytest.raises(AssertionError):
        Invariants(batch).check()


@every_table
def test_every_seat_has_a_sound_view_of_every_position(game, options):
    described = get_game(game)
    space, state_space = described.observation_space(3), described.state_space()
    for table in positions(game, options, seed=1, history=3):
        position = table.snapshot()
        assert json.loads(json.dumps(position)) == position
        assert state_space.contains(table.state())
        assert [table.move_id(move) for move in table.legal_moves()] == np.flatnonzero(table.record["legal"]).tolist()
        for seat in range(table.num_players):
            seen = table.observe(seat)
            assert space.contains(seen["observation"])
            assert seen["action_mask"].dtype == np.int8
            assert seen["action_mask"].any() == (seat == table.to_act)
    assert "The game is over" in table.describe(0)
    assert "None" not in table.describe(0) + table.describe()


@every_table
def test_only_open_ended_fields_are_clipped(game, options):
    layout = get_game(game).observation
    counts = {"hand", "lost", "unseen"} if options.get("copies", 3) > 3 else set()
    for seed in range(3):
        for count, table in enumerate(positions(game, options, seed)):
            seat = count % table.num_players
            raw = np.zeros(layout.size, np.float32)
            table.game.observe(table.record, seat, raw.view(layout.dtype)[0])
            changed = ~np.isclose(table.observe(seat)["observation"] * layout.divisors, raw, atol=1e-4)
            assert {name for name, where in layout.slices.items() if changed[where].any()} <= SATURATING[game] | counts


@every_table
def test_fields_agree_with_the_snapshot(game, options):
    for count, table in enumerate(positions(game, options, seed=2)):
        seat, position = count % table.num_players, table.snapshot()
        fields = table.game.fields(table.observe(seat))
        clockwise = [(seat + step) % table.num_players for step in range(1, table.num_players)]
        places = [seat, *(other for other in clockwise if position["alive"][other])]
        key = "coins" if game == "coup" else "open"
        assert fields[key].tolist() == [position[key][each] for each in places] + [0] * (6 - len(places))
        if game == "coup":
            assert fields["hand"].tolist() == [position["hands"][seat].count(card) for card in table.game.cards]
        else:
            seen = table.snapshot(seat)
            cards = {*seen["cards"], seen["centre"], seen["extra"], seen["replacement"]}
            assert fields["seen"].tolist() == [card in cards for card in table.game.cards]
            assert fields["bid"] == (-16 if position["bid"] is None else position["bid"])


def test_coyotes_totals_follow_from_the_cards_shown():
    checked = 0
    for seed in range(20):
        *_, table = positions("coyote", {"num_players": 6, "variant": "trickster"}, seed)
        cards = []
        for event in table.events():
            if event.kind in ("show", "show_centre", "show_extra", "replace"):
                cards.append(event.card)
            elif event.kind == "total":
                numbers = [card for card in cards if isinstance(card, int)]
                assert event.number == sum(numbers) - (max(numbers) if "max0" in cards else 0)
                checked, cards = checked + 1, []
    assert checked > 200


def assert_uniform(counts, weights=None):
    counts = np.asarray(counts)
    weights = np.ones(len(counts)) if weights is None else np.asarray(weights)
    assert chisquare(counts, counts.sum() * weights / weights.sum()).pvalue > 1e-4, counts


@every_game
@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_start_seats_and_deals_are_uniform(game, players):
    batch = TableBatch(game, 6000, players, seed=players)
    assert_uniform(np.bincount(batch.to_act, minlength=players))
    states = batch._states
    if game == "coup":
        for seat in range(players):
            hands = states["hands"][:, seat]
            assert_uniform(hands.sum(axis=0))
            assert_uniform(np.bincount(hands.max(axis=1))[1:], [12, 2])  # the second card pairs the first 2 in 14
    else:
        for cards in (*states["cards"].T[:players], states["centre"], *states["deck"].T[players + 1 :]):
            assert_uniform(np.bincount(cards, minlength=17))


def test_a_draw_follows_what_is_left_in_the_deck():
    setup = {"start": 0, "hands": [["duke", "duke"], ["duke", "assassin"]]}
    table = play(Table("coup", 2, 0, setup), ["0 tax", "1 challenge"])
    drawn = Counter(play(table.clone(seed), ["0 reveal duke"]).events()[-1].card for seed in range(2000))
    assert_uniform([drawn[card] for card in table.game.cards], [1, 2, 3, 3, 3])


def test_what_a_setup_leaves_out_is_dealt_uniformly():
    tables = [Table("coyote", 4, seed, {"cards": [1, None, 2, 3]}).snapshot() for seed in range(700)]
    starts, centres = Counter(each["to_act"] for each in tables), Counter(each["centre"] for each in tables)
    assert set(starts) == {0, 2, 3} and len(centres) == 14
    assert_uniform(list(starts.values()))
    assert_uniform(list(centres.values()))
