"""Collecting samples: one move at each table a step, and a sample for every decision of the learner's seats."""

import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from bluff_envs.agents.sampling import sample_actions
from bluff_envs.agents.seating import Seating, batch_needs
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.networks.linear import as_array
from bluff_envs.networks.model import ActorCritic
from bluff_envs.networks.tensors import padded
from bluff_envs.ppo import buffer as ledger
from bluff_envs.ppo.advantages import advantages_by_owner
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.league import LEARNER, League
from bluff_envs.ppo.shaping import shaping_weights


@dataclass
class Samples:
    """The learner's decisions, one a row. The fields of `ledger.SAMPLE` can be read as attributes too."""

    observations: torch.Tensor
    secrets: torch.Tensor
    masks: NDArray[np.int8]
    records: NDArray[Any]

    @classmethod
    def empty(cls, rows: int, game: Game, config: Config, hardware: Hardware) -> "Samples":
        dtype = hardware.dtype if config.network is None else torch.float32
        return cls(
            torch.zeros(rows, game.observation_size(config.history), dtype=dtype, device=hardware.device),
            torch.zeros(rows, game.secrets.size, dtype=hardware.dtype, device=hardware.device),
            np.zeros((rows, game.num_actions), np.int8),
            np.zeros(rows, ledger.SAMPLE),
        )

    def __len__(self) -> int:
        return len(self.records)

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in (ledger.SAMPLE.names or ()):
            raise AttributeError(name)
        return self.records[name].copy()

    def __getitem__(self, rows: slice | Ints) -> "Samples":
        return Samples(*(column[rows] for column in vars(self).values()))

    def __setitem__(self, rows: slice, samples: "Samples") -> None:
        for name, column in vars(self).items():
            column[rows] = getattr(samples, name)


class Rollout:
    """The tables of a run, and the samples since the last update. Each worker plays its own shard of the tables."""

    def __init__(self, game: Game, config: Config, model: ActorCritic, league: League, hardware: Hardware) -> None:
        self.game, self.config, self.model, self.league, self.hardware = game, config, model, league, hardware
        self.buffer = Samples.empty(0, game, config, hardware)
        """Each shard fills its own part."""
        self.shards: list[Shard] = []
        self.decisions = 0
        """The learner's, since `begin`."""

    def deal(self, rng: np.random.Generator) -> None:
        """Start new games everywhere. All that follows depends only on `rng`, the weights and the league."""
        config, seed = self.config, int(rng.integers(2**63))
        needs = batch_needs(self.league.agents, config.history)
        self.batch = TableBatch(self.game, config.n_envs, seed=seed, **needs, **config.table_options)  # type: ignore[arg-type]
        parts = np.array_split(np.arange(config.n_envs, dtype=np.int64), self.hardware.workers)
        self.shards = [Shard(self, rows, own) for rows, own in zip(parts, rng.spawn(len(parts)), strict=True)]

    def begin(self, n_steps: int) -> None:
        """Make room for `n_steps` more. Only each seat's latest sample stays, since its outcome is still to come."""
        tables = len(self.shards[0].rows)
        room = tables * (n_steps + MAX_SEATS) + padded(tables)
        if len(self.buffer) != room * len(self.shards):
            self.buffer = Samples.empty(room * len(self.shards), self.game, self.config, self.hardware)
        self.hardware.map(lambda index: self.shards[index].move_to(index * room, room), range(len(self.shards)))
        self.decisions = 0

    def play(self, steps: int) -> None:
        self.decisions += sum(self.hardware.map(lambda shard: sum(shard.step() for _ in range(steps)), self.shards))

    def advantages(self, gamma: float, gae_lambda: float) -> tuple[Floats, Ints]:
        """An advantage for each row of the buffer, and the rows at which it is known."""
        advantages, known = np.zeros(len(self.buffer), np.float32), np.zeros(len(self.buffer), np.bool_)
        for shard in self.shards:
            own, rows = shard.samples, slice(shard.start, shard.start + shard.count)
            advantages[rows], known[rows] = advantages_by_owner(
                own.owners, own.values, own.rewards, own.final, gamma, gae_lambda
            )
        return advantages, np.flatnonzero(known)

    @property
    def scores(self) -> NDArray[np.float64]:
        """Against tables of each agent of the league, in this stage: games, wins, and the wins that par would give."""
        return np.asarray(sum(shard.scores for shard in self.shards))

    def warm_up(self) -> None:
        """Call every kernel once."""
        self.begin(self.config.n_steps)
        first = self.shards[0].rows[:1]
        for agent in self.league.agents:
            if agent.is_compiled:
                agent.decide_rows(self.batch.observations[first], self.batch.masks[first])
            elif agent.needs_view:
                self.batch.table(0).resample(0, seed=0).observe(0)
        self.shards[0].decide(first)
        self.shards[0].pay(first[:0], first[:0])
        ledger.leaving(self.shards[0].tables, first, self.batch.done, self.batch.alive)
        self.batch.play(first, self.batch.masks[first].argmax(axis=1))
        self.batch.observe(first, first)
        self.advantages(1.0, 1.0)


