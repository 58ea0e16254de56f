"""What a network infers from a game so far, kept up at the tables of a batch: public beliefs, or its memory."""

from typing import NamedTuple, Protocol

from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.public_beliefs import Policy, PublicBeliefs


class Tracker(Protocol):
    def see(self, rows: Ints, actions: Ints) -> None:
        """Is told each move just before it is made."""

    def inputs(self, rows: Ints) -> Floats:
        """What joins the observation of the seat to act at each of `rows`."""


class BeliefTracker(PublicBeliefs):
    """Public beliefs that take every seat to play by `policy`."""

    def __init__(self, batch: TableBatch, policy: Policy) -> None:
        super().__init__(batch)
        self.policy = policy

    def see(self, rows: Ints, actions: Ints) -> None:
        self.update(rows, actions, self.policy)


class Borrowed(NamedTuple):
    """A tracker that somebody else keeps up."""

    tracker: Tracker

    def see(self, rows: Ints, actions: Ints) -> None:
        pass

    def inputs(self, rows: Ints) -> Floats:
        return self.tracker.inputs(rows)
