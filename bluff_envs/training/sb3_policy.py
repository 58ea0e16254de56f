"""The learner's model as the policy that SB3's callbacks expect."""

from typing import Any, NoReturn

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, MlpExtractor, create_mlp
from stable_baselines3.common.utils import ConstantSchedule

from bluff_envs.errors import BadInput
from bluff_envs.networks.model import ACTIVATIONS
from bluff_envs.networks.tensors import torch_defaults
from bluff_envs.ppo.learner import Learner
from bluff_envs.ppo.schedule import HYPERPARAMETERS


def refuse(what: str) -> NoReturn:
    raise BadInput(
        f"{what} cannot change during a run. A callback may set these on the model: {', '.join(HYPERPARAMETERS)}."
    )


def policy_kwargs_of(learner: Learner) -> dict[str, Any]:
    config = learner.config
    extractor = learner.model.actor.extractor
    own = {"features_extractor_class": type(extractor)} if isinstance(extractor, BaseFeaturesExtractor) else {}
    layers = {"pi": config.net_arch, "vf": config.critic_arch}
    return own | {"net_arch": layers, "activation_fn": ACTIVATIONS[config.activation_fn]}


class _Sealable(torch.nn.Module):
    """Once sealed, it refuses new layers, since the learner would go on training the old. A copy is not sealed."""

    def __setattr__(self, name: str, value: Any) -> None:
        if "_sealed" in vars(self) and (name in self._modules or name in ("optimizer", "optimizers")):
            refuse(f"The policy's {name}")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sealed"}


class _SharedLayers(_Sealable, MlpExtractor):
    """SB3 brings only an observation, so the state of a network with beliefs or memory is zeros."""

    state_size = 0

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        latent: torch.Tensor = self.policy_net(torch.nn.functional.pad(features, (0, self.state_size)))
        return latent

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        latent = self.forward_actor(features)
        return latent, self.value_net(latent)

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        return self.forward(features)[1]


class SharedPolicy(_Sealable, MaskableActorCriticPolicy):
    """Our model's layout under SB3's names. Its values are the critic's without the hidden cards.

    `secrets` and `beliefs` are the widths of the two layers that SB3 has no use for, and `state` the state's.
    """

    def __init__(self, *args: Any, secrets: int = 0, beliefs: int = 0, state: int = 0, **kwargs: Any) -> None:
        self._widths = {"secrets": secrets, "beliefs": beliefs, "state": state}
        super().__init__(*args, **kwargs)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._widths

    def _build_mlp_extractor(self) -> None:
        actor, critic = self.net_arch["pi"], self.net_arch["vf"]  # type: ignore[call-overload]
        secrets, beliefs, state = self._widths.values()
        self.mlp_extractor = layers = _SharedLayers(self.features_dim + state, {"pi": actor}, self.activation_fn, "cpu")
        layers.value_net = torch.nn.Sequential(*create_mlp(actor[-1], 0, critic, self.activation_fn))
        layers.latent_dim_vf, layers.state_size = critic[-1], state
        self.secret_net = torch.nn.Linear(secrets, critic[0], bias=False) if secrets else None
        self.belief_net = torch.nn.Linear(actor[-1], beliefs) if beliefs else None

    @classmethod
    def of(cls, learner: Learner, *spaces: Any) -> "SharedPolicy":
        """One whose layers and optimisers are the learner's own."""
        model, hidden = learner.model, learner.game.secrets.size
        widths = {"secrets": hidden * bool(model.secret_input), "beliefs": hidden * bool(model.belief_head)}
        widths["state"] = model.actor.state_size
        with torch_defaults():
            policy = cls(*spaces, ConstantSchedule(0), ortho_init=False, **widths, **policy_kwargs_of(learner))
        if isinstance(own := model.actor.extractor, BaseFeaturesExtractor):
            policy.features_extractor = policy.pi_features_extractor = policy.vf_features_extractor = own
        policy.mlp_extractor.policy_net, policy.mlp_extractor.value_net = model.actor.hidden, model.critic  # type: ignore[assignment]
        policy.secret_net, policy.belief_net = model.secret_input, model.belief_head
        policy.action_net, policy.value_net = model.actor.head, model.value_head  # type: ignore[assignment]
        policy.optimizers, policy.optimizer = list(learner.optimizers), learner.optimizers[0]  # type: ignore[assignment]
        policy.set_training_mode(False)
        vars(policy)["_sealed"] = vars(policy.mlp_extractor)["_sealed"] = True
        return policy
