import copy
import multiprocessing
import pickle

import numpy as np
import pytest
from random_play import every_game, every_table, random_actions

from bluff_envs import Table, TableBatch

ARRAYS = ("observations", "masks", "to_act", "alive", "rewards", "done", "truncated")


def assert_same(first, second, rows=slice(None)):
    for name in ARRAYS:
        assert np.array_equal(getattr(first, name)[rows], getattr(second, name)), name


@every_table
def test_a_batch_and_single_tables_agree_game_after_game(game, options):
    batch, rng = TableBatch(game, 3, seed=5, history=5, keep_events=True, **options), np.random.default_rng(0)
    tables, games = [Table(game, seed=5, history=5, index=row, **options) for row in range(3)], 0
    while games < 4:
        for row, table in enumerate(tables):
            seen = table.observe(table.to_act)
            assert batch.to_act[row] == table.to_act
            assert batch.alive[row, : table.num_players].tolist() == table.alive
            assert np.array_equal(batch.observations[row], seen["observation"])
            assert np.array_equal(batch.masks[row], seen["action_mask"])
            assert np.array_equal(batch.observe([row], [1])[0], table.observe(1)["observation"])
        actions = random_actions(batch.game, batch.masks, rng)
        rewards, done = batch.step(actions)
        for row, table in enumerate(tables):
            table.play(actions[row])
            assert (done[row], batch.truncated[row]) == (table.to_act is None, table.truncated)
            assert rewards[row].tolist() == table.rewards + [0] * (6 - table.num_players)
            if done[row]:
                table.restart()
                games += 1
    for row, table in enumerate(tables):
        assert (batch.table(row).snapshot(), batch.table(row).events()) == (table.snapshot(), table.events())


def test_a_batch_may_mix_sizes_and_variants():
    batch = TableBatch("coyote", 6, [3, 4, 6], seed=1, variant=["base", "trickster"])
    for row in range(6):
        alone = Table("coyote", [3, 4, 6][row % 3], 1, index=row, variant=["base", "trickster"][row % 2])
        assert (batch.table(row).options, batch.table(row).snapshot()) == (alone.options, alone.snapshot())


@every_game
def test_games_depend_on_neither_batch_size_nor_threads(game):
    rows, rng = [0, 1, 1500, 3199], np.random.default_rng(0)
    one, three = (TableBatch(game, 3200, seed=2, history=1, threads=threads) for threads in (1, 3))
    small, picked = TableBatch(game, 2, seed=2, history=1), TableBatch(game, 4, seed=2, history=1, indices=rows)
    for _ in range(50):
        actions = random_actions(one.game, one.masks, rng)
        for batch, own in ((one, slice(None)), (three, slice(None)), (small, slice(2)), (picked, rows)):
            batch.step(actions[own])
            assert_same(one, batch, own)


def test_seeds_and_tables_have_their_own_streams():
    decks = np.concatenate([TableBatch("coyote", 100, seed=seed)._states["deck"] for seed in (0, 1, 2, None, None)])
    assert len(np.unique(decks, axis=0)) == 500


def play_on(batch):
    for _ in range(20):
        batch.step(batch.masks.argmax(axis=1))
    return batch.observations.tobytes()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this platform cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_threads_work_after_a_fork():
    batch = TableBatch("coup", 2048, seed=1, threads=2)
    play_on(batch)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(play_on(batch)), daemon=True)
    child.start()
    assert results.get(timeout=120) == play_on(batch)
    child.join()
    assert child.exitcode == 0


@every_game
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_goes_on_identically_and_independently(game, duplicate):
    batch = TableBatch(game, 8, seed=1, history=2, keep_events=True)
    play_on(batch)
    twin = duplicate(batch)
    before = twin.observations.copy()
    after = play_on(batch)
    assert np.array_equal(twin.observations, before)
    assert play_on(twin) == after
    assert twin.table(0).describe(0) == batch.table(0).describe(0)


def test_play_moves_only_its_rows_and_leaves_a_finished_game():
    batch = TableBatch("coup", 3, 2, seed=1, max_turns=1)
    before = batch.observations.copy()
    batch.play([1], [0])
    assert batch.done.tolist() == batch.truncated.tolist() == [False, True, False]
    assert batch.to_act[1] == -1 and not batch.masks[1].any()
    assert np.array_equal(batch.observations[[0, 2]], before[[0, 2]])
    batch.restart([1])
    assert batch.masks[1].any()


def test_a_forfeit_ends_one_table_against_the_seat_to_act():
    batch = TableBatch("coup", 2, 3, seed=1)
    offender = batch.to_act[1]
    batch.forfeit([1])
    assert batch.done.tolist() == [False, True]
    assert batch.rewards[1].tolist() == [-1 if seat == offender else 0.5 for seat in range(3)] + [0] * 3


def test_a_table_taken_from_a_batch_is_a_copy():
    batch = TableBatch("coup", 2, seed=1)
    before = batch.table(0).snapshot()
    batch.table(0).play("income")
    assert batch.table(0).snapshot() == before
