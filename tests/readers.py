"""Networks that read beliefs, without training."""

import numpy as np

from bluff_envs import load_agent
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.networks.checkpoint import input_size
from bluff_envs.networks.model import ActorCritic


def reader(game, scale=0.3, history=0, seed=0, base="pretrained"):
    """A shipped network with random weights of this size for the inputs that it gains."""
    plain = load_agent(base, game).for_players([4])
    shape, weights = plain.shape.model_copy(update={"beliefs": True, "history": history}), plain.model.weights()
    first = weights["hidden.0.weight"]
    more = np.random.default_rng(0).normal(0, scale, (len(first), input_size(plain.game, shape) - first.shape[1]))
    weights["hidden.0.weight"] = np.hstack([first, more.astype(np.float32)])
    return NetworkAgent(plain.game, "reader", ActorCritic.load(plain.game, shape, weights, "reader"), seed)
