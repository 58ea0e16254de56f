"""PPO self-play (Schulman and others, 2017). `learn` is the loop. It knows no file, terminal or SB3."""

import copy
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.rewards import Rewards
from bluff_envs.networks.checkpoint import Arrays
from bluff_envs.networks.model import ActorCritic, actor_weights
from bluff_envs.networks.tensors import seed_torch, set_weights, weights_of
from bluff_envs.ppo.advantages import thinned
from bluff_envs.ppo.averages import Reference, averaged
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.exploiter import exploiter_config
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.league import League
from bluff_envs.ppo.losses import Loss, Minibatch, default_loss
from bluff_envs.ppo.optimizers import Optimizers
from bluff_envs.ppo.ranks import Ranks
from bluff_envs.ppo.rollout import Rollout
from bluff_envs.ppo.schedule import Hyperparameters, Progress


class Diverged(RuntimeError):
    """The loss or its gradient is not finite."""


class Hooks:
    """What `learn` calls. A method that returns False, at any rank, ends it."""

    def on_rollout_start(self) -> None:
        pass

    def on_step(self) -> bool:
        return True

    def on_rollout_end(self) -> None:
        pass

    def on_update(self, metrics: dict[str, float]) -> bool:
        return True

    def on_exploiter_update(self, share: float) -> bool:
        """`share` is how much of its training an exploiter has had."""
        return True


