"""What an agent's play at Coup looks like against copies of itself: the first player's edge, and the bluffs by card."""

import argparse
from typing import Any

import numpy as np

import bluff_envs


def first_players_share(agent: Any, games: int, handicap: bool) -> float:
    tables = bluff_envs.TableBatch("coup", games, num_players=2, seed=0, duel_handicap=handicap)
    first, rows = tables.to_act.copy(), np.arange(games)
    while len(rows):
        tables.play(rows, agent.act_batch(tables.observations[rows], tables.masks[rows]))
        rows = rows[tables.to_act[rows] >= 0]
    return float((tables.winners == first).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", nargs="?", default="champion")
    parser.add_argument("--games", type=int, default=40_000)
    args = parser.parse_args()
    agent = bluff_envs.load_agent(args.agent, "coup", seed=0)
    for handicap in (False, True):
        share = first_players_share(agent, args.games, handicap)
        print(f"The first player of a duel wins {share:.1%} {'with' if handicap else 'without'} the handicap.")
    for result in bluff_envs.evaluate(agent, against=agent, players=[2, 4, 6], games=args.games // 2).results:
        cards = ", ".join(f"{card} {each.bluff_rate:.1%}" for card, each in result.behaviour.by_card.items())
        print(f"At {result.players} players, {result.behaviour.bluff_rate:.1%} of claims are bluffs: {cards}.")


if __name__ == "__main__":
    main()
