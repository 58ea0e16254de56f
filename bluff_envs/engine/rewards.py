"""Rewards for what happens, on top of a game's payouts: for named kinds of event, and by a user's function."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.events import BLUFF, CARD, KIND, NONE, NUMBER, SEAT, TARGET, Rows, stored_at
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats, Layout
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.engine.table import as_array
from bluff_envs.errors import BadInput, brief, real_number, unknown
from bluff_envs.importing import import_named

MAX_REWARD = 1000
BySeat = NDArray[np.float64]
"""A row for each table that moved, and a column for each of the six seats."""
_FORM = "a function of the moves that returns a finite number for each, or a row of six for each, by seat"


@dataclass(frozen=True)
class Moves:
    """What a `reward_fn` is given: one move at each of some tables."""

    game: Game
    seats: Ints
    """Who made each."""
    actions: Ints
    fields: dict[str, Floats]
    """The mover's observation before the move, by name and in the game's units."""
    secrets: dict[str, Floats]
    """What was hidden from the mover then, in the same form."""
    events: dict[str, NDArray[Any]]
    """An entry for each event: `move`, the row that caused it, and then an Event's fields, with nothing hidden.

    `kind` is the name and `card` an index in `game.cards`. What does not apply is -1, and for `number` NaN.
    """


class Rewards:
    """It is false if it pays nothing."""

    def __init__(self, game: Game, event_rewards: Mapping[str, float] | None = None, reward_fn: Any = None) -> None:
        if not isinstance(event_rewards, Mapping | None):
            raise BadInput(f"event_rewards must be a dict such as {{'bluff': -0.1}}, not {brief(event_rewards)}.")
        self._game, self._kinds = game, np.array([kind.name for kind in game.event_kinds])
        self._amounts = np.zeros((len(self._kinds), 3))  # by kind: for an unmarked event, a true claim and a bluff
        parts: dict[str, Any] = {"bluff": np.s_[:, 2], "claim": np.s_[:, 1:]}
        parts |= {kind: self._kinds == kind for kind in self._kinds.tolist()}
        for given, amount in (event_rewards or {}).items():
            if not isinstance(given, str) or (name := given.strip().lower()) not in parts:
                raise unknown(f"{game.name} event in event_rewards:", given, parts)
            self._amounts[parts[name]] += real_number(f"event_rewards.{name}", amount, -MAX_REWARD, MAX_REWARD)
        self._function = import_named(reward_fn, "The reward_fn ") if isinstance(reward_fn, str) else reward_fn
        if reward_fn is not None:
            try:
                inspect.signature(self._function).bind("moves")
            except (TypeError, ValueError):
                raise BadInput(f"reward_fn must be {_FORM}, not {brief(reward_fn)}.") from None

    def __bool__(self) -> bool:
        return self._function is not None or bool(self._amounts.any())

    def watch(self, states: NDArray[Any], rows: Ints, actions: Ints) -> Callable[[], BySeat]:
        """Call this just before the moves at `rows`. Call the result just after them, for what each seat has earned."""
        game, counts, seats = self._game, states["event_count"][rows], states["to_act"][rows].astype(np.int64)

        def fields(kernel: Callable[..., None], layout: Layout) -> dict[str, Floats]:
            kernel(states, rows, seats, out := np.empty((len(rows), layout.size), np.float32))
            return layout.unpack(out)

        if asks := self._function is not None and len(rows):
            seen = fields(game.kernels.observe, game.observation), fields(game.kernels.observe_secrets, game.secrets)

        def earned() -> BySeat:
            moves, events = stored_at(states, rows, counts)
            amounts = self._amounts[events[:, KIND], events[:, BLUFF].clip(-1) + 1] * (events[:, SEAT] != NONE)
            places = moves * MAX_SEATS + events[:, SEAT].clip(0)
            paid = np.bincount(places, amounts, len(rows) * MAX_SEATS).astype(np.float64).reshape(-1, MAX_SEATS)
            if asks:
                self._add_own(Moves(game, seats.copy(), actions.copy(), *seen, self._named(moves, events)), seats, paid)
            return paid

        return earned

    def _named(self, moves: Ints, events: Rows) -> dict[str, NDArray[Any]]:
        columns = {"seat": SEAT, "target": TARGET, "card": CARD}
        return {
            "move": moves,
            "kind": self._kinds[events[:, KIND]],
            **{name: events[:, column].clip(-1).astype(np.int64) for name, column in columns.items()},
            "number": np.where(events[:, NUMBER] == NONE, np.nan, events[:, NUMBER]),
            "bluff": events[:, BLUFF] == 1,
        }

    def _add_own(self, moves: Moves, seats: Ints, paid: BySeat) -> None:
        reply = self._function(moves)  # type: ignore[misc]
        try:
            own = as_array(reply).astype(np.float64)
        except (ValueError, TypeError, RuntimeError):
            own = np.empty(0)
        if own.shape not in (paid.shape, seats.shape) or not np.isfinite(own).all():
            raise BadInput(f"reward_fn must be {_FORM}. For {len(seats)} moves it returned {brief(reply)}.")
        paid[(np.arange(len(seats)), seats) if own.ndim == 1 else ...] += own
