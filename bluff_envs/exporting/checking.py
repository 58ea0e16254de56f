"""Checking an exported network against its agent, before the file is written."""

from collections.abc import Callable

import numpy as np

from bluff_envs.agents.agent import Masks
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.engine.batch import TableBatch
from bluff_envs.engine.layout import Floats
from bluff_envs.errors import BadInput

TOLERANCE = 1e-4


def positions(agent: PolicyAgent) -> tuple[Floats, Masks]:
    """From the agent's own games, at every table size."""
    batch = TableBatch(agent.game, 30, agent.game.players, seed=0, history=agent.history)
    player, seen = agent.with_seed(0), []
    for _ in range(12):
        seen.append((batch.observations.copy(), batch.masks.copy()))
        batch.step(player.decide(*seen[-1]))
    observations, masks = zip(*seen, strict=True)
    return np.concatenate(observations), np.concatenate(masks)


def check_matches(agent: PolicyAgent, probabilities: Callable[[Floats, Masks], Floats]) -> None:
    observations, masks = positions(agent)
    for rows in (slice(-1, None), slice(None)):
        given = observations[rows], masks[rows]
        gap = float(np.abs(probabilities(*given) - agent.action_probabilities(*given)).max())
        if not gap <= TOLERANCE:
            raise cannot_export(
                agent,
                f"the exported probabilities would differ from its own by {gap:.2g}. Its code may draw random numbers, "
                "or branch on its input",
            )


def cannot_export(agent: PolicyAgent, reason: str) -> BadInput:
    return BadInput(f"The agent {agent.name} cannot be exported: {reason}.")
