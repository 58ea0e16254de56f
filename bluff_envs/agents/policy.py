"""Agents that give every action a logit: networks, whether ours or a user's."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bluff_envs.agents.agent import Agent, Decision, Follower, Masks, Player
from bluff_envs.agents.sampling import sample_actions
from bluff_envs.agents.tracking import BeliefTracker, Tracker
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.game import Evidence
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.public_beliefs import Policy, PublicBeliefs
from bluff_envs.engine.retelling import Retelling
from bluff_envs.engine.table import Table
from bluff_envs.errors import BadInput, brief


class PolicyAgent(Agent):
    """Samples its moves from the softmax over the legal actions. Subclasses write `logits` or `masked_logits`."""

    is_network = True
    others: "PolicyAgent | None" = None
    """If it reads beliefs: how it takes every seat to play. By default, as it does itself."""

    @property
    def has_critic(self) -> bool:
        """Whether it has `values(inputs, secrets)`, which estimates payouts."""
        return False

    @property
    def policy(self) -> Policy:
        """How it plays with any hand. A memory is left empty, since nobody knows what it holds with another."""
        return Policy(self._policy_logits, self.history, self.reads_beliefs)

    def _policy_logits(self, inputs: Floats, masks: Masks) -> Floats:
        return self.masked_logits(self._padded(inputs), masks)

    @property
    def assumed_policy(self) -> Policy:
        """The policy by which its public beliefs are updated."""
        if not isinstance(others := self.others or self, PolicyAgent):
            raise BadInput(f"The `others` of {self.name} must be a network from load_agent, not {brief(others)}.")
        return others.policy

    def logits(self, observations: Floats) -> Floats:
        """For every action id, legal or not."""
        raise NotImplementedError

    def masked_logits(self, observations: Floats, masks: Masks) -> Floats:
        """The same, for a network that may read the masks too."""
        return self.logits(observations)

    def inputs(self, observations: Floats, beliefs: PublicBeliefs | None = None, rows: Ints | None = None) -> Floats:
        """What `logits` takes, for the seats to act at `rows`. Without `beliefs`, no earlier move has been seen."""
        if beliefs is None or rows is None or not self.reads_beliefs:
            return self.with_state(observations, [])
        return self.with_state(observations, [beliefs.inputs_of(rows, beliefs.tables.to_act[rows], observations)])

    def with_state(self, observations: Floats, parts: Sequence[Floats]) -> Floats:
        """The inputs for a state that begins with these parts. The rest of it is zeros."""
        own = self._own_history(observations)
        return self._padded(np.hstack([own, *parts]) if parts else np.ascontiguousarray(own))

    def _padded(self, inputs: Floats) -> Floats:
        """With zeros for the rest of the state."""
        missing = self.state_size and self.game.observation_size(self.history) + self.state_size - inputs.shape[1]
        return np.pad(inputs, ((0, 0), (0, missing))) if missing else inputs

    def inputs_at(self, table: Table, retelling: Retelling | None = None) -> tuple[Floats, Masks]:
        """One row of inputs and one mask for the seat to act, from all that it has seen."""
        seat = self._seat_to_act(table)
        seen = table.observe(seat, self.history)
        observations, masks = seen["observation"][None], seen["action_mask"][None]
        parts = self._infer(table.evidence(seat), retelling) if self.state_size else []
        return self.with_state(observations, parts), masks

    def state_at(self, table: Table) -> Floats:
        """What it has inferred for the seat to act: the `state` that its ONNX export takes."""
        return np.asarray(self.inputs_at(table)[0][0, self.game.observation_size(self.history) :])

    def _infer(self, evidence: Evidence, retelling: Retelling | None) -> list[Floats]:
        """The parts of the state at one table. `trackers` gives the same in a batch."""
        if not self.reads_beliefs:
            return []
        retelling = (retelling or Retelling(self.game, self.assumed_policy)).read(evidence)
        return [retelling.beliefs_at(Playouts(self.game, evidence.present).refresh()).inputs(np.zeros(1, np.int64))]

    def trackers(self, batch: TableBatch, beliefs: Tracker | None = None) -> list[Tracker]:
        """One for each part of the state. It keeps beliefs of its own, unless it is given some."""
        return [beliefs or BeliefTracker(batch, self.assumed_policy)] if self.reads_beliefs else []

    def sit(self) -> Player:
        if not self.state_size:
            return super().sit()
        return functools.partial(self._play_with, Retelling(self.game, self.assumed_policy))

    def _play_with(self, retelling: Retelling, table: Table) -> Decision:
        return Decision(int(self.decide_from(*self.inputs_at(table, retelling))[0]))

    def follow(self, batch: TableBatch, beliefs: Tracker | None = None) -> Follower | None:
        return _Tracking(self, batch, self.trackers(batch, beliefs)) if self.state_size else None

    def _check(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Floats, Masks]:
        self._warn_of_no_state()
        return super()._check(observations, masks)

    def _check_one(self, observation: Mapping[str, Any]) -> tuple[Floats, Masks]:
        self._warn_of_no_state()
        return super()._check_one(observation)

    def _warn_of_no_state(self) -> None:
        if self.state_size and not vars(self).get("_warned"):
            self._warned = True
            warnings.warn(
                f"{self.name} reads the others' earlier moves, which an observation does not hold, so it plays as if "
                "it had seen none. It is stronger through player = agent.sit() and player(table).action.",
                stacklevel=4,
            )

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        return self.decide_from(self.inputs(observations) if self.state_size else observations, masks)

    def decide_from(self, inputs: Floats, masks: Masks) -> Ints:
        logits = self.masked_logits(inputs, masks)
        if self.deterministic:
            return np.asarray(np.where(masks, logits, -np.inf).argmax(axis=1), np.int64)
        return sample_actions(logits, masks, self.rng)[0]

    def action_frequencies(self, observations: Floats, masks: Masks) -> NDArray[np.float64]:
        return self.frequencies_from(self.inputs(observations), masks)

    def frequencies_at(self, table: Table) -> NDArray[np.float64]:
        return np.asarray(self.frequencies_from(*self.inputs_at(table))[0])

    def frequencies_from(self, inputs: Floats, masks: Masks) -> NDArray[np.float64]:
        inputs = self._padded(inputs)
        if self.deterministic:
            return np.eye(masks.shape[1])[self.decide_from(inputs, masks)]
        return self.probabilities_from(inputs, masks).astype(np.float64)

    def probabilities(self, observation: Mapping[str, Any]) -> Floats:
        """The probability of each action id, which is 0 for the illegal ones."""
        return np.asarray(self.action_probabilities(*self._check_one(observation))[0])

    def probabilities_batch(self, observations: ArrayLike, masks: ArrayLike) -> Floats:
        """`probabilities` for each row."""
        return self.action_probabilities(*self._check(observations, masks))

    def action_probabilities(self, observations: Floats, masks: Masks) -> Floats:
        """`probabilities_batch` for arrays that are known to be sound."""
        return self.probabilities_from(self.inputs(observations), masks)

    def probabilities_at(self, table: Table) -> Floats:
        """`probabilities` for the seat to act, from all that it has seen."""
        return np.asarray(self.probabilities_from(*self.inputs_at(table))[0])

    def probabilities_from(self, inputs: Floats, masks: Masks) -> Floats:
        logits = np.where(masks, self.masked_logits(inputs, masks), -np.inf)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


class _Tracking:
    """A network with a state, at the tables of a batch."""

    def __init__(self, agent: PolicyAgent, batch: TableBatch, trackers: list[Tracker]) -> None:
        self._agent, self._batch, self._trackers = agent, batch, trackers
        self.remarks: dict[int, Decision] = {}

    def see(self, rows: Ints, actions: Ints) -> None:
        for tracker in self._trackers:
            tracker.see(rows, actions)

    def decide(self, rows: Ints) -> Ints:
        batch, parts = self._batch, [each.inputs(rows) for each in self._trackers]
        inputs = self._agent.with_state(batch.observations.take(rows, axis=0), parts)
        return self._agent.decide_from(inputs, batch.masks.take(rows, axis=0))
