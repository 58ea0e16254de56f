"""Compiled code checks no bounds, so every value from a user must be refused before it gets there."""

import contextlib
import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_play import every_game, random_action

from bluff_envs import BadInput, IllegalMove, Table, TableBatch, get_game, register_game

NOT_WHOLE = [1.0, float("nan"), True, np.True_, "1", b"1", [1], np.array([1]), 1j, 10**5000]


def cases(name, values):
    return pytest.mark.parametrize(name, values, ids=range(len(values)))


@pytest.mark.parametrize(
    ("game", "setup", "reason"),
    [
        ("coup", [], "must be a dict"),
        ("coup", {"hand": []}, "Did you mean 'hands'"),
        ("coup", {"hands": [["duke", "duck"], None, None]}, "Did you mean 'duke'"),
        ("coup", {"hands": [["duke"], ["duke"]]}, "3 entries"),
        ("coup", {"hands": ["duke", None, None]}, "must be a list"),
        ("coup", {"hands": [["duke"] * 3, None, None]}, "0 to 2"),
        ("coup", {"hands": [["duke"] * 2, None, None], "lost": [["captain"], [], []]}, "most is 2"),
        ("coup", {"hands": [["duke"] * 2] * 2 + [None]}, "4 times"),
        ("coup", {"lost": [["duke"]] * 3, "draws": ["duke"]}, "4 times"),
        ("coup", {"draws": ["duke", "captain", "contessa"] * 3}, "0 to 8"),
        ("coup", {"hands": [["duke"], [], []]}, "fewer than two"),
        ("coup", {"hands": [[], None, None], "start": 0}, "is out"),
        ("coup", {"start": 3}, "0 to 2"),
        ("coup", {"start": -1}, "0 to 2"),
        ("coup", {"coins": [2, 2, -1]}, "coins"),
        ("coup", {"coins": [2, 2, 2**40]}, "coins"),
        ("coup", {"coins": [2, 2, 2.5]}, "coins"),
        ("coyote", {"center": 1}, "Did you mean 'centre'"),
        ("coyote", {"cards": [1, 2, 11]}, "Unknown card"),
        ("coyote", {"cards": [True, 2, 3]}, "Unknown card"),
        ("coyote", {"cards": [1, 2, 3], "centre": 3}, "2 times"),
        ("coyote", {"centre": "?", "draws": ["?"]}, "2 times"),
        ("coyote", {"cards": [1, None, None]}, "fewer than two"),
        ("coyote", {"cards": [1, None, 2], "start": 1}, "is out"),
        ("coyote", {"cards": [1, None, 2], "open": [1, 1, 1]}, "seat 1"),
        ("coyote", {"open": [4, 1, 1]}, "0 to 3"),
        ("coyote", {"open": [2, 2, 2], "closed": [2, 1, 1]}, "most is 3"),
        ("coyote", {"coyote_holder": 0}, "only Trickster"),
    ],
)
def test_a_bad_setup_is_refused_with_its_reason_and_changes_nothing(game, setup, reason):
    table = Table(game, 3, seed=1)
    before = table.records.copy(), table.describe()
    with pytest.raises(BadInput, match=reason):
        table.restart(setup)
    assert (table.records, table.describe()) == before


def test_a_holder_who_is_out_is_refused():
    with pytest.raises(BadInput, match="is out"):
        Table("coyote", 3, setup={"cards": [1, None, 2], "coyote_holder": 1}, variant="trickster")


def setups(game):
    def each_seat(entries):
        return st.lists(entries, min_size=3, max_size=3)

    cards, small = st.sampled_from(get_game(game).cards), st.integers(0, 3)
    keys = {"start": small, "draws": st.lists(cards, max_size=4)}
    if game == "coup":
        some = each_seat(st.lists(cards, max_size=2))
        keys |= {"hands": some, "lost": some, "coins": each_seat(st.integers(0, 12))}
    else:
        keys |= {"cards": each_seat(cards | st.none()), "centre": cards, "coyote_holder": small}
        keys |= {"open": each_seat(small), "closed": each_seat(small)}
    junk = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | cards, each_seat, max_leaves=6)
    return st.fixed_dictionaries({}, optional=keys) | st.dictionaries(st.sampled_from(list(keys)), junk, max_size=2)


@every_game
@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(data=st.data())
def test_any_setup_is_refused_or_plays_to_the_end(game, data):
    setup, rng = data.draw(setups(game)), np.random.default_rng(0)
    try:
        table = Table(game, 3, 1, setup, variant="trickster" if game == "coyote" else None)
    except BadInput:
        return
    for key in setup.keys() & {"coins", "cards", "centre", "open", "closed", "coyote_holder"}:
        assert setup[key] is None or table.snapshot()[key] == setup[key]
    while table.to_act is not None:
        table.play(random_action(table, rng))
    assert sorted(table.rewards) == [-0.5, -0.5, 1]


@pytest.mark.parametrize("make", [Table, lambda game, **options: TableBatch(game, 2, **options)])
@pytest.mark.parametrize(
    ("game", "options", "reason"),
    [
        ("coop", {}, "Did you mean 'coup'"),
        (None, {}, "Unknown game"),
        ("coup", {"num_players": 1}, "2 to 6"),
        ("coup", {"num_players": 7}, "2 to 6"),
        ("coup", {"num_players": 4.0}, "whole number"),
        ("coup", {"num_players": []}, "num_players"),
        ("coup", {"num_players": [4, 9]}, "2 to 6"),
        ("coup", {"max_turn": 5}, "Did you mean 'max_turns'"),
        ("coup", {"max_turns": 0}, "max_turns"),
        ("coup", {"max_turns": 2**31}, "max_turns"),
        ("coup", {"duel_handicap": "no"}, "true or false"),
        ("coup", {"variant": "trickster"}, "Unknown variant"),
        ("coup", {"variant": ["base", "trickster"]}, "Unknown variant"),
        ("coup", {"history": -1}, "history"),
        ("coup", {"history": 129}, "history"),
        ("coyote", {"num_players": 2}, "3 to 6"),
        ("coyote", {"variant": "trikster"}, "Did you mean 'trickster'"),
        ("coyote", {"max_turns": 5}, "Unknown coyote option"),
    ],
)
def test_bad_options(make, game, options, reason):
    with pytest.raises(BadInput, match=reason):
        make(game, **options)


