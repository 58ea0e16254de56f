"""A live SB3 model as an agent. The agent has a copy of the policy, so further learning does not change it."""

import copy
import warnings
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.torch_layers import FlattenExtractor, MlpExtractor
from torch import nn

from bluff_envs.agents.agent import Agent, Context, Masks
from bluff_envs.agents.network import NetworkAgent
from bluff_envs.agents.policy import PolicyAgent
from bluff_envs.agents.sampling import sample_actions
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game, registered_games
from bluff_envs.engine.layout import Floats
from bluff_envs.errors import BadInput
from bluff_envs.networks.checkpoint import MAX_LAYERS, MAX_WIDTH, Shape
from bluff_envs.networks.model import ACTIVATIONS, ActorCritic
from bluff_envs.networks.sb3_zip import check_bounds
from bluff_envs.networks.tensors import weights_of

_KEYS = {"observation", "action_mask"}


def sb3_game(model: Any) -> Game:
    """The game whose observations and actions fit the model."""
    games = [game for game in registered_games() if _history(model, game) is not None]
    if len(games) != 1:
        fits = f"fits {' and '.join(game.short_id for game in games)}. Name its game" if games else _fits_no(model)
        raise BadInput(f"The agent {type(model).__name__} {fits}.")
    return games[0]


def _fits_no(model: Any, game: str = "any known game") -> str:
    return (
        f"takes observations of shape {model.observation_space.shape} and gives {model.action_space}, which does not "
        f"fit {game}. Check the game. If wrappers change its observations, repeat them in a class with act(observation)"
    )


def _vector_space(model: Any) -> Any:
    space = model.observation_space
    is_ours = isinstance(space, spaces.Dict) and "observation" in space.spaces and space.spaces.keys() <= _KEYS
    return space["observation"] if is_ours else space


def _history(model: Any, game: Game) -> int | None:
    space = _vector_space(model)
    if not isinstance(space, spaces.Box) or len(space.shape) != 1 or model.action_space != game.action_space():
        return None
    return game.history_in(space.shape[0])


def from_sb3(model: Any, game: Game, name: str, seed: int | None) -> Agent:
    if (history := _history(model, game)) is None:
        raise BadInput(f"The agent {name} {_fits_no(model, game.short_id)}.")
    check_bounds(name, game.observation_space(history), _vector_space(model).low, _vector_space(model).high)
    policy = _frozen(model if isinstance(model, BasePolicy) else model.policy, name)
    normaliser = None if isinstance(model, BasePolicy) else model.get_vec_normalize_env()
    if normaliser is None and getattr(model, "_last_original_obs", None) is not None:
        warnings.warn(
            f"{name} was trained under VecNormalize, but has no such environment now. Unless it had norm_obs=False, "
            "this agent will not play as it was trained to. Load the statistics, and call model.set_env first.",
            stacklevel=2,
        )
    if not type(policy)._predict.__module__.startswith(("stable_baselines3.", "sb3_contrib.")):
        warnings.warn(
            f"{name} has its own _predict, which knows no mask and is not used. The agent plays from the policy's "
            "distribution. To use predict(), call it in a class with act(observation).",
            stacklevel=2,
        )
    module = Sb3Logits(policy, normaliser if normaliser is not None and normaliser.norm_obs else None)
    if isinstance(policy, RecurrentActorCriticPolicy):
        return RecurrentAgent(game, name, module, history, seed)
    if (shape := module.plain_shape(history)) is not None:
        hidden = nn.Sequential(*policy.mlp_extractor.policy_net.children())
        weights = weights_of(nn.ModuleDict({"hidden": hidden, "head": policy.action_net}))
        return NetworkAgent(game, name, ActorCritic.load(game, shape, weights, name), seed)
    agent = Sb3Agent(game, name, module, history, seed)
    try:
        agent.masked_logits(
            np.zeros((2, game.observation_size(history)), np.float32), np.ones((2, game.num_actions), np.int8)
        )
    except (AttributeError, TypeError) as error:
        raise BadInput(
            f"The agent {name} gives neither a distribution over actions nor Q-values ({error}). "
            "Wrap it in a class with act(observation)."
        ) from error
    return agent


def _frozen(policy: Any, name: str) -> Any:
    """A copy on the CPU, without the optimiser's state or the last distribution, whose tensors cannot be copied."""
    last = getattr(getattr(policy, "action_dist", None), "distribution", None)
    skipped = [last, getattr(policy, "optimizer", None), getattr(policy, "optimizers", None)]
    memo: dict[int, Any] = {id(each): None for each in skipped}
    for module in policy.modules():  # such as a kept activation, or the weight that spectral_norm works out
        memo |= {id(x): x.detach().clone() for x in vars(module).values() if torch.is_tensor(x) and not x.is_leaf}
    try:
        twin = copy.deepcopy(policy, memo)
    except (RuntimeError, TypeError) as error:
        raise BadInput(
            f"The policy of the agent {name} cannot be copied ({error}). Wrap it in a class with act."
        ) from error
    return twin.cpu().eval().requires_grad_(False)


