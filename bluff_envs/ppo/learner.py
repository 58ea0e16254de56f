"""PPO self-play, one rollout and update at a time. It knows no file, terminal or SB3."""

import copy
import time
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
import torch

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.networks.checkpoint import Arrays
from bluff_envs.networks.model import Actor, ActorCritic, actor_weights
from bluff_envs.networks.tensors import set_weights, weights_of
from bluff_envs.ppo import optimizers
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.distributed import Ranks
from bluff_envs.ppo.exploiter import attacker_config
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.league import League
from bluff_envs.ppo.losses import Loss, Minibatch, default_loss
from bluff_envs.ppo.rollout import Rollout
from bluff_envs.ppo.schedule import Hyperparameters, Progress

_BURST = 32  # steps that workers may play without waiting for each other


class Diverged(RuntimeError):
    """The loss or its gradient is not finite."""


class Hooks:
    """What the learner calls during a step."""

    every_step = False
    """Unless this is set, several workers call `on_step` only now and then."""

    def on_rollout_start(self) -> None:
        pass

    def on_step(self) -> bool:
        """False cuts the rollout short."""
        return True

    def on_rollout_end(self) -> None:
        pass

    def on_attacker_update(self, share: float) -> bool:
        """`share` is how much of its training an attacker has had. False drops it, and interrupts the run."""
        return True


