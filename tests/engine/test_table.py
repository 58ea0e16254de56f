import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from random_play import every_game, play, positions, random_action

from bluff_envs import IllegalMove, Table, TableBatch, get_game


def finish(table):
    rng = np.random.default_rng(0)
    while table.to_act is not None:
        table.play(random_action(table, rng))
    return table.events(), table.snapshot(), table.observe(0)["observation"].tolist()


@every_game
@pytest.mark.parametrize(
    "duplicate", [Table.clone, copy.copy, copy.deepcopy, lambda table: pickle.loads(pickle.dumps(table))]
)
def test_a_copy_goes_on_identically_and_independently(game, duplicate):
    table = next(table for count, table in enumerate(positions(game, {"num_players": 6}, 1, history=3)) if count == 12)
    before, twin = (table.snapshot(), table.events()), duplicate(table)
    assert twin.describe(0) == table.describe(0)
    ending = finish(twin)
    assert (table.snapshot(), table.events()) == before
    assert finish(table) == ending
    twin.restart({"start": 1})
    assert twin.to_act == 1


@every_game
def test_a_clone_with_a_seed_has_the_same_position_and_fresh_cards(game):
    table = Table(game, 6, seed=1)
    assert table.clone(seed=2).snapshot() | {"deck": None} == table.snapshot() | {"deck": None}
    assert table.clone(seed=2).events() == table.events()
    assert finish(table.clone(seed=2)) == finish(table.clone(seed=2)) != finish(table.clone(seed=3))


def test_recall_outlasts_the_ring_of_events():
    table, batch = Table("coup", 2, 1), TableBatch("coup", 1, 2, 1, keep_events=True)
    while table.to_act is not None:
        action = table.move_id({"action": "foreign_aid", "block": "block duke"}.get(table.snapshot()["phase"], "pass"))
        table.play(action)
        batch.play([0], [action])
    assert [event.kind for event in table.events(0)] == [
        *["deal"] * 4,
        *["foreign_aid", "block", "pass"] * 500,
        "truncation",
    ]
    assert batch.table(0).events() == table.events()


def test_history_is_the_last_events_in_order_after_the_default_vector():
    table = Table("coup", 3, 0, {"start": 1, "hands": [["duke", "duke"], None, None]})
    play(table, ["1 steal player_0", "2 pass"])
    game, kinds = table.game, [kind.name for kind in table.game.event_kinds]
    vector = table.observe(2, history=10)["observation"]
    assert np.array_equal(vector[: game.observation.size], table.observe(2)["observation"])
    rows = vector[game.observation.size :].reshape(10, game.event_size)
    assert not rows[:2].any()
    assert [kinds[row.argmax()] for row in rows[2:]] == ["deal"] * 6 + ["steal", "pass"]
    seat, target, card = np.flatnonzero(rows[-2][len(kinds) :])
    assert (seat, target - 6, game.cards[card - 12]) == (2, 1, "captain")  # places count from seat 2


def test_a_new_game_remembers_nothing_of_the_last():
    table = Table("coup", 3, 0, history=20)
    finish(table)
    setup = {"start": 0, "hands": [["duke", "duke"], ["captain", "captain"], ["contessa", "duke"]]}
    table.restart(setup)
    fresh = Table("coup", 3, 0, setup, history=20)
    assert table.events() == fresh.events()
    assert np.array_equal(table.observe(0)["observation"], fresh.observe(0)["observation"])


@pytest.mark.parametrize(
    "move", ["steal player_2", " STEAL  Player_2\n", "steal player 2", 4, np.uint8(4), np.array(4)]
)
def test_play_takes_names_in_any_case_and_ids_of_any_integer_type(move):
    table = Table("coup", 3, 0, {"start": 1})
    table.play(move)
    assert table.events()[-1][:3] == ("steal", 1, 2)


def test_a_refusal_lists_the_legal_moves():
    table = play(Table("coyote", 3, 0, {"start": 0}), ["0 bid 5"])
    with pytest.raises(IllegalMove, match=r"player_1\. Legal moves: bid 6 to bid 80, challenge, peek\."):
        table.play("bid 5")


def test_returned_arrays_belong_to_the_caller():
    table = Table("coup", 3, 0, {"start": 0})
    seen = table.observe(0)
    kept = copy.deepcopy(seen)
    table.observe(0)["action_mask"][:] = 0
    play(table, ["0 tax"]).observe(0)
    assert all(np.array_equal(seen[key], kept[key]) for key in kept)


@every_game
def test_fields_read_a_batch_as_they_read_one_observation(game):
    batch = TableBatch(game, 3, seed=1, history=2)
    many, one = (
        get_game(game).fields(batch.observations),
        get_game(game).fields(batch.table(2).observe(batch.to_act[2])),
    )
    assert all(np.array_equal(many[name][2], one[name]) for name in many)


def test_importing_and_playing_load_nothing_heavy():
    code = (
        "import sys, bluff_envs; bluff_envs.Table('coup').describe(0);"
        "print(sorted({'torch', 'matplotlib', 'PIL', 'pygame'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
