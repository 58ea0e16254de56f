"""The rollout buffer: a sample for each decision of the learner's seats, in the order of play."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.networks.checkpoint import input_size
from bluff_envs.ppo.advantages import advantages_by_owner
from bluff_envs.ppo.bookkeeping import NO_SAMPLE, SAMPLE
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.recurrence import Readings


class RolloutBuffer:
    """The first `count` rows of each column are filled. `buffer[name]` gives those of a field of SAMPLE."""

    def __init__(self, game: Game, config: Config, hardware: Hardware) -> None:
        dtype = hardware.dtype if config.network is None else torch.float32
        self.observations = torch.zeros(0, input_size(game, config.shape), dtype=dtype, device=hardware.device)
        self.secrets = torch.zeros(0, game.secrets.size, dtype=hardware.dtype, device=hardware.device)
        self.masks = np.zeros((0, game.num_actions), np.int8)
        self.records = np.zeros(0, SAMPLE)
        self.readings, self._memory_size = Readings(), config.shape.memory_size
        self.count = 0

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.records[name][: self.count].copy()

    def reset(self, rows: int, latest: Ints) -> None:
        """Make room for `rows` samples. Only each seat's latest stays, since its outcome is still to come.

        `latest` holds the rows of those, and is given their new ones.
        """
        waiting = latest != NO_SAMPLE
        kept = latest[waiting]
        if self._memory_size:
            self.readings.keep(kept, self.observations[kept, -self._memory_size :].float().numpy(force=True))
        for name in ("observations", "secrets", "masks", "records"):
            old = new = getattr(self, name)
            if len(old) != rows:
                shape = (rows, *old.shape[1:])
                new = old.new_zeros(shape) if torch.is_tensor(old) else np.zeros(shape, old.dtype)
            new[: len(kept)] = old[kept]
            setattr(self, name, new)
        self.count, latest[waiting] = len(kept), np.arange(len(kept))

    def compute_advantages(self, gamma: float, gae_lambda: float) -> tuple[Floats, Ints]:
        """An advantage for each sample, and the rows at which it is known."""
        columns = self["owners"], self["values"], self["rewards"], self["final"]
        advantages, known = advantages_by_owner(*columns, gamma, gae_lambda)
        return advantages, np.flatnonzero(known)
