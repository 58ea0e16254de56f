"""What every adapter does with a user's calls: their order, the options of `reset`, and actions good and bad."""

import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine.game import Game
from bluff_envs.engine.rewards import Rewards
from bluff_envs.engine.table import Table, as_array, is_action
from bluff_envs.errors import BadInput, IllegalMove, brief, unknown

ILLEGAL_MOVE_RULES = ("forfeit", "raise")
_USUAL_TYPES = (int, np.int64)  # these skip a slow check of their type, and Table.play checks their range


class ResetNeeded(BadInput, gymnasium.error.ResetNeeded):
    """A call that needs a game in progress, when there is none."""


def not_started() -> ResetNeeded:
    return ResetNeeded("No game has been dealt yet. Call reset() first.")


def already_over() -> ResetNeeded:
    return ResetNeeded("The episode is over. Call reset() to start the next one.")


def reset_option(options: Mapping[str, Any] | None, key: str) -> Any:
    """One entry of the options of `reset`. Libraries pass keys of their own, so the others are ignored."""
    if options is not None and not isinstance(options, Mapping):
        raise BadInput(f"The options of reset() must be a dict or None, not {brief(options)}.")
    return None if options is None else options.get(key)


def check_action(game: Game, action: Any) -> int:
    """An action as an int inside the action space."""
    if is_action(action) and 0 <= int(action) <= game.noop:
        return int(action)
    hint = " env.unwrapped.table.move_id(name) gives the id of a move." if isinstance(action, str) else ""
    raise IllegalMove(f"An action must be a whole number from 0 to {game.noop}, not {brief(action)}.{hint}")


def check_actions(game: Game, actions: Any, count: int) -> NDArray[np.int64]:
    """A vector of actions as a new int64 array inside the action space."""
    try:
        ids = as_array(actions)
    except (ValueError, TypeError, RuntimeError):
        ids = np.empty(0)
    if ids.shape != (count,) or ids.dtype.kind not in "iu":
        raise IllegalMove(f"step() takes {count} whole numbers, in shape ({count},), not {brief(actions)}.")
    outside = (ids < 0) | (ids > game.noop)
    if outside.any():
        row = int(outside.argmax())
        raise IllegalMove(f"An action must be from 0 to {game.noop}, but table {row} has {ids[row]}. No table changed.")
    return ids.astype(np.int64)


def idle_mask(game: Game) -> NDArray[np.int8]:
    """The mask of a row with nothing to decide, for libraries that sample an action for it anyway."""
    mask = np.zeros(game.num_actions, np.int8)
    mask[game.noop] = 1
    return mask


class Referee:
    """Applies an environment's `illegal_move` option, and its extra rewards."""

    rewards: Rewards | None = None

    def __init__(self, illegal_move: str, rewards: Rewards) -> None:
        self.rewards = rewards or None
        if not isinstance(illegal_move, str) or illegal_move.strip().lower() not in ILLEGAL_MOVE_RULES:
            raise unknown("illegal_move", illegal_move, ILLEGAL_MOVE_RULES)
        self.forfeits = illegal_move.strip().lower() == "forfeit"
        self._warned = False

    def play(self, table: Table, action: Any) -> bool:
        """Play an action in a game that is not over. Returns whether it forfeited the game."""
        action = int(action) if type(action) in _USUAL_TYPES else check_action(table.game, action)
        try:
            table.play(action)
            return False
        except IllegalMove:
            if not (self.forfeits and 0 <= action <= table.game.noop):
                raise
        self.warn()
        table.forfeit()
        return True

    def play_and_pay(self, table: Table, action: Any) -> tuple[bool, list[float]]:
        """`play`, and what each seat gets for the move: its extra rewards, and the payouts if the game has ended."""
        if self.rewards is None:
            return self.play(table, action), table.rewards
        earned = self.rewards.watch(table.records, np.zeros(1, np.int64), np.array([check_action(table.game, action)]))
        return self.play(table, action), (earned()[0, : table.num_players] + table.rewards).tolist()

    def warn(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                "An illegal move forfeited a game, and the offender gets -1. Choose only actions whose action mask is "
                "1, as action_space.sample(mask) does. The mask is observation['action_mask'] in PettingZoo, and "
                "info['action_mask'] or action_masks() in Gymnasium. With illegal_move='raise' an illegal move is an "
                "error.",
                stacklevel=4,
            )
