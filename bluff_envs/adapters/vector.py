"""Gymnasium's vector form, on one TableBatch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from bluff_envs.adapters.manual import Documented
from bluff_envs.adapters.opponents import CopiesModels
from bluff_envs.adapters.referee import ResetNeeded, idle_mask, reset_option
from bluff_envs.adapters.rendering import metadata
from bluff_envs.adapters.tables import Flags, LearnerTables, Outcome, refuse_setup
from bluff_envs.agents.agent import Masks
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.table import Table
from bluff_envs.errors import BadInput, brief, unknown

Infos = dict[str, Any]


class LearnerVectorEnv(Documented, CopiesModels, VectorEnv[Floats, Any, NDArray[Any]]):
    """`num_envs` tables with the options of the single environment. A game's own option may also be a list."""

    def __init__(
        self,
        game: str | Game,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            raise unknown("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode]) from None
        self._tables = LearnerTables(game, num_envs, **options)
        self.game = self._tables.game
        self._point_to_manual()
        self.num_envs = self._tables.size
        self.metadata = metadata(self.game) | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = self._tables.renderer.mode
        self.single_observation_space = self.game.observation_space(self._tables.history)
        self.single_action_space = self.game.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def table(self, index: int) -> Table:
        """A copy of one table."""
        return self._tables.seating.batch.table(index)

    def set_opponents(self, opponents: Any, *, network: Any = None) -> None:
        """Play against these from each table's next game on, or from the next `reset` if they read more of its past."""
        self._tables.set_opponents(opponents, network)

    def action_masks(self) -> Masks:
        return self._tables.masks()

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Floats, Infos]:
        where = reset_option(options, "reset_mask")
        if where is not None and not (
            isinstance(where, np.ndarray) and where.dtype == np.bool_ and where.shape == (self.num_envs,)
        ):
            raise BadInput(f"reset_mask must be a boolean array of shape ({self.num_envs},), not {brief(where)}.")
        if where is None or (where.all() and (seed is not None or self._tables.waiting is not None)):
            self._tables.reset(seed, options)
            self.np_random = self._tables.rng
        elif seed is not None:
            raise BadInput("A seed restarts every table, so it cannot go with a partial reset_mask. Leave one out.")
        else:
            refuse_setup(options)
            self._tables.restart(where)
        return self._report(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[Floats, NDArray[np.float64], Flags, Flags, Infos]:
        if self.autoreset_mode is AutoresetMode.DISABLED and self._tables.finished.any():
            raise ResetNeeded("Some episodes are over. Call reset(options={'reset_mask': terminated | truncated}).")
        same_step = self.autoreset_mode is AutoresetMode.SAME_STEP
        outcome = self._tables.step(actions, autoreset=same_step)
        observations, infos = self._report(outcome.forfeited)
        if outcome.final_observations:
            infos |= self._final_infos(outcome)
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, infos

    def render(self) -> tuple[Any, ...] | None:
        frames = self._tables.render(self.metadata["render_fps"])
        return None if frames[0] is None else tuple(frames)

    def _report(self, forfeited: Flags) -> tuple[Floats, Infos]:
        if self.render_mode == "human":
            self.render()
        tables = self._tables
        infos = {"action_mask": tables.masks(), "seat": tables.seats.copy(), "illegal_move": forfeited.astype(np.int64)}
        return tables.observations(), _present_at(np.ones(self.num_envs, np.bool_), infos | tables.places())

    def _final_infos(self, outcome: Outcome) -> Infos:
        ended = outcome.terminated | outcome.truncated
        observations = np.full(self.num_envs, None, object)
        for row, observation in outcome.final_observations.items():
            observations[row] = observation
        infos = {
            "action_mask": ended[:, None] * idle_mask(self.game),
            "seat": ended * outcome.seats,
            "illegal_move": outcome.forfeited.astype(np.int64),
            **outcome.places,
        }
        return _present_at(ended, {"final_obs": observations, "final_info": _present_at(ended, infos)})


def _present_at(where: Flags, infos: Infos) -> Infos:
    """Gymnasium pairs each key with `_key`, which says at which tables it holds a value."""
    return infos | {f"_{key}": where.copy() for key in infos}