class Learner:
    """Trains one model, which plays every seat that the league does not take.

    It works in stages. Each deals its own tables from the seed and its number, so the state between two stages is only
    weights and counters, and a run resumes from there exactly.
    """

    def __init__(
        self,
        game: Game,
        config: Config,
        model: ActorCritic,
        opponents: Sequence[Agent] = (),
        loss: Loss = default_loss,
        hardware: Hardware | None = None,
        ranks: Ranks | None = None,
    ) -> None:
        self.game, self.config, self.loss = game, config, loss
        self.hardware, self.ranks = hardware or Hardware(), ranks or Ranks()
        self.model = model.to(self.hardware.device).eval()
        self.optimizers = optimizers.make(model, config)
        self.league = League(game, config, opponents, self.hardware)
        self.rollout = Rollout(game, config, model, self.league, self.hardware)
        self.average = model.weights()
        """The actor's weights, averaged over recent updates. Checkpoints hold these."""
        self.reference: Actor | None = None
        """The policy that `kl_coef` pulls towards. It follows the actor slowly."""
        self.progress = Progress()
        self.overrides: dict[str, Any] = {}
        """Hyperparameters that replace the config's."""
        self.stage_steps = 0
        """Moves at each table in the latest stage."""
        self.between_stages = True
        self.interrupted = False
        """Whether a hook, at any rank, cut the latest rollout short."""
        self._started: float | None = None

    @property
    def finished(self) -> bool:
        return self.progress.share(self.config) >= 1

    @property
    def seconds(self) -> float:
        """Of training, up to this moment."""
        return self.progress.seconds if self._started is None else time.perf_counter() - self._started

    def stop_clock(self) -> None:
        """Until the next step, so that work beside the training uses none of its minutes."""
        self._started = None

    def hyperparameters(self) -> Hyperparameters:
        return Hyperparameters.at(self.progress.share(self.config), self.config, self.overrides)

    def step(self, hooks: Hooks | None = None) -> dict[str, float] | None:
        """Collect a rollout and learn from it. Returns the update's metrics.

        With a budget of steps, an interrupted rollout is dropped and this returns None: the run can then go on exactly
        only from the last `state_dict()`. With a budget of minutes no two runs agree anyway, so it is used.
        """
        self._started = time.perf_counter() - self.seconds
        hooks, metrics = hooks or Hooks(), {}
        if self.between_stages:
            if self._attacker_is_due():
                metrics = self._train_attacker(hooks)
                if self.interrupted:
                    return None
            self._start_stage()
        whole = self._collect(hooks)
        decisions, self.rollout.decisions = self.rollout.decisions, 0
        decisions, cut = self.ranks.gather([decisions, not whole]).sum(axis=0)
        self.interrupted = bool(cut)
        if self.interrupted and self.config.steps:
            return None
        hyper = self.ranks.from_leader(self.hyperparameters)
        metrics |= self._update(hyper)
        self.progress.updates += 1
        self.progress.steps += int(decisions)
        self.progress.seconds = float(self.ranks.gather(self.seconds)[0])
        self._update_average()
        self._update_reference(hyper)
        self.between_stages = self.stage_steps >= self.config.stage_length or self.finished or self.interrupted
        return metrics

    def _attacker_is_due(self) -> bool:
        rounds = self.progress.steps // self.config.attacker_every
        return self.config.uses("attackers") and rounds > self.progress.attackers

    def _train_attacker(self, hooks: Hooks) -> dict[str, float]:
        """Train a best response to the present actor, and add it to the league."""
        seed = int(np.random.default_rng([self.config.seed, self.progress.stages, 0, 1]).integers(2**63))
        target = self.league.network("target", self.model, weights_of(self.model.actor))
        model = copy.deepcopy(self.model)
        attacker = Learner(
            self.game, attacker_config(self.config, seed), model, [target], default_loss, self.hardware, self.ranks
        )
        self.interrupted = False
        while not (attacker.finished or self.interrupted):
            attacker.step()
            self.interrupted = self.ranks.any(not hooks.on_attacker_update(attacker.progress.share(attacker.config)))
        self.progress.seconds = float(self.ranks.gather(self.seconds)[0])
        if self.interrupted:
            return {}
        self.league.add_attacker(actor_weights(attacker.average))
        self.progress.attackers = self.progress.steps // self.config.attacker_every
        rates = attacker.win_rates()
        return {"attacker_win_rate": rates[target.name][0]} if rates else {}

    def _start_stage(self) -> None:
        seed, stage = self.config.seed, self.progress.stages
        self.league.remember(weights_of(self.model.actor), stage, np.random.default_rng([seed, stage]))
        self._rng = np.random.default_rng([seed, stage, self.ranks.rank + 1])
        torch.manual_seed(int(self._rng.integers(2**63)))  # for dropout in a user's network
        self.league.start_stage(self.model, self._rng)
        self.rollout.deal(self._rng)
        self.progress.stages += 1
        self.stage_steps, self.between_stages = 0, False

    def _collect(self, hooks: Hooks) -> bool:
        """Returns whether the rollout is whole."""
        hooks.on_rollout_start()
        n_steps = self.ranks.from_leader(self.hyperparameters).n_steps
        self.stage_steps += n_steps
        self.rollout.begin(n_steps)
        burst = 1 if hooks.every_step or self.hardware.workers == 1 else _BURST
        for played in range(0, n_steps, burst):
            self.rollout.play(min(burst, n_steps - played))
            if not hooks.on_step():
                return False
        hooks.on_rollout_end()
        return True

    def _update(self, hyper: Hyperparameters) -> dict[str, float]:
        logged = {"learning_rate": hyper.learning_rate, "ent_coef": hyper.ent_coef}
        logged |= {"duel_ent_coef": hyper.duel_ent_coef} if self.config.has_duels else {}
        if self.reference is None and (self._pulls_all(hyper) or (self.config.has_duels and hyper.duel_kl_coef)):
            self.reference = _frozen_copy(self.model.actor)
        samples = self.rollout.buffer
        advantages, known = self.rollout.advantages(hyper.gamma, hyper.gae_lambda)
        count = int(self.ranks.gather(len(known)).min())
        if count < 2:
            return logged
        returns = advantages + samples.values
        logged["explained_variance"] = float(1 - advantages[known].var() / (returns[known].var() + 1e-8))
        if hyper.normalize_advantage:
            advantages = (advantages - advantages[known].mean()) / (advantages[known].std() + 1e-8)
        stored = samples.observations, samples.secrets, samples.masks, samples.actions, samples.log_probs
        duels = (samples.living if self.config.duel_endgames else samples.players) == 2
        columns = *stored, advantages, returns, samples.players, duels
        data = [torch.as_tensor(each, device=self.hardware.device) for each in columns]

        parameters, history = list(self.model.parameters()), []
        self.model.train()
        for rows in _minibatches(known, count, hyper, self._rng):
            metrics = self._backward(data, rows, hyper)
            history.append(metrics)
            if hyper.target_kl is not None:
                approx_kl = self.ranks.gather(float(metrics["approx_kl"])).mean()
                if approx_kl > 1.5 * hyper.target_kl:
                    break
            self.ranks.average_gradients(parameters)
            if not torch.nn.utils.clip_grad_norm_(parameters, hyper.max_grad_norm).isfinite():
                raise Diverged
            optimizers.step(self.optimizers, hyper.learning_rate, self.hardware)
        self.model.eval()
        self.ranks.follow_leader(parameters)

        means = {name: float(torch.stack([each[name] for each in history if name in each]).mean()) for name in metrics}
        if not (np.isfinite(self.ranks.gather(means["loss"])).all() and all(p.isfinite().all() for p in parameters)):
            raise Diverged
        return logged | means

    def _backward(self, data: list[torch.Tensor], rows: Ints, hyper: Hyperparameters) -> dict[str, torch.Tensor]:
        """Set the gradients for the minibatch `rows`, and return its metrics.

        This is `zero_grad()` and `loss.backward()`, but each worker takes a part of the rows, and the parts are summed.
        """
        trained = [each for each in self.model.parameters() if each.requires_grad]

        @torch.enable_grad()  # whatever a callback has left it at
        def part(own: Ints) -> tuple[Sequence[torch.Tensor | None], list[str], torch.Tensor]:
            index = torch.as_tensor(own, device=self.hardware.device)
            *columns, duels = (column.index_select(0, index) for column in data)
            batch = Minibatch._make([*columns, None, duels])
            with self.hardware.autocast():
                output = self.model(batch.observations, batch.secrets)
                if self.reference is not None:
                    batch = batch._replace(reference_logits=self._reference_logits(batch, output.logits, hyper))
            loss, metrics = self.loss(output, batch, hyper)
            metrics, share = metrics | {"loss": loss}, len(own) / len(rows)
            gradients = torch.autograd.grad(loss * share, trained, allow_unused=True) if loss.requires_grad else []
            return gradients, list(metrics), torch.stack([each.detach() for each in metrics.values()]) * share

        parts = self.hardware.map(part, np.array_split(rows, min(self.hardware.workers, len(rows))))
        self.model.zero_grad()
        for gradients, _, _ in parts:
            for parameter, gradient in zip(trained, gradients, strict=False):
                if gradient is not None:
                    parameter.grad = gradient.contiguous() if parameter.grad is None else parameter.grad.add_(gradient)
        return dict(zip(parts[0][1], torch.stack([values for _, _, values in parts]).sum(0), strict=True))

    def _pulls_all(self, hyper: Hyperparameters) -> bool:
        return any(hyper.by_size("kl_coef")[size] for size in self.config.players)

    @torch.no_grad()
    def _reference_logits(self, batch: Minibatch, own: torch.Tensor, hyper: Hyperparameters) -> torch.Tensor:
        assert self.reference is not None and batch.duels is not None
        if self._pulls_all(hyper):
            return cast(torch.Tensor, self.reference(batch.observations).float())
        if self.hardware.dtype != torch.float32:  # bfloat16 is slow on each new shape
            return torch.where(batch.duels[:, None], self.reference(batch.observations).float(), own.float())
        rows = batch.duels.nonzero()[:, 0]
        return own.index_copy(0, rows, self.reference(batch.observations[rows])) if len(rows) else own.detach()

    def _update_average(self) -> None:
        share = np.float32(1 / max(1.0, self.config.average * self.progress.updates))
        latest, copied = self.model.weights(), dict(self.model.actor.named_buffers())
        self.average = {
            name: latest[name] if name in copied else old + share * (latest[name] - old)
            for name, old in self.average.items()
        }

    def _update_reference(self, hyper: Hyperparameters) -> None:
        if self.reference is not None and self.progress.updates % hyper.reference_every == 0:
            for own, actors in zip(self.reference.parameters(), self.model.actor.parameters(), strict=True):
                own.lerp_(actors.detach(), hyper.reference_rate)
            for buffer, latest in zip(self.reference.buffers(), self.model.actor.buffers(), strict=True):
                buffer.copy_(latest)

    def win_rates(self, every_rank: bool = True) -> dict[str, tuple[float, float]]:
        """By opponent: the win rate of one learning seat against tables of it in this stage, and par."""
        totals: dict[str, np.ndarray] = {}
        scores = self.ranks.gather(self.rollout.scores).sum(axis=0) if every_rank else self.rollout.scores
        for agent, score in zip(self.league.agents, scores, strict=True):
            totals[agent.name] = totals.get(agent.name, 0) + score
        return {name: (wins / games, par / games) for name, (games, wins, par) in totals.items() if games}

    def warm_up(self) -> None:
        """Compile all that training calls, so that the clock need not count it. No weight changes."""
        self.league.start_stage(self.model, np.random.default_rng(0))
        self.rollout.deal(np.random.default_rng(0))
        self.rollout.warm_up()
        with self.hardware.autocast():
            output = self.model(self.rollout.buffer.observations[:2], self.rollout.buffer.secrets[:2])
        (output.logits.sum() + output.values.sum()).backward()
        self.model.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        """A copy of all that the learner needs to go on. Take it `between_stages`."""
        groups = {"model": weights_of(self.model), "average": self.average}
        groups |= {"optimizer": optimizers.state_dict(self.optimizers, self.model)} | self.league.state_dict()
        groups |= {} if self.reference is None else {"reference": weights_of(self.reference)}
        overrides = {name: value for name, value in self.overrides.items() if not callable(value)}
        return {"groups": groups, "progress": self.progress.model_copy(), "overrides": overrides}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        groups: dict[str, Arrays] = state["groups"]
        set_weights(self.model, groups["model"])
        self.average = groups["average"]
        optimizers.load_state_dict(self.optimizers, self.model, groups.get("optimizer", {}))
        self.league.load_state_dict(groups)
        self.reference = None
        if "reference" in groups:
            self.reference = _frozen_copy(self.model.actor)
            set_weights(self.reference, groups["reference"])
        self.progress, self.overrides = state["progress"].model_copy(), dict(state["overrides"])
        self.between_stages, self._started = True, None


def _frozen_copy(actor: Actor) -> Actor:
    return copy.deepcopy(actor).eval().requires_grad_(False)


def _minibatches(known: Ints, count: int, hyper: Hyperparameters, rng: np.random.Generator) -> Iterator[Ints]:
    """Shuffled minibatches of one size, about `count` samples an epoch. The last may borrow from the first."""
    size = min(hyper.batch_size, count)
    for _ in range(hyper.n_epochs):
        yield from np.sort(np.resize(rng.permutation(known), (round(count / size), size)))  # sorted rows load faster
