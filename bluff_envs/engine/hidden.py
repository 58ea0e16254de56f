"""One short description of a game's hidden part, from which resampling, beliefs and the critic's input all follow."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.game import HandFacts
from bluff_envs.engine.hands import Hands
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.randomness import uniform
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State, place_of
from bluff_envs.errors import BadInput


@rule
def _unread(o: Any, likelihoods: Any, out: Any) -> None:
    pass


class HiddenHands:
    """For a game in which all that a seat hides is one of a list of hands, and no hand tells anything about another.

    The record's field `hands` has a row for each seat, with a count for each of `features`. `hands` lists the rows
    that a seat may hold. The rule `prior(s, seat, out)` writes into zeros how likely each is, from what is public
    alone. It writes nothing if the seat's hand is known to all. An event of the kind `renewed_by` makes earlier moves
    irrelevant to the hands. `secret_moves` are the action ids that the others cannot tell apart.
    """

    def __init__(
        self,
        features: Sequence[str],
        hands: ArrayLike,
        prior: Callable[[State, int, Any], None],
        *,
        renewed_by: int = NOBODY,
        secret_moves: Sequence[int] = (),
    ) -> None:
        self.features, self.hands, self.prior = tuple(features), np.array(hands, np.int32), prior
        self.renewed_by, self.secret_moves = renewed_by, secret_moves
        if self.hands.shape[1:] != (len(self.features),):
            raise BadInput(f"Each of hands must have a count for each of the {len(self.features)} features.")
        self.field = ("hands", np.int32, (MAX_SEATS, len(self.features)))
        """For the game's `state`."""

    def parts(self) -> dict[str, Any]:
        hands, prior, renewed_by, (count, width) = self.hands, self.prior, self.renewed_by, self.hands.shape

        @rule
        def fresh_prior(s: State, seat: int, out: Any) -> None:
            for hand in range(count):
                out[hand] = 0
            prior(s, seat, out)

        @rule
        def give(s: State, seat: int, hand: int) -> bool:
            for feature in range(width):
                s.hands[seat, feature] = hands[hand, feature]
            return True

        @rule
        def deal(s: State, seat: int, likelihoods: Any) -> None:
            weights = np.empty(count)
            for other in range(s.num_players * (seat != NOBODY)):
                fresh_prior(s, other, weights)
                total = 0.0
                for hand in range(count * (other != seat)):
                    weights[hand] *= likelihoods[other, hand] + 1e-12
                    total += weights[hand]
                left = uniform(s) * total
                for hand in range(count * (other != seat)):
                    if weights[hand] > 0 and left >= 0:
                        give(s, other, hand)
                    left -= weights[hand]

        @rule
        def resample(s: State, seat: int) -> None:
            deal(s, seat, np.ones((MAX_SEATS, count), np.float32))

        @rule
        def observe_secrets(s: State, seat: int, o: Any) -> None:
            for other in range(s.num_players):
                for feature in range(width):
                    o.hands[place_of(s, seat, other), feature] = s.hands[other, feature]

        @rule
        def carry(s: State, kind: int, seat: int, card: int, likelihoods: Any) -> None:
            if kind == renewed_by:
                likelihoods[:] = 1

        @rule
        def summarise(s: State, seat: int, likelihoods: Any, out: Any) -> None:
            weights = np.empty(count)
            for other in range(s.num_players):
                fresh_prior(s, other, weights)
                place, total = place_of(s, seat, other), 1e-30
                for hand in range(count):
                    if weights[hand] > 0:
                        weight = weights[hand] * (likelihoods[other, hand] + 1e-12)
                        total += weight
                        for feature in range(width):
                            out.expected[place, feature] += weight * hands[hand, feature]
                for feature in range(width):
                    out.expected[place, feature] /= total

        names, shape, most = ", ".join(self.features), (MAX_SEATS, width), int(hands.max())
        inputs = Layout([Field("expected", f"what the table expects each seat to hold: {names}", shape, 0, most, 1)])
        rules: dict[str, Any] = {"carry": carry, "deal": deal, "prior": fresh_prior, "summarise": summarise}
        return {
            "resample": resample,
            "secrets": Layout([Field("hands", f"by place: {names}", shape, 0, most, 1)]),
            "observe_secrets": observe_secrets,
            "hands": Hands(count, give, inputs=inputs, read=_unread, secret_moves=self.secret_moves, **rules),
            "hand_facts": HandFacts("holds", self.features, self._probabilities, self._truth),
            "hidden_facts": self._facts,
        }

    def _probabilities(self, states: NDArray[Any], seats: NDArray[np.int64], likelihoods: Any) -> NDArray[np.float64]:
        weights = np.zeros(likelihoods.shape)
        for record, seat, out in zip(states, seats.tolist(), weights, strict=True):
            if record["alive"][seat]:
                self.prior(record, seat, out)
        weights *= likelihoods + 1e-12
        totals = weights.sum(axis=1, keepdims=True)
        return np.asarray(weights @ (self.hands > 0) / np.where(totals > 0, totals, np.nan))

    def _truth(self, states: NDArray[Any], seats: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.asarray(states["hands"][np.arange(len(seats)), seats] > 0)

    def _facts(self, s: State, seat: int, names: Sequence[str]) -> dict[str, dict[str, bool]]:
        return {
            f"{names[other]} holds": dict(zip(self.features, (s["hands"][other] > 0).tolist(), strict=True))
            for other in range(s["num_players"])
            if other != seat and s["alive"][other]
        }