class Sb3Logits(nn.Module):
    """From our observations and masks to a policy's logits, or its Q-values."""

    def __init__(self, policy: Any, normaliser: Any) -> None:
        super().__init__()
        self.policy = policy
        self.has_q_values = hasattr(policy, "q_net") or hasattr(policy, "quantile_net")
        self._scales: dict[str, tuple[torch.Tensor, torch.Tensor, float]] = {}
        if normaliser is not None:  # VecNormalize's present statistics
            by_key = normaliser.obs_rms if isinstance(normaliser.obs_rms, dict) else {"observation": normaliser.obs_rms}
            for key, each in by_key.items():
                mean, spread = (torch.tensor(x).float() for x in (each.mean, np.sqrt(each.var + normaliser.epsilon)))
                self._scales[key] = mean, spread, float(normaliser.clip_obs)

    def inputs(self, observations: torch.Tensor, masks: torch.Tensor) -> Any:
        parts = {"observation": observations, "action_mask": masks.float()}
        for key, (mean, spread, clip) in self._scales.items():
            parts[key] = ((parts[key] - mean) / spread).clamp(-clip, clip)
        space = self.policy.observation_space
        return {key: parts[key] for key in space.spaces} if isinstance(space, spaces.Dict) else parts["observation"]

    def forward(self, observations: torch.Tensor, masks: torch.Tensor) -> Any:
        policy, inputs = self.policy, self.inputs(observations, masks)
        if hasattr(policy, "q_net"):
            return policy.q_net(inputs)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(inputs).mean(dim=1)
        if self._is_stock():
            features = BasePolicy.extract_features(policy, inputs, policy.pi_features_extractor)
            return policy.action_net(policy.mlp_extractor.forward_actor(features))
        logits = policy.get_distribution(inputs).distribution.logits
        policy.action_dist.distribution = None  # it would keep the agent from being copied
        return logits

    def _is_stock(self) -> bool:
        """Whether the policy goes from observations to logits as SB3's own do."""
        kind = type(self.policy)
        return any(
            all(getattr(kind, name, None) is getattr(base, name) for name in _ACTOR_METHODS)
            for base in (ActorCriticPolicy, MaskableActorCriticPolicy)
        )

    def plain_shape(self, history: int) -> Shape | None:
        """The shape of an actor that is only linear layers and one of our activations, as a checkpoint's is."""
        policy = self.policy
        if self._scales or not self._is_stock() or type(policy.pi_features_extractor) is not FlattenExtractor:
            return None
        if getattr(type(policy.mlp_extractor), "forward_actor", None) is not MlpExtractor.forward_actor:
            return None
        names = {kind: name for name, kind in ACTIVATIONS.items()}
        layers = list(policy.mlp_extractor.policy_net.children())
        linear, between = [*layers[::2], policy.action_net], {repr(each) for each in layers[1::2]}
        activation = type(layers[1]) if len(layers) > 1 else nn.ReLU
        if len(layers) % 2 or activation not in names or not between <= {repr(activation())}:
            return None
        if not all(type(each) is nn.Linear and each.bias is not None for each in linear):
            return None
        widths = [each.out_features for each in linear[:-1]]
        if len(widths) > MAX_LAYERS or max(widths, default=1) > MAX_WIDTH:
            return None
        return Shape(layers=widths, activation=names[activation], history=history)  # type: ignore[arg-type]


_ACTOR_METHODS = ("get_distribution", "extract_features", "_get_action_dist_from_latent")


class Sb3Agent(PolicyAgent):
    """It is kept to legal moves even if it did not train with masks. With Q-values, it plays the best one."""

    def __init__(self, game: Game, name: str, module: Sb3Logits, history: int, seed: int | None) -> None:
        super().__init__(game, name, seed)
        self.module, self.history = module, history

    def masked_logits(self, observations: Floats, masks: Masks) -> Floats:
        with torch.inference_mode():
            logits = np.asarray(self.module(torch.tensor(observations), torch.tensor(masks)).float())
        if not self.module.has_q_values:
            return logits
        best = np.where(masks, logits, -np.inf).argmax(axis=1, keepdims=True)
        return np.where(np.arange(masks.shape[1]) == best, 0, -1e9).astype(np.float32)


class RecurrentAgent(Agent):
    """RecurrentPPO's policy, with a state of its LSTM for each seat."""

    has_memory = True

    def __init__(self, game: Game, name: str, module: Sb3Logits, history: int, seed: int | None) -> None:
        super().__init__(game, name, seed)
        self._module, self.history = module, history

    def decide(self, observations: Floats, masks: Masks) -> Ints:
        raise self._refuse_without_a_seat("memory")

    def decide_in_context(self, observations: Floats, masks: Masks, context: Context) -> Ints:
        policy = self._module.policy
        layers, _, width = policy.lstm_hidden_state_shape
        blank = np.zeros((2, layers, width), np.float32)
        states = torch.tensor(np.stack([each.get("lstm", blank) for each in context.memories], axis=2))
        with torch.inference_mode():
            inputs = self._module.inputs(torch.tensor(observations), torch.tensor(masks))
            distribution, after = policy.get_distribution(inputs, tuple(states), torch.zeros(len(masks)))
        for memory, state in zip(context.memories, np.moveaxis(np.stack(after), 2, 0), strict=True):
            memory["lstm"] = state.copy()
        logits = np.asarray(distribution.distribution.logits)
        if self.deterministic:
            return np.asarray(np.where(masks, logits, -np.inf).argmax(axis=1), np.int64)
        return sample_actions(logits, masks, self.rng)[0]
