"""The model's optimisers: Adam, and SOAP for the hidden layers' matrices if the config asks for it."""

import torch
from torch.optim import Adam, Optimizer

from bluff_envs.networks.checkpoint import Arrays
from bluff_envs.networks.model import ActorCritic
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.ranks import Ranks
from bluff_envs.ppo.soap import Soap


class Optimizers(list[Optimizer]):
    """Among several ranks, each weight has one owner that steps it and keeps its state (ZeRO, Rajbhandari 2020)."""

    def __init__(self, model: ActorCritic, config: Config) -> None:
        self._parameters = dict(model.named_parameters())
        matrices = model.hidden_matrices() if config.optimizer == "soap" else []
        rest = [each for each in model.parameters() if not any(each is matrix for matrix in matrices)]
        fused = True if rest[0].device.type in ("cpu", "cuda") else None  # elsewhere torch picks what the device has
        self.append(Adam(rest, config.learning_rate[0], eps=1e-5, fused=fused))
        self.extend([Soap(matrices, config.learning_rate[0])] if matrices else [])
        self._costs = {each: each.numel() * sum(each.shape) for each in matrices} | dict.fromkeys(rest, 0)

    def _owners(self, ranks: Ranks) -> dict[torch.nn.Parameter, int]:
        """The dearest weights are handed out first, each to the rank that has the least work."""
        work, owners = [0] * ranks.size, {}
        for parameter in sorted(self._costs, key=self._costs.__getitem__, reverse=True):
            owners[parameter] = rank = work.index(min(work))
            work[rank] += self._costs[parameter]
        return owners

    def step(self, learning_rate: float, ranks: Ranks) -> None:
        owners = self._owners(ranks)
        for parameter, owner in owners.items():
            if owner != ranks.rank:
                parameter.grad = None
        for optimizer in self:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate
            optimizer.step()
        ranks.broadcast(list(owners), list(owners.values()))

    def share_state(self, ranks: Ranks) -> None:
        """Give rank 0 the state of the weights that the others own."""
        if ranks.size > 1:
            owned = {each for each, owner in self._owners(ranks).items() if owner == ranks.rank}
            own = {key: x for key, x in self.state_dict().items() if self._parameters[key.rpartition(":")[0]] in owned}
            parts = ranks.gather(own)
            if ranks.leads:
                self.load_state_dict({key: values for part in parts for key, values in part.items()})

    def state_dict(self) -> Arrays:
        """Copies, under the names `<weight>:<part of its state>`."""
        return {
            f"{weight}:{name}": values.numpy(force=True).copy()
            for weight, parameter in self._parameters.items()
            for optimizer in self
            for name, values in optimizer.state.get(parameter, {}).items()
        }

    def load_state_dict(self, arrays: Arrays) -> None:
        states: dict[torch.Tensor, dict[str, torch.Tensor]] = {}
        for key, values in arrays.items():
            weight, _, name = key.rpartition(":")
            states.setdefault(self._parameters[weight], {})[name] = torch.tensor(values)
        for optimizer in self:
            own = enumerate(optimizer.param_groups[0]["params"])
            state = {index: states[parameter] for index, parameter in own if parameter in states}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
