"""Games for the tests of viewing."""

import dataclasses

import bluff_envs
from bluff_envs.replays.format import Replay

TABLES = [("coup", {"num_players": 6}), ("coyote", {"num_players": 6, "variant": "trickster"})]


def played(game, options, seed=1):
    """A whole game between bluffers."""
    table, moves = bluff_envs.Table(game, seed=seed, index=3, **options), []
    player = bluff_envs.load_agent("bluffer", game, seed).sit()
    while table.to_act is not None:
        moves.append(player(table).action)
        table.play(moves[-1])
    return Replay.from_moves(game, options, seed, 3, ["bluffer"] * table.num_players, moves)


def without_scene(name):
    """A game like one that a user registers without a scene or a description. It shares the compiled rules."""
    game = bluff_envs.get_game(name)
    bare = dataclasses.replace(game, scene=None, describe=None)
    vars(bare)["kernels"] = game.kernels
    return bare
