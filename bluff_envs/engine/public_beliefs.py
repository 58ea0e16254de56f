"""Public beliefs: what each seat's moves have told the whole table about its hand.

This is the method of the Bayesian action decoder (Foerster et al., 2019) and of ReBeL (Brown et al., 2020). After a
seat's move, the likelihood of each hand is multiplied by the probability that a policy makes that move with that hand.
No true hand is read, so the likelihoods are the same for every observer.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.compiling import array, compile_kernel
from bluff_envs.engine.events import AUDIENCE, EVERYONE
from bluff_envs.engine.game import Game
from bluff_envs.engine.hands import NOT_WEIGHED, HandKernels, Hands
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.engine.table import take_records
from bluff_envs.errors import BadInput

SLIPS = 0.02
"""The share of moves that are taken to be random, since a seat may not play as the policy does."""
NEGLIGIBLE = 0.01
"""A hand with less than this share of the highest likelihood is not weighed, which saves time."""
_ROWS_AT_ONCE = 768  # few enough to stay in the processor's cache
_NO_WEIGHT = -12.0  # a logit this far below the best is skipped


class Policy(NamedTuple):
    """How the seats are taken to play."""

    logits: Callable[[Floats, NDArray[np.int8]], Floats]
    """From inputs and masks. An input is an observation, `history` events and, with `beliefs`, the belief inputs."""
    history: int = 0
    beliefs: bool = False


def hands_of(game: Game) -> Hands:
    if game.hands is None:
        raise BadInput(
            f"{game.name} does not list a seat's possible hands, so it has no beliefs. Give its Game `hands`."
        )
    return game.hands


class PublicBeliefs:
    """The likelihoods at every table of a batch. Call `update` just before each move. New games start afresh."""

    def __init__(self, tables: TableBatch | Playouts, slips: float = SLIPS, negligible: float = NEGLIGIBLE) -> None:
        self.game, self.tables, self.slips, self.negligible = tables.game, tables, slips, negligible
        hands, self._states = hands_of(self.game), tables.states
        self.size = hands.inputs.size
        """The number of inputs that a network gains."""
        self._likelihoods = np.ones((len(self._states), MAX_SEATS, hands.count), np.float32)
        self._counts = np.full((len(self._states), 3), -1)

    def _run(self, kernel: Callable[..., Any], rows: Ints, *arguments: Any) -> Any:
        return kernel(self._states, self._likelihoods, rows, *arguments)

    def _catch_up(self, rows: Ints) -> None:
        self._run(_kernels(self.game).catch_up, rows, self._counts)

    def inputs(self, rows: Ints) -> Floats:
        """For the seat to act at each of `rows`."""
        return self.inputs_of(rows, self.tables.to_act[rows], self.tables.observations.take(rows, axis=0))

    def inputs_of(self, rows: Ints, seats: Ints, observations: Floats) -> Floats:
        """For any seats, given their observations."""
        out = np.empty((len(rows), self.size), np.float32)
        self._catch_up(rows)
        self._run(_kernels(self.game).inputs, rows, seats, observations, out)
        return out

    def update(self, rows: Ints, actions: Ints, policy: Policy) -> None:
        """Weigh the legal moves that are about to be made at `rows`."""
        count, start = self._likelihoods.shape[2], self.game.observation.size
        room, stop = min(len(rows) * count, _ROWS_AT_ONCE + count), self.game.observation_size(policy.history)
        inputs = np.empty((room, stop + self.size * policy.beliefs), np.float32)
        masks, places = np.empty((room, self.game.num_actions), np.int8), np.empty(room, np.int64)
        probabilities, seats = np.empty((len(rows), count), np.float32), self.tables.to_act[rows]
        self._catch_up(rows)
        while len(rows):
            arguments = (actions, self.negligible, policy.beliefs, inputs, masks, places, probabilities)
            done, written = self._run(_kernels(self.game).with_each_hand, rows, *arguments)
            if policy.history:
                inputs[:written, start:stop] = self._public_history(rows[:done], policy)[places[:written] // count]
            logits = policy.logits(inputs[:written], masks[:written]) if written else inputs[:0]
            logits = np.ascontiguousarray(logits, np.float32)
            _weigh_kernel()(
                self._likelihoods, rows[:done], seats, actions, logits, masks, places, probabilities, self.slips
            )
            rows, seats, actions = rows[done:], seats[done:], actions[done:]

    def update_alike(self, rows: Ints, actions: Ints, policy: Policy) -> None:
        """`update`, once for all the tables that began as one position and have had the same public events since."""
        self._catch_up(rows)
        keys = self._counts[rows, 2] + actions * 2**40
        _, firsts, alike = np.unique(keys, return_index=True, return_inverse=True)
        self.update(rows[firsts], actions[firsts], policy)
        seats = self.tables.to_act[rows]
        self._likelihoods[rows, seats] = self._likelihoods[rows[firsts[alike]], seats]

    def _public_history(self, rows: Ints, policy: Policy) -> Floats:
        """The history of the seat to act, without the cards that it alone has seen."""
        states, each = take_records(self._states, rows), np.arange(len(rows))
        states["ring"][..., AUDIENCE] *= states["ring"][..., AUDIENCE] == EVERYONE
        out = np.empty((len(rows), self.game.observation_size(policy.history)), np.float32)
        self.game.kernels.history(states, each, self.tables.to_act[rows], each, out)
        return out[:, self.game.observation.size :]

    def likelihoods(self, rows: Ints) -> Floats:
        """By table, seat and hand. Only the ratios between one seat's hands mean anything."""
        self._catch_up(rows)
        return self._likelihoods[rows]

    def begin_with(
        self, likelihoods: Floats | float, positions: Ints | int = 0, events: Ints | None = None
    ) -> "PublicBeliefs":
        """Take these as the likelihoods of the tables as they stand, or as they stood after so many `events`.

        `positions` numbers the different ones.
        """
        self._likelihoods[:], self._counts[:, 2] = likelihoods, positions
        self._counts[:, 0], self._counts[:, 1] = (
            self._states["first_event"],
            self._states["event_count"] if events is None else events,
        )
        return self

    def deal(self) -> None:
        """Change the records: deal anew what the seats to act cannot see, by the likelihoods. It needs `Hands.deal`."""
        self._catch_up(rows := np.arange(len(self._states)))
        self._run(_kernels(self.game).deal, rows)


