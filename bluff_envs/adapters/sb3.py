"""Stable-Baselines3's vector form, on one TableBatch."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from bluff_envs.adapters.referee import check_actions
from bluff_envs.adapters.rendering import metadata
from bluff_envs.adapters.tables import Flags, LearnerTables, refuse_setup
from bluff_envs.agents.agent import Masks
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.table import Table
from bluff_envs.errors import BadInput


class SB3VecEnv(VecEnv):
    """`num_envs` tables for MaskablePPO, with the options of the Gymnasium vector environment.

    A finished table starts again in the same step, and its info has `terminal_observation`.
    """

    def __init__(self, game: str | Game, num_envs: int, *, seed: int | None = None, **options: Any) -> None:
        self._tables = LearnerTables(game, num_envs, **options)
        self._actions: Ints | None = None
        self.game = self._tables.game
        self.render_mode = self._tables.renderer.mode
        super().__init__(self._tables.size, self.game.observation_space(self._tables.history), self.game.action_space())
        self.metadata: dict[str, Any] = metadata(self.game)
        if seed is not None:
            self.seed(seed)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next `reset`."""
        return super().seed(check_seed(seed))

    def table(self, index: int) -> Table:
        """A copy of one table."""
        return self._tables.seating.batch.table(index)

    def set_opponents(self, opponents: Any, *, network: Any = None) -> None:
        """Play against these from each table's next game on, or from the next `reset` if they read more of its past."""
        self._tables.set_opponents(opponents, network)

    def action_masks(self) -> Masks:
        return self._tables.masks()

    def reset(self) -> Floats:
        for options in self._options:
            refuse_setup(options)
        self._tables.reset(self._seeds[0], None)
        self._reset_seeds()
        self._reset_options()
        self._actions = None
        self.reset_infos = self._report(self._tables.seats, np.zeros(self.num_envs, np.bool_))
        return self._tables.observations()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = check_actions(self.game, actions, self.num_envs)

    def step_wait(self) -> tuple[Floats, Floats, Flags, list[dict[str, Any]]]:
        actions, self._actions = self._actions, None
        if actions is None:
            raise BadInput("step_wait() has no actions to play. Call step_async(actions) first, or step(actions).")
        outcome = self._tables.step(actions, autoreset=True)
        infos = self._report(outcome.seats, outcome.forfeited)
        for row, observation in outcome.final_observations.items():
            self.reset_infos[row] = infos[row] | {"seat": int(self._tables.seats[row]), "illegal_move": 0}
            infos[row] |= {"terminal_observation": observation, "TimeLimit.truncated": bool(outcome.truncated[row])}
            infos[row] |= {key: int(values[row]) for key, values in outcome.places.items()}
        dones = outcome.terminated | outcome.truncated
        return self._tables.observations(), outcome.rewards.astype(np.float32), dones, infos

    def _report(self, seats: Ints, forfeited: Flags) -> list[dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        rows = zip(self._tables.masks(), seats.tolist(), forfeited.astype(int).tolist(), strict=True)
        infos = [
            {"action_mask": mask, "seat": seat, "illegal_move": illegal, "TimeLimit.truncated": False}
            for mask, seat, illegal in rows
        ]
        for key, values in self._tables.places().items():
            for info, value in zip(infos, values.tolist(), strict=True):
                info[key] = value
        return infos

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        if self.render_mode != "rgb_array":
            raise BadInput("Images need render_mode='rgb_array'. Pass it when you make the environment.")
        return self._tables.render(self.metadata["render_fps"])

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode not in ("ansi", "human") or mode not in (None, self.render_mode):
            return super().render(mode)
        frames = self._tables.render(self.metadata["render_fps"])
        return "\n\n".join(frames) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to release."""

    # SB3 reaches into the environments that a VecEnv holds. Here one object stands for them all.

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = getattr(self, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(attr_name, indices)
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        self._require_all(method_name, indices)
        return [getattr(self, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, name: str, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise BadInput(f"The tables of an SB3VecEnv share {name!r}. Leave out indices.")
