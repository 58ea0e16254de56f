"""Playing the tables: one decision at each table a step, and a sample for every seat that the learner plays."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from numpy.typing import NDArray

from bluff_envs.agents.bots import BotAgent
from bluff_envs.agents.network import padded
from bluff_envs.agents.sampling import sample_actions
from bluff_envs.agents.seating import VACANT, Seating, batch_needs
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.learning.advantage import advantages_by_owner
from bluff_envs.learning.config import Config
from bluff_envs.learning.policy import Arithmetic, SelfPlayPolicy
from bluff_envs.learning.pool import Pool
from bluff_envs.learning.settings import table_options
from bluff_envs.learning.shaping import shaping_weights

_NO_SAMPLE = -1


@dataclass
class Samples:
    """The learner's decisions, in the order of play."""

    observations: torch.Tensor
    secrets: torch.Tensor
    masks: NDArray[np.int8]
    actions: Ints
    log_probs: Floats
    values: Floats
    duel: NDArray[np.bool_]
    """Made at a table of two."""
    owners: Ints
    """A number for each seat of each table."""
    rewards: Floats
    """What the seat got before its next decision."""
    final: NDArray[np.bool_]
    """The seat's last decision of a game."""

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, rows: slice) -> "Samples":
        return Samples(*(getattr(self, each.name)[rows] for each in fields(self)))

    def move_to_front(self, rows: Ints) -> None:
        for each in fields(self):
            column = getattr(self, each.name)
            column[: len(rows)] = column[rows]


