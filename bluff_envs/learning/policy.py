"""The policy class that `MaskablePPO.load` looks for in a zip that the first release's callbacks saved."""

from typing import Any

import torch
from stable_baselines3.common.type_aliases import Schedule

from bluff_envs.training.sb3_policy import SharedPolicy


class SelfPlayPolicy(SharedPolicy):
    def __init__(self, *args: Any, soap: bool = False, **kwargs: Any) -> None:
        self._soap = soap
        super().__init__(*args, **kwargs)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"soap": self._soap}

    def _build(self, lr_schedule: Schedule) -> None:
        """SOAP trained the hidden layers' matrices, so the saved state of Adam is for the other weights alone."""
        super()._build(lr_schedule)
        if self._soap:
            matrices = {each for each in self.mlp_extractor.parameters() if each.ndim == 2}
            others = [each for each in self.parameters() if each not in matrices]
            self.optimizer = torch.optim.Adam(others, lr_schedule(1), **self.optimizer_kwargs)
