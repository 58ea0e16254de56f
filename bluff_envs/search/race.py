"""The search of one position: its moves race through more and more worlds, and those that fall behind drop out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.layout import Floats
from bluff_envs.search.name import Budget
from bluff_envs.search.playouts import Simulator, Trial, Values

_FIRST_WORLDS, _GROWTH = 16, 4
_SPREAD = 0.1
"""How far two moves' win rates are expected to lie apart. Estimates from few playouts are shrunk accordingly."""
_MOST_MOVES = 16
"""Of more legal moves than this, only the network's likeliest are played out."""


def shifted(logits: Values, payouts: Values, weight: float, least_range: float) -> tuple[Values, Values]:
    """Each logit plus `weight` times its move's lead over the network's favourite, and the error of that.

    Payouts are scaled to their range, which makes a win count 1 and a loss 0.
    """
    leads, count = (payouts - payouts[logits.argmax()]) / max(float(np.ptp(payouts)), least_range), payouts.shape[1]
    noise = (leads.var(axis=1) + 1 / count) / count  # as if in one more world the two moves had parted
    trust = _SPREAD**2 / (_SPREAD**2 + noise)
    errors = weight * np.sqrt(trust * noise)
    errors[logits.argmax()] = errors.max()  # it is as unsure of its lead as the others are of theirs
    return logits + weight * trust * leads.mean(axis=1), errors


def softmax(logits: Values) -> Values:
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())


class Race:
    """`worlds(start, stop)` gives that part of the position's worlds. The network's favourite is the first action."""

    def __init__(
        self, logits: Floats, legal: Ints, worlds: Callable[[int, int], NDArray[Any]], likelihoods: Floats | None
    ) -> None:
        self.actions = legal[np.argsort(-logits[legal], kind="stable")[:_MOST_MOVES]]
        self._logits, self._worlds, self._likelihoods = logits[self.actions].astype(np.float64), worlds, likelihoods
        self.scores, self.win_rates = self._logits.copy(), np.zeros(len(self.actions))
        self._racing = np.arange(len(self.actions))
        self._results = np.zeros((2, len(self.actions), 0))

    def next_trial(self, budget: Budget) -> Trial | None:
        done = self._results.shape[2]
        if len(self._racing) < 2 or done == budget.worlds:
            return None
        stop = min(done * _GROWTH or max(_FIRST_WORLDS, budget.worlds // _GROWTH**2), budget.worlds)
        return Trial(self._worlds(done, stop), self.actions[self._racing], self._likelihoods)

    def take(self, results: Values, budget: Budget, least_range: float) -> None:
        """Only the moves within a standard error of the best race on, and the favourite as their measure."""
        racing, (payouts, wins) = self._racing, np.concatenate([self._results, results], axis=2)
        self.scores[racing], errors = shifted(self._logits[racing], payouts, budget.weight, least_range)
        self.win_rates[racing] = wins.mean(axis=1)
        kept = self.scores[racing] + errors >= self.scores.max()
        kept[0] |= np.count_nonzero(kept) > 1
        self._racing, self._results = racing[kept], np.array([payouts[kept], wins[kept]])


def run_races(races: list[Race], simulator: Simulator, budget: Budget, rng: np.random.Generator) -> None:
    """Run them to their ends side by side, so that their playouts share the network's calls."""
    while trials := {race: trial for race in races if (trial := race.next_trial(budget)) is not None}:
        for race, results in zip(trials, simulator.run(list(trials.values()), rng), strict=True):
            race.take(results, budget, simulator.least_range)
