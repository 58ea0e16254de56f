"""`pretrained`'s probabilities at seeded positions of every table size and variant.

To record them, run this file with the release installed: python tests/release/pretrained.py
"""

from pathlib import Path

import numpy as np

import bluff_envs

RECORD = Path(__file__).with_name("pretrained.npz")
GAMES = ["coup", "coyote"]


def probabilities(game):
    """The positions come from the play of `honest`, so that they do not depend on the network."""
    described, rows = bluff_envs.get_game(game), []
    network, bot = bluff_envs.load_agent("pretrained", game), bluff_envs.load_agent("honest", game, seed=1)
    for variant in described.variants:
        for size in described.players:
            table = bluff_envs.Table(game, size, seed=size, variant=variant)
            for _ in range(40):
                if table.to_act is None:
                    table.restart()
                seen = table.observe(table.to_act)
                rows.append(network.probabilities(seen))
                table.play(bot.act(seen))
    return np.array(rows)


if __name__ == "__main__":
    np.savez_compressed(RECORD, **{game: probabilities(game) for game in GAMES})
