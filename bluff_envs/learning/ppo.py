"""MaskablePPO, wired to our own rollout and update."""

import itertools
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import FloatSchedule, LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.checkpoint import MAX_FILE_BYTES, Arrays, Shape
from bluff_envs.agents.network import (
    ACTIVATIONS,
    count_weights,
    extractor_class,
    set_weights,
    tried_extractor,
    weights_of,
)
from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput
from bluff_envs.learning.config import Config
from bluff_envs.learning.policy import Arithmetic, SelfPlayPolicy
from bluff_envs.learning.pool import Pool
from bluff_envs.learning.ranks import Ranks
from bluff_envs.learning.rollout import Rollout
from bluff_envs.learning.soap import basis_size
from bluff_envs.learning.trainer_state import Progress
from bluff_envs.learning.update import update

_OURS = ["game", "config", "shape", "ranks", "arithmetic", "progress", "pool", "rollout", "average", "_rng", "_actor"]


class SelfPlayPPO(MaskablePPO):
    """One policy for every seat. SB3's callbacks get this as `model`.

    Training runs in stages. Each deals its own tables from the seed and its number, so the state between two stages
    is only weights and counters, and a run resumes from there exactly.
    """

    policy: SelfPlayPolicy

    def __init__(
        self, game: Game, config: Config, shape: Shape, opponents: Sequence[Agent], network: Any, ranks: Ranks
    ) -> None:
        self.game, self.config, self.shape, self.ranks = game, config, shape, ranks
        self.arithmetic = Arithmetic.choose(config.device, config.precision, ranks.local_rank)
        self.progress = Progress()
        super().__init__(
            SelfPlayPolicy,
            None,  # type: ignore[arg-type]
            learning_rate=_line(config.learning_rate),
            clip_range=_line(config.clip_range),
            ent_coef=config.ent_coef[0],
            policy_kwargs=_policy_kwargs(game, config, network),
            device=self.arithmetic.device,
            _init_setup_model=False,
            **config.model_dump(
                include={"n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda", "normalize_advantage"}
                | {"vf_coef", "max_grad_norm", "target_kl"}
            ),
        )
        self.observation_space, self.action_space = game.observation_space(config.history), game.action_space()
        self.n_envs = config.n_envs
        self._setup_model()
        self._actor = self.policy.actor()
        self.average = weights_of(self._actor)
        """The actor's weights, averaged over recent updates. Checkpoints hold these."""
        self.pool = Pool(game, config, opponents, self._actor, shape, self.arithmetic)
        self.rollout = Rollout(game, config, self.policy, self.pool, self.arithmetic)

    def _setup_model(self) -> None:
        """As MaskablePPO's, without its rollout buffer."""
        self._setup_lr_schedule()
        self.clip_range = FloatSchedule(self.clip_range)
        torch.manual_seed(self.config.seed)
        policy = SelfPlayPolicy(self.observation_space, self.action_space, self.lr_schedule, **self.policy_kwargs)
        self.policy = policy.to(self.device)
        self.policy.set_training_mode(False)

    def get_env(self) -> VecEnv:
        """A VecEnv of the game, for callbacks that ask for one. Training does not step it."""
        if self.env is None:
            from bluff_envs.adapters import SB3VecEnv

            self.env = SB3VecEnv(self.game, 1, opponents="random", history=self.config.history)
        return self.env

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), *_OURS]

    # The loop

    @property
    def updates_a_stage(self) -> int:
        return math.ceil(self.config.stage_length / self.n_steps)

    def warm_up(self) -> None:
        """Compile all that training calls, so that the clock need not count it. No weight changes."""
        self.pool.past, kept = [self.average], self.pool.past
        self.rollout.start_stage(np.random.default_rng(0))
        self.pool.past = kept
        self.rollout.warm_up()

    def start_stage(self) -> None:
        seed, stage = self.config.seed, self.progress.stages
        self.pool.remember(weights_of(self._actor), stage, np.random.default_rng([seed, stage]))
        self._rng = np.random.default_rng([seed, stage, self.ranks.rank + 1])
        torch.manual_seed(int(self._rng.integers(2**63)))  # for dropout in a user's network
        self.rollout.start_stage(self._rng)
        self.progress.stages += 1

    def collect_rollouts(  # type: ignore[override]
        self, env: Any, callback: BaseCallback, rollout_buffer: Any, n_rollout_steps: int, use_masking: bool = True
    ) -> bool:
        self.rollout.keep_unfinished()
        callback.on_rollout_start()
        for _ in range(n_rollout_steps):
            self.num_timesteps += self.rollout.step()
            batch = self.rollout.batch
            callback.update_locals({"batch": batch, "rewards": batch.rewards, "dones": batch.done, "infos": []})
            if not callback.on_step():
                return False
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        remaining = self._current_progress_remaining = 1 - self.progress.share(self.config)
        self._update_learning_rate(self.policy.optimizers)
        self.ent_coef = _line(self.config.ent_coef)(remaining)
        clip_range = FloatSchedule(self.clip_range)(remaining)
        samples = self.rollout.samples
        duel_ent_coef = _line(self.config.duel_ent_coef)(remaining)
        ent_coefs = (self.ent_coef + duel_ent_coef * samples.duel).astype(np.float32)
        figures = update(
            self.policy, samples, self.config, clip_range, ent_coefs, self.arithmetic, self.ranks, self._rng
        )
        for name, value in figures.items():
            self.logger.record_mean(f"train/{name}", value)
        self.logger.record("train/ent_coef", self.ent_coef)
        if 2 in (self.config.players or []):
            self.logger.record("train/duel_ent_coef", duel_ent_coef)
        self.progress.updates += 1
        self._n_updates = self.progress.updates
        share = 1 / max(1.0, self.config.average * self.progress.updates)
        learned = dict(self._actor.named_parameters())  # a user's buffers are only copied
        self.average = {
            name: self.average[name] + np.float32(share) * (values - self.average[name]) if name in learned else values
            for name, values in weights_of(self._actor).items()
        }

    def learn(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("This model is run by bluff_envs.train, which owns its budget and its run folder.")

    def win_rates(self) -> dict[str, tuple[float, float]]:
        """By opponent: the win rate of one learning seat against tables of it in this stage, and par."""
        totals: dict[str, np.ndarray] = {}
        for agent, scores in zip(self.pool.agents, self.ranks.gather(self.rollout.scores).sum(axis=0), strict=True):
            totals[agent.name] = totals.get(agent.name, 0) + scores
        return {name: (wins / games, par / games) for name, (games, wins, par) in totals.items() if games}

    # The state between stages

    def start_from(self, weights: Arrays) -> None:
        set_weights(self._actor, weights)
        self.average = weights_of(self._actor)

    def export(self) -> dict[str, Arrays]:
        optimizer = {
            f"{weight}:{name}": values.detach().cpu().numpy().copy()
            for weight, parameter in self.policy.named_parameters()
            for each in self.policy.optimizers
            for name, values in each.state.get(parameter, {}).items()
        }
        past = {f"past.{index}": weights for index, weights in enumerate(self.pool.past)}
        return {"policy": weights_of(self.policy), "average": self.average, "optimizer": optimizer, **past}

    def restore(self, groups: dict[str, Arrays], progress: Progress) -> None:
        set_weights(self.policy, groups["policy"])
        self.average = groups["average"]
        parameters = dict(self.policy.named_parameters())
        owners = {id(x): each for each in self.policy.optimizers for x in each.param_groups[0]["params"]}
        for key, values in groups.get("optimizer", {}).items():
            weight, _, name = key.rpartition(":")
            parameter = parameters[weight]
            owners[id(parameter)].state[parameter][name] = torch.tensor(values, device=self.device)
        self.pool.past = [groups[f"past.{index}"] for index in range(sum(x.startswith("past.") for x in groups))]
        self.progress = progress.model_copy()
        self.num_timesteps = self._num_timesteps_at_start = progress.steps
        self.start_time = time.time_ns()


def _line(ends: Sequence[float]) -> LinearSchedule:
    return LinearSchedule(ends[0], ends[1], end_fraction=1.0)


def _policy_kwargs(game: Game, config: Config, network: Any) -> dict[str, Any]:
    own, width = {}, game.observation_size(config.history)
    if config.network:
        own = {"features_extractor_class": extractor_class(network)}
        width = tried_extractor(own["features_extractor_class"], game, config.history)[1]
    actor = count_weights(width, config.net_arch, game.num_actions)
    critic = count_weights(config.net_arch[-1], config.critic_arch, 1)
    matrices = itertools.pairwise([width, *config.net_arch, *config.critic_arch])
    bases = sum(basis_size(*sides) for sides in matrices) if config.optimizer == "soap" else 0
    if 4 * (actor * (4 + config.past_size + len(config.opponent)) + 3 * critic + bases) > 0.9 * MAX_FILE_BYTES:
        raise BadInput(
            "The trainer's state would be over its limit of 1 GiB. Lower net_arch, critic_arch or past_size."
        )
    return own | {
        "net_arch": {"pi": config.net_arch, "vf": config.critic_arch},
        "activation_fn": ACTIVATIONS[config.activation_fn],
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        "beliefs": game.secrets.size if config.belief_coef else 0,
        "soap": config.optimizer == "soap",
        "secrets": game.secrets.size if config.critic_sees_secrets else 0,
    }
