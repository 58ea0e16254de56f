"""An agent's policy as an onlooker knows it: one that can be asked about any hand, without changing the agent."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent, Masks
from bluff_envs.agents.bots import RANDOM, BotAgent, StyleAgent
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.public_beliefs import Policy

_UNSEEN = 0.5
"""Shared among a bot's legal moves and added to their counts, since a few answers may miss a rare move."""


def known_policy(agent: Agent, asks: int, states: NDArray[Any] | None = None) -> Policy | None:
    """None unless the game has `hand_facts`, and the agent is a bot or a network, whose memory is left empty.

    A bot has no probabilities, so it is asked `asks` times with each hand, under the options of `states`.
    """
    if agent.game.hands is None or (facts := agent.game.hand_facts) is None:
        return None
    weigh: Callable[[Floats, Masks], NDArray[Any]]
    if isinstance(agent, BotAgent):
        weigh = functools.partial(_count_answers, (agent if states is None else agent.under(states)).with_seed(0), asks)
    elif isinstance(agent, PolicyAgent) and not agent.others:
        weigh = agent.frequencies_from
    else:
        return None

    def logits(inputs: Floats, masks: Masks) -> Floats:
        weights = weigh(inputs, masks).astype(np.float32) + np.float32(1e-9)
        return np.asarray(np.log(weights if facts.blur is None else facts.blur(weights)))

    return Policy(logits, agent.history, agent.reads_beliefs)


def _count_answers(bot: Agent, asks: int, observations: Floats, masks: Masks) -> NDArray[Any]:
    if bot.name == RANDOM:
        return masks
    asked = observations.repeat(asks, axis=0), masks.repeat(asks, axis=0)
    if isinstance(bot, StyleAgent):
        actions = bot.decide_in_styles(*asked, bot.sample_styles(len(asked[1])))
    else:
        actions = bot.decide(*asked)
    places = np.arange(0, masks.size, masks.shape[1]).repeat(asks) + actions
    counts = np.bincount(places, minlength=masks.size).reshape(masks.shape)
    return np.asarray(counts + masks * (_UNSEEN / masks.sum(axis=1, keepdims=True)))
