"""Compiled code checks no bounds, so a bot must be safe on any vector and any mask."""

from types import SimpleNamespace

import numpy as np
import pytest
from bots.playing import LADDER, TABLES

import bluff_envs
from bluff_envs import BadInput, load_agent
from bluff_envs.engine.randomness import DICE


def garbage(game, rows):
    """Vectors inside the bounds: anywhere, at the corners, and mostly empty. Masks are dense, sparse or one move."""
    rng, layout = np.random.default_rng(1), game.observation
    shape = (rows, layout.size)
    weights = np.where(rng.random((rows, 1)) < 0.5, rng.random(shape), rng.integers(2, size=shape))
    vectors = (layout.low + weights * (layout.high - layout.low)) * (rng.random(shape) < rng.random((rows, 1)) * 1.2)
    masks = rng.random((rows, game.num_actions)) < rng.random((rows, 1)) ** 2
    masks[:, game.noop] = False
    masks[np.arange(rows), rng.integers(game.noop, size=rows)] = True
    return vectors.astype(np.float32), masks.astype(np.int8)


@pytest.mark.parametrize("scale", [1, -1, 100, 1e30])
@pytest.mark.parametrize("bot", [*LADDER, "style"])
@pytest.mark.parametrize("name", TABLES)
def test_garbage_gets_a_legal_move(name, bot, scale):
    vectors, masks = garbage(bluff_envs.get_game(name), 1000)
    actions = load_agent(bot, name, seed=1).act_batch(vectors * scale, masks)
    assert masks[np.arange(len(masks)), actions].all()


@pytest.mark.parametrize("bot", ["bluffer", "expert"])
@pytest.mark.parametrize("name", [*TABLES, "liars_dice", "skull"])
def test_no_index_is_out_of_bounds(name, bot):
    """A script is also plain Python, in which such an index raises."""
    game = bluff_envs.get_game(name)
    script = game.bots[bot]
    style = SimpleNamespace(**game.default_options, **script.style)
    dice = np.zeros(1, DICE)[0]
    vectors, masks = garbage(game, 150)
    with np.errstate(all="ignore"):
        records = (vectors * game.observation.divisors).view(game.observation.dtype)[:, 0]
        moves = {script.policy(fields, mask, style, dice) for fields, mask in zip(records, masks, strict=True)}
    assert len(moves) > 3


@pytest.mark.parametrize("name", TABLES)
def test_what_is_not_an_observation_is_refused(name):
    vectors, masks = garbage(bluff_envs.get_game(name), 4)
    agent = load_agent("expert", name)
    for bad in (
        (vectors * np.nan, masks),
        (vectors + np.inf, masks),
        (vectors[:, :-1], masks),
        (vectors, masks[:, :-1]),
        (vectors[:2], masks),
        (vectors, masks * 0),
    ):
        with pytest.raises(BadInput):
            agent.act_batch(*bad)
