"""The policy that all seats share, and the arithmetic that it runs in."""

import contextlib
from dataclasses import dataclass
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import MlpExtractor, create_mlp
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

from bluff_envs.agents.network import Actor
from bluff_envs.errors import BadInput
from bluff_envs.learning.soap import Soap


class _SharedLayers(MlpExtractor):
    """The critic's layers stand on the actor's last one, so that most of the arithmetic is done once for both."""

    def __init__(self, inputs: int, actor: list[int], critic: list[int], activation: type[nn.Module]) -> None:
        super().__init__(inputs, {"pi": actor, "vf": []}, activation, "cpu")
        self.value_net = nn.Sequential(*create_mlp(self.latent_dim_pi, 0, critic, activation))
        self.latent_dim_vf = critic[-1]

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        hidden: torch.Tensor = self.value_net(self.policy_net(features))
        return hidden


class SelfPlayPolicy(MaskableActorCriticPolicy):
    """sb3-contrib's policy, whose critic may also be told the hidden cards.

    They enter beside the critic's first layer. The actor has no path from them.
    """

    def __init__(self, *args: Any, secrets: int = 0, beliefs: int = 0, soap: bool = False, **kwargs: Any) -> None:
        self.secrets, self.beliefs, self.soap = secrets, beliefs, soap
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        """With `soap`, that optimiser takes the hidden layers' matrices, and Adam keeps the rest."""
        super()._build(lr_schedule)
        self.optimizers = [self.optimizer]
        if self.soap:
            matrices = [each for each in self.mlp_extractor.parameters() if each.ndim == 2]
            rest = [each for each in self.parameters() if not any(each is matrix for matrix in matrices)]
            self.optimizer = torch.optim.Adam(rest, lr_schedule(1), **self.optimizer_kwargs)
            self.optimizers = [self.optimizer, Soap(matrices, lr_schedule(1))]

    def _build_mlp_extractor(self) -> None:
        assert isinstance(self.net_arch, dict)
        actor, critic = self.net_arch["pi"], self.net_arch["vf"]
        self.mlp_extractor = _SharedLayers(self.features_dim, actor, critic, self.activation_fn)
        if self.secrets:
            self.secret_net = nn.Linear(self.secrets, critic[0], bias=False)
        if self.beliefs:
            self.belief_net = nn.Linear(self.mlp_extractor.latent_dim_pi, self.beliefs)
            nn.init.zeros_(self.belief_net.weight)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {
            "secrets": self.secrets,
            "beliefs": self.beliefs,
            "soap": self.soap,
        }

    def actor(self) -> Actor:
        """The part that a checkpoint holds. It shares this policy's weights."""
        return Actor(self.pi_features_extractor, self.mlp_extractor.policy_net, self.action_net)

    def judge(self, observations: torch.Tensor, secrets: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The actor's logits, the critic's values, and the last layer that they share."""
        features = self.mlp_extractor.policy_net(self.pi_features_extractor(observations))
        first, *rest = self.mlp_extractor.value_net
        hidden = first(features) + self.secret_net(secrets) if self.secrets else first(features)
        for layer in rest:
            hidden = layer(hidden)
        return self.action_net(features).float(), self.value_net(hidden).float().flatten(), features

    def belief_loss(self, features: torch.Tensor, secrets: torch.Tensor) -> torch.Tensor:
        """How badly the actor's last hidden layer predicts the hidden cards."""
        if not self.beliefs:
            return features.new_zeros((), dtype=torch.float32)
        errors = nn.functional.mse_loss(self.belief_net(features).float(), secrets.float(), reduction="sum")
        return errors / len(secrets)


@dataclass(frozen=True)
class Arithmetic:
    """Where the networks run, and in what precision. The weights themselves are always float32."""

    device: torch.device
    dtype: torch.dtype

    @classmethod
    def choose(cls, device: str, precision: str, local_rank: int = 0) -> "Arithmetic":
        place = _device(device, local_rank)
        half = precision == "bfloat16" or (precision == "auto" and _has_native_bfloat16(place))
        return cls(place, torch.bfloat16 if half else torch.float32)

    def active(self) -> contextlib.AbstractContextManager[Any]:
        if self.dtype == torch.float32:
            return contextlib.nullcontext()
        return torch.autocast(self.device.type, self.dtype)


def _device(name: str, local_rank: int) -> torch.device:
    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    try:
        device = (accelerator or torch.device("cpu")) if name == "auto" else torch.device(name)
    except RuntimeError:
        raise BadInput(f"device cannot be {name!r}. Use cpu, auto, or a torch device such as cuda.") from None
    if device.type == "cpu":
        return torch.device("cpu")
    index = local_rank if device.index is None else device.index
    if accelerator is None or accelerator.type != device.type or index >= torch.accelerator.device_count():
        raise BadInput(f"device is {name!r}, but torch finds no such device here. Use cpu or auto.")
    return torch.device(device.type, index)


def _has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