class Rollout:
    """The tables of a run, their opponents, and the samples since the last update."""

    def __init__(self, game: Game, config: Config, policy: SelfPlayPolicy, pool: Pool, arithmetic: Arithmetic) -> None:
        self._policy = policy
        self._game, self._config, self._pool, self._arithmetic = game, config, pool, arithmetic
        self._shaping = shaping_weights(game, config.shaping)
        capacity = config.n_envs * (config.n_steps + MAX_SEATS) + padded(config.n_envs)
        dtype = arithmetic.dtype if config.network is None else torch.float32
        secrets = game.secrets.size if config.critic_sees_secrets or config.belief_coef else 0
        self._buffer = Samples(
            torch.zeros(capacity, game.observation_size(config.history), dtype=dtype, device=arithmetic.device),
            torch.zeros(capacity, secrets, dtype=arithmetic.dtype, device=arithmetic.device),
            masks=np.empty((capacity, game.num_actions), np.int8),
            actions=np.empty(capacity, np.int64),
            log_probs=np.empty(capacity, np.float32),
            values=np.empty(capacity, np.float32),
            duel=np.empty(capacity, np.bool_),
            owners=np.empty(capacity, np.int64),
            rewards=np.empty(capacity, np.float32),
            final=np.empty(capacity, np.bool_),
        )

    def start_stage(self, rng: np.random.Generator) -> None:
        """Deal new games everywhere. All that follows depends only on `rng` and the weights."""
        config = self._config
        self._rng = rng
        self._pool.start_stage(rng)
        needs = batch_needs(self._pool.agents, config.history)
        seed = int(rng.integers(2**63))
        self.batch = TableBatch(self._game, config.n_envs, seed=seed, **needs, **table_options(config))  # type: ignore[arg-type]
        self._seating = Seating(self.batch, self._pool.agents)
        self._rows = np.arange(config.n_envs, dtype=np.int64)
        self._sizes = self.batch.num_players
        self._rival = np.zeros(config.n_envs, np.int64)
        self._playing = np.zeros((config.n_envs, MAX_SEATS), np.bool_)  # the learner's seats that are not yet paid
        self._latest = np.full((config.n_envs, MAX_SEATS), _NO_SAMPLE, np.int64)
        self._potentials = np.zeros((config.n_envs, MAX_SEATS), np.float32)
        self._count = 0
        self.scores = np.zeros((len(self._pool.agents), 3))
        """Against tables of each agent of the pool, in this stage: games, wins, and the wins that par would give."""
        self._seat(self._rows)

    def warm_up(self) -> None:
        """Call every kernel once."""
        first = self._rows[:1]
        for agent in self._pool.agents:
            if isinstance(agent, BotAgent):
                agent.decide_rows(self.batch.observations[first], self.batch.masks[first])
            elif agent.needs_view:
                self.batch.table(0).resample(0, seed=0)
        self.batch.play(first, self._decide(first))
        self.batch.observe(first, first)
        samples = self.samples
        advantages_by_owner(samples.owners, samples.rewards, samples.rewards, samples.final, 1.0, 1.0)

    @property
    def samples(self) -> Samples:
        return self._buffer[: self._count]

    def keep_unfinished(self) -> None:
        """Drop the samples but each seat's latest one, whose outcome the next rollout will show."""
        waiting = self._latest != _NO_SAMPLE
        self._buffer.move_to_front(self._latest[waiting])
        self._count = int(waiting.sum())
        self._latest[waiting] = np.arange(self._count)

    def step(self) -> int:
        """Make one move at every table. Returns how many of them were the learner's."""
        learning = self._seating.to_act(self._rows) == VACANT
        own, others = np.flatnonzero(learning), np.flatnonzero(~learning)
        actions = np.empty(len(self._rows), np.int64)
        if len(others):
            actions[others] = self._seating.decide(others)
        if len(own):
            actions[own] = self._decide(own)
        self.batch.play(self._rows, actions)
        self._pay()
        return len(own)

    def _decide(self, rows: Ints) -> Ints:
        batch, seats = self.batch, self.batch.to_act[rows]
        numbers = np.arange(self._count, self._count + len(rows))
        self._count += len(rows)
        new = self._buffer[numbers[0] : self._count]
        observations = self._game.with_history(batch.observations.take(rows, axis=0), self._config.history)
        new.observations.copy_(torch.from_numpy(observations))
        if new.secrets.shape[1]:
            new.secrets.copy_(torch.from_numpy(batch.secrets(rows, seats)))
        new.masks[:] = batch.masks.take(rows, axis=0)
        inputs = slice(numbers[0], numbers[0] + padded(len(rows)))
        with torch.no_grad(), self._arithmetic.active():
            logits, values, _ = self._policy.judge(self._buffer.observations[inputs], self._buffer.secrets[inputs])
        new.actions[:], new.log_probs[:] = sample_actions(logits[: len(rows)].cpu().numpy(), new.masks, self._rng)
        new.values[:] = values[: len(rows)].cpu().numpy()
        new.duel[:] = self._sizes[rows] == 2
        new.owners[:] = rows * MAX_SEATS + seats
        new.rewards[:] = 0
        new.final[:] = False
        if self._config.shaping:
            self._shape(rows, seats, observations)
        self._latest[rows, seats] = numbers
        return new.actions

    def _shape(self, rows: Ints, seats: Ints, observations: Floats) -> None:
        """Reward these seats' latest decisions for the change since then."""
        potentials = observations[:, : self._game.observation.size] @ self._shaping
        latest = self._latest[rows, seats]
        earlier = latest != _NO_SAMPLE
        self._buffer.rewards[latest[earlier]] += (potentials - self._potentials[rows, seats])[earlier]
        self._potentials[rows, seats] = potentials

    def _pay(self) -> None:
        """Pay the learner's seats that went out or finished, and restart the tables where it has none left."""
        batch = self.batch
        rows, seats = np.divmod(np.flatnonzero(self._playing & (batch.done[:, None] | ~batch.alive)), MAX_SEATS)
        if not len(rows):
            return
        if self._config.shaping:
            self._shape(rows, seats, batch.observe(rows, seats))
        payouts = batch.payouts[rows, seats]
        latest = self._latest[rows, seats]
        decided = latest != _NO_SAMPLE
        self._buffer.rewards[latest[decided]] += payouts[decided]
        self._buffer.final[latest[decided]] = True
        self._latest[rows, seats] = _NO_SAMPLE
        self._playing[rows, seats] = False

        scored = self._rival[rows] != VACANT
        results = np.stack([np.ones(len(rows)), payouts > 0, 1 / self._sizes[rows]], axis=1)
        np.add.at(self.scores, self._rival[rows[scored]], results[scored])
        over = np.unique(rows[~self._playing[rows].any(axis=1)])
        batch.restart(over)
        self._seat(over)

    def _seat(self, rows: Ints) -> None:
        who, self._rival[rows] = self._pool.draw(self._sizes[rows], self._rng)
        self._seating.seat(rows, who)
        self._playing[rows] = (who == VACANT) & self.batch.alive[rows]