@functools.cache
def _kernels(game: Game) -> HandKernels:
    return HandKernels(game.kernels.rules, hands_of(game))


def _weigh(
    likelihoods: Any, rows: Any, seats: Any, actions: Any, logits: Any, masks: Any, places: Any, probabilities: Any,
    slips: float,
) -> None:  # fmt: skip
    """The hands that were weighed keep their total, so the others neither gain nor lose."""
    count = probabilities.shape[1]
    for row in range(len(logits)):
        index, hand = divmod(places[row], count)
        best, total, choices = np.float32(-np.inf), np.float32(0), 0
        for action in range(masks.shape[1]):
            best = max(best, logits[row, action] if masks[row, action] else best)
            choices += masks[row, action]
        for action in range(masks.shape[1]):
            if masks[row, action] and logits[row, action] - best > _NO_WEIGHT:
                total += np.exp(logits[row, action] - best)
        chosen = np.exp(logits[row, actions[index]] - best) / total
        probabilities[index, hand] = (1 - slips) * chosen + slips / choices
    for index, row in enumerate(rows):
        seat, before, after = seats[index], 0.0, 1e-30
        for hand in range(count):
            if probabilities[index, hand] != NOT_WEIGHED:
                before += likelihoods[row, seat, hand]
                after += likelihoods[row, seat, hand] * probabilities[index, hand]
        for hand in range(count):
            if probabilities[index, hand] != NOT_WEIGHED:
                likelihoods[row, seat, hand] *= probabilities[index, hand] * before / after


@functools.cache
def _weigh_kernel() -> Callable[..., None]:
    ints, matrix = array(np.int64), array(np.float32, 2)
    arguments = (array(np.float32, 3), ints, ints, ints, matrix, array(np.int8, 2), ints, matrix, numba.float64)
    return compile_kernel(_weigh, "weigh_hands", arguments)