@cases(
    "options",
    [
        *({"size": size} for size in (0, -1, 2.0, 10**9)),
        {"size": 2**20, "history": 128},
        *({"size": 2, "threads": threads} for threads in (0, 10**6)),
        *({"size": 2, "indices": indices} for indices in ([0], [0, -1], [0.0, 1.0])),
    ],
)
def test_bad_batches(options):
    with pytest.raises(BadInput):
        TableBatch("coup", **options)


@cases("seed", [-1, 2**64, *NOT_WHOLE])
def test_bad_seeds(seed):
    table = Table("coup", seed=2**64 - 1)
    uses = (lambda x: Table("coup", seed=x), lambda x: TableBatch("coup", 1, seed=x), lambda x: table.resample(0, x))
    for use in (*uses, table.clone):
        with pytest.raises(BadInput, match="seed"):
            use(seed)


@cases("seat", [-1, 3, 6, np.uint64(2**63), "player_0", *NOT_WHOLE])
def test_bad_seats_and_rows(seat):
    table, batch = Table("coup", 3), TableBatch("coup", 3, 3)
    for use in (
        table.observe,
        table.describe,
        table.events,
        table.info_key,
        table.snapshot,
        table.resample,
        batch.table,
    ):
        with pytest.raises(BadInput):
            use(seat)
    for use in (batch.observe, batch.secrets):
        for rows, seats in (([0], [seat]), ([seat], [0])):
            with pytest.raises(BadInput):
                use(rows, seats)
    for use in (batch.restart, batch.forfeit, lambda rows: batch.play(rows, [0])):
        with pytest.raises(BadInput):
            use([seat])


@cases("move", [*range(-5, 0), 19, 35, 36, 256, 2**64, np.int8(-1), None, "", "pass", "wait", "x" * 10**5, *NOT_WHOLE])
def test_a_bad_move_changes_nothing(move):
    table = Table("coup", seed=1)
    before = table.records.copy()
    with pytest.raises(IllegalMove, match="Legal moves: income") as refusal:
        table.play(move)
    assert len(str(refusal.value)) < 400
    assert table.records == before


def test_no_move_follows_the_end():
    table = Table("coup", seed=1, max_turns=1)
    table.play("income")
    for action in range(table.game.num_actions):
        with pytest.raises(IllegalMove, match="over"):
            table.play(action)
    with pytest.raises(IllegalMove, match="over"):
        table.forfeit()


@cases(
    "actions",
    [
        *([0, 0, last] for last in (-1, -2, -3, -4, 19, 35, 36, 256, 2**32, 2**63, 2**70, None, 0.5, "tax", [0])),
        *(np.zeros(3, dtype) for dtype in (float, np.float16, bool, complex, object, "U1", "m8[s]")),
        *(np.zeros(shape, int) for shape in ((), 0, 2, 4, (3, 1), (1, 3))),
        np.array([0, 0, 2**64 - 1], np.uint64),
        None,
        {0: 0},
    ],
)
def test_one_bad_action_changes_no_table(actions):
    batch = TableBatch("coup", 3, seed=1)
    before = batch._states.tobytes(), batch.observations.tobytes()
    with pytest.raises(IllegalMove):
        batch.step(actions)
    assert (batch._states.tobytes(), batch.observations.tobytes()) == before


@cases(
    "actions",
    [
        *(np.array([0, 1, 2], dtype) for dtype in ("i1", "u1", "i2", ">i4", "u8")),
        np.array([2, 9, 1, 9, 0])[::-2],
        np.frombuffer(bytes([0, 1, 2]), np.uint8),
        (0, 1, 2),
        range(3),
    ],
)
def test_any_vector_of_integers_will_do(actions):
    batch, twin = TableBatch("coup", 3, seed=1), TableBatch("coup", 3, seed=1)
    batch.step(actions)
    twin.step([0, 1, 2])
    assert batch._states.tobytes() == twin._states.tobytes()


def test_a_changed_mask_makes_no_move_legal():
    batch = TableBatch("coup", 1, seed=1)
    with contextlib.suppress(ValueError):  # it may be read-only
        batch.masks[:] = 1
    with pytest.raises(IllegalMove):
        batch.step([19])


def test_a_table_cannot_move_twice_in_one_call():
    with pytest.raises(BadInput, match="twice"):
        TableBatch("coup", 3).play([1, 0, 1], [0, 0, 0])


@cases("observation", [np.zeros(5), 1.0, "text", np.zeros(get_game("coup").observation.size + 1)])
def test_fields_refuse_what_is_not_an_observation(observation):
    with pytest.raises(BadInput, match="observation of coup"):
        get_game("coup").fields(observation)


@cases("changes", [{}, {"name": "My game"}, {"players": [2, 4]}, {"players": range(2, 8)}, {"default_players": 9}])
def test_bad_games_are_not_registered(changes):
    with pytest.raises(BadInput):
        register_game(dataclasses.replace(get_game("coup"), **changes))
