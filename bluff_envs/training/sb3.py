"""The learner as the MaskablePPO that SB3's callbacks expect.

It holds no weights and no settings of its own. What a callback reads comes from the learner, what it sets goes to the
learner, and what the learner cannot honour is refused.
"""

import collections
import contextlib
import io
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecEnv

from bluff_envs.adapters.sb3 import SB3VecEnv
from bluff_envs.errors import BadInput
from bluff_envs.networks.sb3_zip import stock_model
from bluff_envs.networks.tensors import torch_defaults
from bluff_envs.ppo.bookkeeping import RECENT_EPISODES
from bluff_envs.ppo.config import GivenConfig, check_rollout_size
from bluff_envs.ppo.learner import Learner
from bluff_envs.ppo.schedule import HYPERPARAMETERS, checked, value_at
from bluff_envs.training.released import COEFFICIENTS, override_name
from bluff_envs.training.sb3_policy import SharedPolicy, policy_kwargs_of, refuse

_SCHEDULES = ("learning_rate", "clip_range")  # SB3's callbacks call these
_ACTOR, _CRITIC = "mlp_extractor.policy_net.", "mlp_extractor.value_net."
_FIRST = f"{_ACTOR}0.weight"


class LearnerAsMaskablePPO(MaskablePPO):
    """`write_row(steps, seconds)` adds a row to the run's metrics."""

    learner: Learner

    def __init__(self, learner: Learner, logger: Logger, write_row: Callable[[int, float], None]) -> None:
        config, game = learner.config, learner.game
        super().__init__("MlpPolicy", None, seed=config.seed, device=learner.hardware.device, _init_setup_model=False)  # type: ignore[arg-type]
        self.observation_space, self.action_space = game.observation_space(config.history), game.action_space()
        self.n_envs, self.policy_kwargs = config.n_envs, policy_kwargs_of(learner)
        self.policy = SharedPolicy.of(learner, self.observation_space, self.action_space)
        self.start_time, self._num_timesteps_at_start = time.time_ns(), learner.progress.steps
        self._logger, self._write_row = logger, write_row
        self.learner = learner  # from here on, __setattr__ is on guard

    # Reading and setting

    def __getattr__(self, name: str) -> Any:
        key = "learning_rate" if name == "lr_schedule" else name
        if name == "rollout_buffer":
            raise AttributeError(
                "This model has no rollout_buffer. To read the samples, pass train a loss of your own."
            )
        if key in COEFFICIENTS:
            return getattr(self.learner.hyperparameters(), key)
        if key not in HYPERPARAMETERS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        setting = self.learner.overrides.get(key, getattr(self.learner.config, key))
        value = value_at(1 - self._current_progress_remaining, key, setting)
        return _Scheduled.of(value, key, setting) if key in _SCHEDULES else value

    def __setattr__(self, name: str, value: Any) -> None:
        key = "learning_rate" if name == "lr_schedule" else name
        is_live = key in HYPERPARAMETERS or isinstance(getattr(type(self), name, None), property)
        if "learner" not in vars(self):
            if not is_live:  # SB3's constructor writes its defaults
                super().__setattr__(name, value)
        elif key in HYPERPARAMETERS or key in COEFFICIENTS:
            self._override(key, value)
        elif not (is_live or name in _FIXED or name in GivenConfig.model_fields):
            super().__setattr__(name, value)
        elif value is not getattr(self, name, None):
            refuse(f"model.{name}")

    def _override(self, key: str, value: Any) -> None:
        learner = self.learner
        now = value_at(1 - self._current_progress_remaining, key, value if callable(value) else checked(key, value))
        if key == "belief_coef" and now and learner.model.belief_head is None:
            raise BadInput("This run started with belief_coef: 0, so its model has no belief head to train.")
        if key == "n_steps":
            check_rollout_size(learner.game, learner.config, now)
        learner.overrides[override_name(key, learner.config)] = value if callable(value) else checked(key, value)

    @contextlib.contextmanager
    def watching_optimizers(self) -> Iterator[None]:
        """A learning rate that the block writes into an optimiser counts as one that was set on the model."""
        groups = [group for optimizer in self.learner.optimizers for group in optimizer.param_groups]
        before = [group["lr"] for group in groups]
        yield
        for group, old in zip(groups, before, strict=True):
            if group["lr"] != old:
                self.learning_rate = group["lr"]

    @property
    def num_timesteps(self) -> int:  # type: ignore[override]
        return self.learner.progress.steps + self.learner.rollout.decisions

    @property
    def _n_updates(self) -> int:  # type: ignore[override]
        return self.learner.progress.updates

    @property
    def _total_timesteps(self) -> float:  # type: ignore[override]
        return self.learner.config.steps or float("inf")

    @property
    def _current_progress_remaining(self) -> float:  # type: ignore[override]
        return 1 - self.learner.progress.share(self.learner.config)

    @property
    def ep_info_buffer(self) -> collections.deque[dict[str, float]]:  # type: ignore[override]
        """The payout `r` and the decisions `l` of the learner's seats that finished last."""
        episodes = self.learner.rollout.episodes.tolist()
        return collections.deque(({"r": payout, "l": int(length)} for payout, length in episodes), RECENT_EPISODES)

    @property
    def env(self) -> VecEnv:  # type: ignore[override]
        if "_env" not in vars(self):
            config = self.learner.config
            self._env = _StandInEnv(
                self.learner.game, config.n_envs, opponents="random", history=config.history, **config.table_options
            )
        return self._env

    # Logging

    def dump_logs(self, iteration: int = 0) -> None:
        if episodes := self.ep_info_buffer:
            self.logger.record("rollout/ep_rew_mean", float(np.mean([each["r"] for each in episodes])))
            self.logger.record("rollout/ep_len_mean", float(np.mean([each["l"] for each in episodes])))
        self._write_row(self.num_timesteps, self.learner.seconds)

    def set_logger(self, logger: Logger) -> None:
        """Log to these outputs as well as to the run's own."""
        self.logger.output_formats += [each for each in logger.output_formats if each not in self.logger.output_formats]

    # Files

    def save(self, path: str | Path | io.BufferedIOBase, exclude: Any = None, include: Any = None) -> None:
        """Write a zip of stock MaskablePPO. Its critic gets a copy of the shared layers, and no hidden cards."""
        config, hyper = self.learner.config, vars(self.learner.hyperparameters())
        settings = {key: value for key, value in hyper.items() if key in MaskablePPO.__init__.__annotations__}
        layers = {"pi": config.net_arch, "vf": [*config.net_arch, *config.critic_arch]}
        policy_kwargs = self.policy_kwargs | {"net_arch": layers}
        with torch_defaults():
            stock = stock_model(self.learner.game, config.history, policy_kwargs, **settings)
        weights = self.policy.state_dict()
        weights[_FIRST] = weights[_FIRST][:, : self.policy.features_dim]  # without the state's columns
        stock.policy.load_state_dict({name: weights[self._shared_name(name)] for name in stock.policy.state_dict()})
        stock.num_timesteps = self.num_timesteps
        stock.save(path, exclude, include)

    load = MaskablePPO.load  # type: ignore[assignment]

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        """Also takes a zip that `save` wrote. That holds no optimiser, so ours keep their state."""
        if isinstance(load_path_or_dict, dict):
            super().set_parameters(load_path_or_dict, exact_match, device)
            return
        saved: Any = load_from_zip_file(load_path_or_dict, load_data=False, device=device)[1]["policy"]
        weights = {self._shared_name(name): values for name, values in reversed(saved.items())}  # the actor's count
        own = self.policy.state_dict()
        weights[_FIRST] = torch.cat(
            [weights[_FIRST].to(own[_FIRST]), own[_FIRST][:, self.policy.features_dim :]], dim=1
        )
        self.policy.load_state_dict(own | weights)

    def _shared_name(self, stock_name: str) -> str:
        """Our policy's name for a weight of the stock one."""
        if not stock_name.startswith(_CRITIC):
            return stock_name
        number, _, part = stock_name.removeprefix(_CRITIC).partition(".")
        beyond = int(number) - len(self.policy.mlp_extractor.policy_net)
        return f"{_ACTOR}{number}.{part}" if beyond < 0 else f"{_CRITIC}{beyond}.{part}"

    # What only the run may do

    def learn(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            "bluff_envs.train runs this model. To train it for longer, resume the run with more steps. "
            "For a model of your own, call save(path) and then MaskablePPO.load(path, env)."
        )

    train = collect_rollouts = learn

    def set_env(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse("The environment")

    def set_random_seed(self, seed: int | None = None) -> NoReturn:
        refuse("The seed")

    def _setup_lr_schedule(self) -> None:
        """SB3 needs this call after a change to `learning_rate`. Here the change has already taken effect."""


_FIXED = (
    *("learner", "policy", "policy_class", "policy_kwargs", "observation_space", "action_space", "clip_range_vf"),
    *("rollout_buffer", "rollout_buffer_class", "rollout_buffer_kwargs", "use_sde", "sde_sample_freq", "action_noise"),
    *("tensorboard_log", "_logger", "_last_obs", "_vec_normalize_env"),
)


class _Scheduled(float):
    """A hyperparameter's present value, which can also be called like one of SB3's schedules."""

    _key: str
    _setting: Any

    @classmethod
    def of(cls, value: float, key: str, setting: Any) -> "_Scheduled":
        scheduled = cls(value)
        scheduled._key, scheduled._setting = key, setting
        return scheduled

    def __call__(self, progress_remaining: float) -> float:
        return float(value_at(1 - progress_remaining, self._key, self._setting))


class _StandInEnv(SB3VecEnv):
    """As many tables as the run has, for callbacks that ask for its spaces or its size. Training does not step it."""

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> NoReturn:
        refuse("The environment")

    def set_opponents(self, opponents: Any, *, network: Any = None) -> NoReturn:
        refuse("The league")