class Learner:
    """Trains one model, which plays every seat that the league does not take.

    An iteration is some rollouts and updates against one choice of opponents. It deals its own tables from the seed
    and its number, so between two iterations the state is only weights and counters, and a run resumes there exactly.
    """

    def __init__(
        self,
        game: Game,
        config: Config,
        model: ActorCritic,
        opponents: Sequence[Agent],
        loss: Loss,
        hardware: Hardware,
        ranks: Ranks,
        rewards: Rewards | None = None,
    ) -> None:
        self.game, self.config, self.loss, self.hardware, self.ranks = game, config, loss, hardware, ranks
        self.model = model.to(hardware.device).eval()
        self.optimizers = Optimizers(model, config)
        self.league = League(game, config, opponents, hardware)
        self.rollout = Rollout(game, config, model, self.league, hardware, rewards)
        self.reference = Reference(model.actor, config, hardware)
        self.average = model.weights()
        """The weights, averaged over recent updates. Checkpoints hold these."""
        self.progress = Progress()
        self.overrides: dict[str, Any] = {}
        """Hyperparameters that replace the config's."""
        self.win_rates: dict[str, tuple[float, float]] = {}
        """By opponent: one learning seat's win rate against tables of it, and par, when they were last `measurable`."""
        self.recent_win_rates = self.win_rates
        """The same, over the last few rollouts."""
        self.iteration_steps = 0
        """Moves at each table in the latest iteration."""
        self.between_iterations = True
        self._started: float | None = None

    def learn(self, hooks: Hooks) -> None:
        """Train until the budget is spent or a hook says stop."""
        while not self.finished:
            self._started = time.perf_counter() - self.seconds
            metrics: dict[str, float] = {}
            if self.between_iterations:
                if self._exploiter_is_due() and not self._train_exploiter(hooks, metrics):
                    return
                self.start_iteration()

            steps, whole = self.collect_rollouts(hooks)
            if not whole and self.config.steps:  # to repeat exactly, such a run learns only from whole rollouts
                return
            hyper = self.ranks.from_leader(self.hyperparameters)
            metrics |= self.train(hyper)

            self.progress.updates += 1
            self.progress.steps += steps
            self.progress.seconds = self.ranks.gather(self.seconds)[0]
            self.average = averaged(self.average, self.model, self.config.average * self.progress.updates)
            self.reference.follow(hyper, self.progress.updates)
            self.between_iterations = self.iteration_steps >= self.config.stage_length or self.finished or not whole
            if self.between_iterations:
                self.optimizers.share_state(self.ranks)
            if self.ranks.any(not hooks.on_update(metrics)) or not whole:
                return

    def start_iteration(self) -> None:
        seed, number = self.config.seed, self.progress.iterations
        self.league.remember(weights_of(self.model.actor), number, np.random.default_rng([seed, number]))
        self._rng = np.random.default_rng([seed, number, self.ranks.rank + 1])
        seed_torch(int(self._rng.integers(2**63)), self.hardware.device)  # for dropout in a user's network
        self.league.choose(self.model, self._rng)
        self.rollout.deal(self._share(self.config.n_envs), self._rng)
        self.progress.iterations += 1
        self.iteration_steps, self.between_iterations = 0, False

    def collect_rollouts(self, hooks: Hooks) -> tuple[int, bool]:
        """Fill the buffer. Returns the learner's decisions at all ranks, and whether no hook cut the rollout short."""
        hooks.on_rollout_start()
        n_steps = self.ranks.from_leader(self.hyperparameters).n_steps
        self.iteration_steps += n_steps
        self.rollout.begin(n_steps)
        for _ in range(n_steps):
            self.rollout.step()
            if not (whole := hooks.on_step()):
                break
        else:
            hooks.on_rollout_end()
        gathered = self.ranks.gather((self.rollout.decisions, whole, self.rollout.scores, self.rollout.recent_scores()))
        decisions, wholes, *scores = zip(*gathered, strict=True)
        if self.measurable:
            self.win_rates, self.recent_win_rates = (self.league.win_rates(np.sum(each, axis=0)) for each in scores)
        self.rollout.decisions = 0
        return sum(decisions), all(wholes)

    @torch.enable_grad()  # whatever a callback has left it at
    def train(self, hyper: Hyperparameters) -> dict[str, float]:
        """One PPO update from the buffer. Returns its metrics."""
        buffer, logged = self.rollout.buffer, hyper.logged(self.config.players)
        self.reference.prepare(hyper)
        advantages, known = buffer.compute_advantages(hyper.gamma, hyper.gae_lambda)
        if min(self.ranks.gather(len(known))) < 2:
            return logged
        values, mean, deviation = buffer["values"], advantages[known].mean(), advantages[known].std()
        logged["explained_variance"] = float(1 - deviation**2 / ((advantages + values)[known].var() + 1e-8))
        if self.config.sample_share < 1:
            advantages, known = thinned(advantages, known, self.config.sample_share, self._rng)
        returns = advantages + values
        if hyper.normalize_advantage:
            advantages = (advantages - mean) / (deviation + 1e-8)
        endgames = (buffer["living"] == 2) & np.array(hyper.has_endgame())[buffer["players"]]
        stored = buffer.observations, buffer.secrets, buffer.masks, buffer["actions"], buffer["log_probs"]
        columns = *stored, advantages, returns, buffer["players"], endgames
        data = [torch.as_tensor(each, device=self.hardware.device) for each in columns]

        parameters, history = list(self.model.parameters()), []
        self.model.train()
        for rows in self._minibatches(known, hyper):
            index = torch.as_tensor(rows, device=self.hardware.device)
            *chosen, duels = (column.index_select(0, index) for column in data)
            batch = Minibatch._make([*chosen, None, duels])
            if self.config.memory:
                batch = batch._replace(observations=self.rollout.inference.through_time(batch.observations, rows))
            with self.hardware.autocast():
                output = self.model(batch.observations, batch.secrets)
                batch = batch._replace(reference_logits=self.reference.logits(batch, output.logits, hyper))
            loss, metrics = self.loss(output, batch, hyper)
            history.append({name: each.detach() for name, each in (metrics | {"loss": loss}).items()})
            if hyper.target_kl and np.mean(self.ranks.gather(float(metrics["approx_kl"]))) > 1.5 * hyper.target_kl:
                break

            self.model.zero_grad()
            if loss.requires_grad:  # else a callback has frozen every weight
                loss.backward()
            self.ranks.average([each.grad for each in parameters if each.grad is not None])
            if not torch.nn.utils.clip_grad_norm_(parameters, hyper.max_grad_norm).isfinite():
                raise Diverged
            self.optimizers.step(hyper.learning_rate, self.ranks)
        self.model.eval()
        statistics = [each for each in self.model.buffers() if each.is_floating_point()]  # of a user's BatchNorm
        self.ranks.broadcast(statistics, [0] * len(statistics))

        means = {name: float(torch.stack([x[name] for x in history if name in x]).mean()) for name in history[-1]}
        if self.ranks.any(not (np.isfinite(means["loss"]) and all(each.isfinite().all() for each in parameters))):
            raise Diverged
        return logged | means

    def _minibatches(self, known: Ints, hyper: Hyperparameters) -> Iterator[Ints]:
        """Shuffled, of one size, and as many at every rank. The last of an epoch may borrow from the first.

        With a memory, a seat's samples stay together.
        """
        count = min(self.ranks.gather(len(known)))
        size = min(self.ranks.from_leader(lambda: self._share(hyper.batch_size)), count)
        for _ in range(hyper.n_epochs):
            if self.config.memory:
                owners = self.rollout.buffer["owners"][known]
                shuffled = known[self._rng.permutation(owners.max() + 1)[owners].argsort(kind="stable")]
            else:
                shuffled = self._rng.permutation(known)
            yield from np.sort(np.resize(shuffled, (round(count / size), size)))  # sorted rows load faster

    def _share(self, count: int) -> int:
        return count if self.config.per_process else self.ranks.share(count)

    def _exploiter_is_due(self) -> bool:
        due = self.progress.steps // self.config.attacker_every
        return self.config.uses("attackers") and due > self.progress.exploiters

    def _train_exploiter(self, hooks: Hooks, metrics: dict[str, float]) -> bool:
        """Train a best response to the present actor, and add it to the league. False if a hook cut that short."""
        seed = int(np.random.default_rng([self.config.seed, self.progress.iterations, 0, 1]).integers(2**63))
        config, model = exploiter_config(self.config, seed), copy.deepcopy(self.model)
        target = self.league.network("target", self.model, weights_of(self.model.actor))
        exploiter = Learner(self.game, config, model, [target], default_loss, self.hardware, self.ranks)
        exploiter.learn(_ExploiterHooks(hooks, exploiter))
        self.progress.seconds = self.ranks.gather(self.seconds)[0]
        if exploiter.finished:
            self.league.add_exploiter(actor_weights(exploiter.average))
            self.progress.exploiters = self.progress.steps // self.config.attacker_every
            if exploiter.win_rates:
                metrics["attacker_win_rate"] = exploiter.win_rates[target.name][0]
        return exploiter.finished

    @property
    def finished(self) -> bool:
        return self.progress.share(self.config) >= 1

    @property
    def measurable(self) -> bool:
        """False early in a later iteration, when only its shortest games have ended, which are mostly losses."""
        return self.progress.iterations == 1 or 2 * self.iteration_steps >= self.config.stage_length

    @property
    def seconds(self) -> float:
        """Of training, up to this moment."""
        return self.progress.seconds if self._started is None else time.perf_counter() - self._started

    def stop_clock(self) -> None:
        """Until the next rollout, so that work beside the training uses none of its minutes."""
        self._started = None

    def hyperparameters(self) -> Hyperparameters:
        return Hyperparameters.at(self.progress.share(self.config), self.config, self.overrides)

    def warm_up(self) -> None:
        """Compile all that training calls, so that the clock need not count it. No weight changes."""
        self.league.choose(self.model, np.random.default_rng(0))
        self.rollout.deal(self._share(self.config.n_envs), np.random.default_rng(0))
        self.rollout.warm_up()
        with self.hardware.autocast():
            output = self.model(self.rollout.buffer.observations[:2], self.rollout.buffer.secrets[:2])
        (output.logits.sum() + output.values.sum()).backward()
        self.model.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        """A copy of all that the learner needs to go on. Take it at rank 0, `between_iterations`."""
        groups = {"model": weights_of(self.model), "average": self.average, "optimizer": self.optimizers.state_dict()}
        groups |= self.league.state_dict() | self.reference.state_dict()
        overrides = {name: value for name, value in self.overrides.items() if not callable(value)}
        return {"groups": groups, "progress": self.progress.model_copy(), "overrides": overrides}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        groups: dict[str, Arrays] = state["groups"]
        set_weights(self.model, groups["model"])
        self.average = groups["average"]
        self.optimizers.load_state_dict(groups.get("optimizer", {}))
        self.league.load_state_dict(groups)
        self.reference.load_state_dict(groups)
        self.progress, self.overrides = state["progress"].model_copy(), dict(state["overrides"])
        self.between_iterations, self._started = True, None


class _ExploiterHooks(Hooks):
    def __init__(self, outer: Hooks, exploiter: Learner) -> None:
        self._outer, self._exploiter = outer, exploiter

    def on_update(self, metrics: dict[str, float]) -> bool:
        return self._outer.on_exploiter_update(self._exploiter.progress.share(self._exploiter.config))
