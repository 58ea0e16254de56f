"""A game from outside the package: examples/kuhn.py."""

import dataclasses
import pickle
from collections import Counter

import numpy as np
import pytest

from bluff_envs import BadInput, Table, TableBatch, get_game, load_agent
from bluff_envs.engine import FIRST_GAME_EVENT, NOBODY, emit
from bluff_envs.engine.events import decode, stored_since

pytestmark = pytest.mark.usefixtures("kuhn")


def deals():
    tables = {tuple(table.snapshot()["cards"]): table for table in (Table("kuhn", seed=seed) for seed in range(60))}
    assert len(tables) == 6
    return tables


@pytest.mark.parametrize(
    ("moves", "if_higher", "if_lower"),
    [("pass pass", 1, -1), ("pass bet pass", -1, -1), ("pass bet bet", 2, -2), ("bet pass", 1, 1), ("bet bet", 2, -2)],
)
def test_every_hand_pays_as_in_kuhn_poker(moves, if_higher, if_lower):
    rank = get_game("kuhn").cards.index
    for (first, second), table in deals().items():
        for move in moves.split():
            table.play(move)
        payout = if_higher if rank(first) > rank(second) else if_lower
        assert (table.to_act, table.rewards, table.winner) == (None, [payout, -payout], int(payout < 0))


def test_there_are_twelve_information_sets_and_an_observation_for_each():
    seen = set()
    for deal in deals().values():
        for moves in ("", "pass", "bet", "pass bet"):
            table = deal.clone()
            for move in moves.split():
                table.play(move)
            seen.add((table.info_key(table.to_act), table.observe(table.to_act)["observation"].tobytes()))
    assert len(seen) == len({key for key, _ in seen}) == len({vector for _, vector in seen}) == 12


def test_random_play_in_a_batch_has_the_known_value():
    batch, agent = TableBatch("kuhn", 1000, seed=1, history=4), load_agent("random", game="kuhn", seed=1)
    payouts = []
    for _ in range(100):
        rewards, done = batch.step(agent.act_batch(batch.observations, batch.masks))
        payouts.append(rewards[done, 0])
    assert np.concatenate(payouts).mean() == pytest.approx(1 / 8, abs=0.025)


def test_it_gets_text_copies_and_resampling():
    table = deals()["king", "jack"]
    assert "king" in table.describe(0) and "jack" not in table.describe(0)
    assert pickle.loads(pickle.dumps(table)).snapshot() == table.snapshot()
    worlds = Counter(tuple(table.resample(0, seed).snapshot()["cards"]) for seed in range(200))
    assert set(worlds) == {("king", "jack"), ("king", "queen")} and min(worlds.values()) > 70
    with pytest.raises(BadInput, match="takes no setup"):
        table.restart({"start": 1})


def test_an_event_may_have_nobody_as_its_seat_and_target():
    table = Table("kuhn", seed=1)
    emit(table.record, FIRST_GAME_EVENT, NOBODY, NOBODY)
    event = decode(stored_since(table.record, 0)[-1], table.game.event_kinds, table.game.cards)
    assert (event.seat, event.target) == (None, None)


@pytest.mark.parametrize("name", ["living", "legal", "num_players"])
def test_a_field_may_not_take_the_name_of_a_shared_one(name):
    with pytest.raises(BadInput, match=name):
        dataclasses.replace(get_game("kuhn"), state=[(name, np.int32)])
