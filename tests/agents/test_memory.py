"""Agents with memory."""

import gymnasium
import numpy as np
import pytest
from small_runs import small_run

import bluff_envs
from bluff_envs import BadInput


class Watchful:
    """Fails if a memory reaches another seat or outlives its game."""

    has_memory = True

    def __init__(self):
        self.starts = self.largest = self.recalled = 0

    def act_batch(self, observations, masks, context):
        turns = bluff_envs.get_game("coup").fields(observations)["turns"]
        for table, seat, start, memory, turn in zip(*context, turns, strict=True):
            assert start == (not memory)
            assert memory.setdefault("owner", (table, seat)) == (table, seat)
            assert turn >= memory.get("turn", 0)
            memory["turn"] = turn
        self.starts += int(context.starts.sum())
        self.recalled += int((~context.starts).sum())
        self.largest = max(self.largest, len(masks))
        return masks.argmax(axis=1)


def test_each_seat_starts_once_a_game_and_rows_come_in_batches():
    agent = Watchful()
    bluff_envs.evaluate(agent, against=agent, players=3, games=60)
    assert agent.starts == 180 and agent.largest >= 20 and agent.recalled > 1000


def test_environments_that_share_one_keep_its_seats_apart(tmp_path):
    agent = Watchful()
    envs = [gymnasium.make_vec("bluff_envs/Coup-v0", 3, mode, opponents=agent) for mode in (None, None, "sync")]
    masks = [env.reset(seed=seed)[1]["action_mask"] for seed, env in enumerate(envs)]
    for _ in range(60):
        masks = [env.step(mask.argmax(axis=1))[4]["action_mask"] for env, mask in zip(envs, masks, strict=True)]
    assert agent.starts > 2 * 27
    before = agent.starts
    small_run(tmp_path, opponent=agent)
    assert agent.starts > before


def test_games_that_wait_for_a_slow_agent_are_different_tables():
    tables = set()

    class Notes(Watchful):
        def act_batch(self, observations, masks, context):
            tables.update(context.tables.tolist())
            return super().act_batch(observations, masks, context)

    class Slow:
        def choose(self, view):
            return view.legal_moves()[0]

    bluff_envs.evaluate(Notes, against=Slow, players=2, games=4, concurrency=4)
    assert tables == {0, 1, 2, 3}


def test_it_cannot_act_without_a_seat():
    with pytest.raises(BadInput, match="has memory"):
        bluff_envs.load_agent(Watchful).act(bluff_envs.Table("coup", setup={"start": 0}).observe(0))

    class Forgetful:
        has_memory = True

        def act_batch(self, observations, masks):
            return np.zeros(len(masks), int)

    with pytest.raises(BadInput, match=r"act_batch\(observations, masks, context\)"):
        bluff_envs.load_agent(Forgetful)
