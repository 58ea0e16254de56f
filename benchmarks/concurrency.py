"""How much `concurrency` saves for an agent behind a slow call. The stand-in sleeps, and plays a random legal move."""

import argparse
import asyncio
import random
import time

import bluff_envs

REPLY_SECONDS = 0.05


class Blocking:
    replies = 0

    def pick(self, view: bluff_envs.View) -> str:
        Blocking.replies += 1
        return random.Random(view.seed).choice(view.legal_moves())

    def choose(self, view: bluff_envs.View) -> str:
        time.sleep(REPLY_SECONDS)
        return self.pick(view)


class Async(Blocking):
    async def choose(self, view: bluff_envs.View) -> str:
        await asyncio.sleep(REPLY_SECONDS)
        return self.pick(view)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=200)
parser.add_argument("--concurrency", type=int, default=50)
args = parser.parse_args()
table = {"against": "honest", "players": 2}
bluff_envs.evaluate(Blocking, games=2, **table)  # this compiles
for agent in (Async, Blocking):
    Blocking.replies, start = 0, time.perf_counter()
    bluff_envs.evaluate(agent, games=args.games, concurrency=args.concurrency, **table)
    seconds, in_a_row = time.perf_counter() - start, Blocking.replies * REPLY_SECONDS
    print(f"{agent.__name__}: {seconds:.1f} s, for replies that add up to {in_a_row:.0f} s ({in_a_row / seconds:.0f}x)")
