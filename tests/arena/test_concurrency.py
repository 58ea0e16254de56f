"""Slow `choose` agents, many games at once."""

import asyncio
import itertools
import random
import threading
import time

import gymnasium
import pytest

from bluff_envs import BadInput, evaluate, tournament
from bluff_envs.replays.storage import read_replays


class Blocking:
    name = "model"

    def pick(self, view):
        rng = random.Random(view.seed)
        view.note = str(view.seed)
        return "nonsense" if rng.random() < 0.4 else rng.choice(view.legal_moves())

    def choose(self, view):
        time.sleep(random.random() / 2000)
        return self.pick(view)


class Async(Blocking):
    async def choose(self, view):
        await asyncio.sleep(random.random() / 2000)
        return self.pick(view)


@pytest.mark.slow
def test_results_and_replays_are_the_same_at_any_concurrency(tmp_path):
    found = []
    for number, (agent, concurrency) in enumerate([(Blocking, 1), (Blocking, 7), (Async, 1), (Async, 50)]):
        file = tmp_path / f"{number}.jsonl"
        report = evaluate(agent, against="style", players=3, games=12, concurrency=concurrency, replays=file)
        found.append((report.results, file.read_bytes()))
    assert all(each == found[0] for each in found) and found[0][0][0].replaced
    one, many = (tournament([Async, "honest", "random"], players=2, games=4, concurrency=n) for n in (1, 9))
    assert (one.ratings, one.cross_play) == (many.ratings, many.cross_play)


@pytest.mark.parametrize("is_async", [False, True])
def test_exactly_that_many_calls_wait_at_once(is_async):
    """No call returns until eight are waiting."""
    gate, lock, counts = threading.Event(), threading.Lock(), {"now": 0, "most": 0}

    def count(change):
        with lock:
            counts["now"] += change
            counts["most"] = max(counts.values())
            if counts["now"] == 8:
                gate.set()

    class Waits:
        def choose(self, view):
            count(1)
            assert gate.wait(60)
            count(-1)
            return view.legal_moves()[0]

    class Awaits:
        async def choose(self, view):
            count(1)
            async with asyncio.timeout(60):
                while not gate.is_set():
                    await asyncio.sleep(0.001)
            count(-1)
            return view.legal_moves()[0]

    evaluate(Awaits if is_async else Waits, against="random", players=2, games=20, concurrency=8)
    assert counts["most"] == 8


def test_it_works_inside_a_running_event_loop_and_in_an_environment():
    async def cell():
        gymnasium.make("bluff_envs/Coup-v0", opponents=Async).reset(seed=1)
        return evaluate(Async, against="random", players=2, games=4, concurrency=4).results[0].games

    assert asyncio.run(cell()) == 4


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_an_error_keeps_the_finished_games_and_cancels_the_rest(tmp_path, error):
    games, cancelled = itertools.count(), threading.Event()

    class Fails:
        def __init__(self):
            self.number = next(games)

        async def choose(self, view):
            try:
                await asyncio.sleep(600 * (self.number == 2))
            except asyncio.CancelledError:
                cancelled.set()
                raise
            if self.number == 9:
                raise error
            return view.legal_moves()[0]

    with pytest.raises(error):
        evaluate(Fails, against="honest", players=2, games=40, concurrency=2, replays=tmp_path / "games.jsonl")
    assert [each.index for each in read_replays(tmp_path / "games.jsonl")] == [0, 0, 1, 2, 2, 3, 3, 4]
    assert cancelled.wait(60)


def test_its_limit():
    with pytest.raises(BadInput, match="concurrency must be a whole number from 1 to 1,024"):
        evaluate("honest", concurrency=0)
