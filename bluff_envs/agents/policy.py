"""Agents that give every action a logit: networks, whether ours or a user's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bluff_envs.agents.agent import Agent, Masks
from bluff_envs.agents.sampling import sample_actions
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.layout import Floats


class PolicyAgent(Agent):
    """Samples its moves from the softmax over the legal actions. Subclasses write `logits` or `masked_logits`."""

    is_network = True

    def logits(self, observations: Floats) -> Floats:
        """For every action id, legal or not."""
        raise NotImplementedError

    def masked_logits(self, observations: Floats, masks: Masks) -> Floats:
        """The same, for a network that may read the masks too."""
        return self.logits(observations)

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        logits = self.masked_logits(observations, masks)
        if self.deterministic:
            return np.asarray(np.where(masks, logits, -np.inf).argmax(axis=1), np.int64)
        return sample_actions(logits, masks, self.rng)[0]

    def action_frequencies(self, observations: Floats, masks: Masks) -> NDArray[np.float64]:
        if self.deterministic:
            return np.eye(masks.shape[1])[self.decide(observations, masks)]
        return self.action_probabilities(observations, masks).astype(np.float64)

    def probabilities(self, observation: Mapping[str, Any]) -> Floats:
        """The probability of each action id, which is 0 for the illegal ones."""
        return np.asarray(self.action_probabilities(*self._check_one(observation))[0])

    def probabilities_batch(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """`probabilities` for each row."""
        return self.action_probabilities(*self._check(observations, masks))

    def action_probabilities(self, observations: Floats, masks: Masks) -> Floats:
        """`probabilities_batch` for arrays that are known to be sound."""
        logits = np.where(masks, self.masked_logits(observations, masks), -np.inf)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