class Shard:
    """The tables `rows` of a rollout. It has its own rng and copies of the opponents, and touches no other table."""

    def __init__(self, rollout: Rollout, rows: Ints, rng: np.random.Generator) -> None:
        self.rows, self._batch, self._rng = rows, rollout.batch, rng
        self._rollout: Rollout = weakref.proxy(rollout)  # a cycle would keep the buffer after the run
        self._seating = Seating(
            self._batch, [each.with_seed(int(rng.integers(2**31))) for each in rollout.league.agents]
        )
        self._shaping = shaping_weights(rollout.game, rollout.config.shaping)
        self.tables = np.zeros(len(self._batch), ledger.TABLE)
        self.tables["players"], self.tables["latest"] = self._batch.num_players, ledger.NO_SAMPLE
        self._potentials = np.zeros((len(self._batch), MAX_SEATS), np.float32)
        self._lineups = np.zeros((len(self._batch), MAX_SEATS), np.int64)  # for each table's next game
        self._next_opponents = np.zeros(len(self._batch), np.int64)
        self._drawn = np.zeros(len(self._batch), np.bool_)
        self._buffer = rollout.buffer
        self.start = self.count = self._paid = 0
        self.scores = np.zeros((len(rollout.league.agents), 3))
        self._recent = np.zeros((ledger.RECENT_EPISODES, 2))
        self._seat(rows)

    @property
    def episodes(self) -> NDArray[np.float64]:
        """The payout and the number of decisions of the seats that were paid last, oldest first."""
        return np.roll(self._recent, -self._paid, axis=0)[max(len(self._recent) - self._paid, 0) :]

    @property
    def samples(self) -> Samples:
        """In the order of play."""
        return self._buffer[: self.count]

    def move_to(self, start: int, room: int) -> None:
        latest = self.tables["latest"]
        waiting = latest != ledger.NO_SAMPLE
        kept = self._buffer[latest[waiting]]
        self._buffer, self.start, self.count = self._rollout.buffer[start : start + room], start, len(kept)
        self._buffer[: self.count] = kept
        latest[waiting] = np.arange(self.count)

    def step(self) -> int:
        """Make one move at every table. Returns how many of them were the learner's."""
        batch, before = self._batch, self.count
        self._seating.play(self.rows, self._seating.decide(self.rows, vacant=self.decide))
        rows, seats = ledger.leaving(self.tables, self.rows, batch.done, batch.alive)
        if len(rows):
            self.pay(rows, seats)
        return self.count - before

    def decide(self, rows: Ints) -> Ints:
        """Sample the learner's actions at these tables, and store them."""
        batch, buffer, rollout = self._batch, self._buffer, self._rollout
        seats, new = batch.to_act[rows], slice(self.count, self.count + len(rows))
        inputs = new if rollout.hardware.dtype == torch.float32 else slice(new.start, new.start + padded(len(rows)))
        observations, secrets = buffer.observations[inputs], buffer.secrets[inputs]
        _store(observations, rollout.game.with_history(batch.observations, rollout.config.history), rows)
        _store(secrets, batch.secrets(rows, seats))
        masks = batch.masks.take(rows, axis=0, out=buffer.masks[new], mode="clip")

        with torch.no_grad(), rollout.hardware.autocast():
            output = rollout.model(observations, secrets)
        logits, values = (as_array(each)[: len(rows)] for each in (output.logits, output.values))
        actions, log_probs = sample_actions(logits, masks, self._rng)

        if self._rollout.config.shaping:
            self._shape(rows, seats, batch.observations[rows])
        ledger.record(self.tables, buffer.records, self.count, rows, seats, actions, log_probs, values, batch.alive)
        self.count = new.stop
        return actions

    def pay(self, rows: Ints, seats: Ints) -> None:
        """Pay these seats, and start a new game where the learner has none left."""
        batch, records = self._batch, self._buffer.records
        if self._rollout.config.shaping:
            self._shape(rows, seats, batch.observe(rows, seats))
        payouts = batch.payouts_of(rows, seats)
        over = ledger.pay(self.tables, records, rows, seats, payouts, self.scores, self._recent, self._paid)
        self._paid += len(rows)
        batch.restart(over)
        self._seat(over)

    def _shape(self, rows: Ints, seats: Ints, observations: Floats) -> None:
        """Reward these seats' latest decisions for the change since then."""
        potentials = observations[:, : self._rollout.game.observation.size] @ self._shaping
        latest = self.tables["latest"][rows, seats]
        earlier = latest != ledger.NO_SAMPLE
        self._buffer.records["rewards"][latest[earlier]] += (potentials - self._potentials[rows, seats])[earlier]
        self._potentials[rows, seats] = potentials

    def _seat(self, rows: Ints) -> None:
        if not self._drawn[rows].all():  # the league is asked for many games at once, which is quicker
            due = self.rows[~self._drawn[self.rows]]
            drawn = self._rollout.league.sample(self.tables["players"][due], self._rng)
            (self._lineups[due], self._next_opponents[due]), self._drawn[due] = drawn, True
        lineups, self._drawn[rows] = self._lineups[rows], False
        self._seating.seat(rows, lineups)
        self.tables["opponent"][rows] = self._next_opponents[rows]
        self.tables["playing"][rows] = (lineups == LEARNER) & self._batch.alive[rows]


def _store(out: torch.Tensor, source: Floats, rows: Ints | None = None) -> None:
    """Write `source`, or some rows of it, at the start of `out`."""
    if rows is not None and out.is_cpu and out.dtype == torch.float32:
        source.take(rows, axis=0, out=out.numpy()[: len(rows)], mode="clip")  # in any other mode it copies twice
    else:
        chosen = source if rows is None else source.take(rows, axis=0)
        out[: len(chosen)] = torch.from_numpy(chosen)
