"""The released networks' probabilities and seeded play, at every table size and variant.

To record them, run this file with the release installed: python tests/release/networks.py
"""

from pathlib import Path

import numpy as np

import bluff_envs

AGENTS = ["pretrained", "champion-v1", "champion-v2"]
GAMES = ["coup", "coyote"]


def record_of(agent):
    return Path(__file__).with_name(f"{agent}.npz")


def tables(game):
    described = bluff_envs.get_game(game)
    for variant in described.variants:
        for size in described.players:
            yield bluff_envs.Table(game, size, seed=size, variant=variant)


def probabilities(agent, game):
    """The positions come from the play of `honest`, so that they do not depend on the network."""
    network, bot = bluff_envs.load_agent(agent, game), bluff_envs.load_agent("honest", game, seed=1)
    rows = []
    for table in tables(game):
        for _ in range(40):
            if table.to_act is None:
                table.restart()
            seen = table.observe(table.to_act)
            rows.append(network.probabilities(seen))
            table.play(bot.act(seen))
    return np.array(rows)


def seeded_play(agent, game):
    """The actions of whole games in which the agent has every seat, and then those of a batch of all table sizes."""
    network = bluff_envs.load_agent(agent, game, seed=1)
    for table in tables(game):
        actions, players = [], [network.sit() for _ in range(table.num_players)]
        while table.to_act is not None:
            actions.append(players[table.to_act](table).action)
            table.play(actions[-1])
        yield f"{game} {table.options.get('variant', 'base')} {table.num_players}", actions
    batch, actions = bluff_envs.TableBatch(game, 10, list(network.game.players), seed=1), []
    for _ in range(60):
        actions.append(network.act_batch(batch.observations, batch.masks).tolist())
        batch.step(actions[-1])
    yield f"{game} batch", actions


if __name__ == "__main__":
    for agent in AGENTS:
        play = {name: actions for game in GAMES for name, actions in seeded_play(agent, game)}
        np.savez_compressed(record_of(agent), **{game: probabilities(agent, game) for game in GAMES}, **play)
