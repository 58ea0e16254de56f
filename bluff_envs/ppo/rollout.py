"""Playing the training tables: one move at each table a step, with a sample for each decision of the learner's."""

import numpy as np
import torch
from numpy.typing import NDArray

from bluff_envs.agents.sampling import sample_actions
from bluff_envs.agents.seating import Seating, batch_needs
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.game import Game
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.rewards import Rewards
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.networks.linear import as_array
from bluff_envs.networks.model import ActorCritic
from bluff_envs.networks.tensors import padded
from bluff_envs.ppo import bookkeeping
from bluff_envs.ppo.buffer import RolloutBuffer
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.hardware import Hardware
from bluff_envs.ppo.inference import Inference
from bluff_envs.ppo.league import LEARNER, League
from bluff_envs.ppo.shaping import shaping_weights

_FADE = 0.6
"""What is left of a game's weight in the recent scores after each rollout."""


class Rollout:
    def __init__(
        self,
        game: Game,
        config: Config,
        model: ActorCritic,
        league: League,
        hardware: Hardware,
        rewards: Rewards | None,
    ) -> None:
        self.game, self.config, self.model, self.league, self.hardware = game, config, model, league, hardware
        self.buffer = RolloutBuffer(game, config, hardware)
        self.decisions = 0
        """The learner's, since `begin`."""
        self._shaping, self._rewards = shaping_weights(game, config.shaping), rewards
        self._recent, self._paid = np.zeros((bookkeeping.RECENT_EPISODES, 2)), 0

    def deal(self, size: int, rng: np.random.Generator) -> None:
        """Start new games at `size` tables. All that follows depends only on `rng`, the weights and the league."""
        agents, seed = self.league.agents, int(rng.integers(2**63))
        options = batch_needs(agents, self.config.history) | self.config.table_options | {"match": self.config.match}
        self.batch = TableBatch(self.game, size, seed=seed, **options)  # type: ignore[arg-type]
        self._rows, (self._rng,) = np.arange(size, dtype=np.int64), rng.spawn(1)
        agents = [each.with_seed(int(self._rng.integers(2**31))) for each in agents]
        self.inference = Inference(self.batch, self.config, self.model, self.league, self.buffer, self._rng)
        self._seating = Seating(self.batch, agents, self.inference.followers(agents))
        self._tables = np.zeros(size, bookkeeping.TABLE)
        self._tables["players"], self._tables["latest"] = self.batch.num_players, bookkeeping.NO_SAMPLE
        self._potentials = np.zeros((size, MAX_SEATS), np.float32)
        self._lineups = np.zeros((size, MAX_SEATS), np.int64)  # for each table's next game
        self._next_opponents, self._drawn = np.zeros(size, np.int64), np.zeros(size, np.bool_)
        self.scores = np.zeros((len(agents), 3))
        """Against tables of each agent of the league, since the deal: games, wins, and the wins that par would give."""
        self._counted, self._faded = self.scores.copy(), self.scores.copy()
        self._seat(self._rows)

    def recent_scores(self) -> NDArray[np.float64]:
        """`scores`, in which earlier rollouts count less and less. Call it once after each."""
        self._faded, self._counted = _FADE * self._faded + self.scores - self._counted, self.scores.copy()
        return self._faded

    @property
    def episodes(self) -> NDArray[np.float64]:
        """The payout and the number of decisions of the seats that were paid last, oldest first."""
        return np.roll(self._recent, -self._paid, axis=0)[max(len(self._recent) - self._paid, 0) :]

    def begin(self, n_steps: int) -> None:
        size = len(self._rows)
        self.buffer.reset(size * (n_steps + MAX_SEATS) + padded(size), self._tables["latest"])
        self.inference.follow_model()
        self.decisions = 0

    def step(self) -> None:
        """Make one move at every table."""
        batch = self.batch
        actions = self._seating.decide(self._rows, vacant=self._decide)
        self.inference.see(self._rows, actions)
        earned = self._rewards.watch(batch.states, self._rows, actions) if self._rewards else None
        self._seating.play(self._rows, actions)
        if earned is not None:
            self._reward(earned())
        rows, seats = bookkeeping.leaving(self._tables, self._rows, batch.done, batch.alive)
        if len(rows):
            self._pay(rows, seats)
        if self.config.match > 1 and len(ended := (batch.to_act < 0).nonzero()[0]):
            batch.restart(ended)
            self._begin_games(ended)

    def warm_up(self) -> None:
        """Call every kernel once."""
        batch, first = self.batch, self._rows[:1]
        self.begin(1)
        for agent in self.league.agents:
            if agent.is_compiled:
                agent.decide_rows(batch.observations[first], batch.masks[first])
            elif agent.needs_view:
                batch.table(0).resample(0, seed=0).observe(0)
        self.inference.see(first, actions := self._decide(first))
        batch.play(first, actions)
        bookkeeping.leaving(self._tables, first, batch.done, batch.alive)
        self._pay(first[:0], first[:0])
        batch.observe(first, first)
        self.buffer.compute_advantages(1.0, 1.0)
        self.decisions = 0

    def _decide(self, rows: Ints) -> Ints:
        """Sample the learner's actions at these tables, and store them."""
        batch, buffer = self.batch, self.buffer
        seats, new = batch.to_act[rows], slice(buffer.count, buffer.count + len(rows))
        inputs = new if self.hardware.dtype == torch.float32 else slice(new.start, new.start + padded(len(rows)))
        observations, secrets = buffer.observations[inputs], buffer.secrets[inputs]
        seen = self.game.with_history(batch.observations, self.config.history)
        if self.model.actor.state_size:
            _store(observations, np.hstack([seen.take(rows, axis=0), self.inference.states(rows, seats)]))
        else:
            _store(observations, seen, rows)
        _store(secrets, batch.secrets(rows, seats))
        masks = batch.masks.take(rows, axis=0, out=buffer.masks[new], mode="clip")

        with torch.no_grad(), self.hardware.autocast():
            output = self.model(observations, secrets)
        logits, values = (as_array(each)[: len(rows)] for each in (output.logits, output.values))
        actions, log_probs = sample_actions(logits, masks, self._rng)

        if self.config.shaping:
            self._shape(rows, seats, batch.observations[rows])
        bookkeeping.record(
            self._tables, buffer.records, new.start, rows, seats, actions, log_probs, values, batch.alive
        )
        buffer.count, self.decisions = new.stop, self.decisions + len(rows)
        return actions

    def _reward(self, earned: NDArray[np.float64]) -> None:
        """Add what each seat has earned to its latest decision."""
        latest = self._tables["latest"]
        own = (earned != 0) & (latest != bookkeeping.NO_SAMPLE)
        self.buffer.records["rewards"][latest[own]] += earned[own]

    def _pay(self, rows: Ints, seats: Ints) -> None:
        """Pay these seats, and start a new episode where the learner has none left in the last game of a match."""
        batch, records = self.batch, self.buffer.records
        if self.config.shaping:
            self._shape(rows, seats, batch.observe(rows, seats))
        payouts = batch.payouts_of(rows, seats)
        over = bookkeeping.pay(self._tables, records, rows, seats, payouts, self.scores, self._recent, self._paid)
        self._paid += len(rows)
        batch.restart(over)
        self._seat(over)

    def _shape(self, rows: Ints, seats: Ints, observations: Floats) -> None:
        """Reward these seats' latest decisions for the change since then."""
        potentials = observations[:, : self.game.observation.size] @ self._shaping
        latest = self._tables["latest"][rows, seats]
        earlier = latest != bookkeeping.NO_SAMPLE
        self.buffer.records["rewards"][latest[earlier]] += (potentials - self._potentials[rows, seats])[earlier]
        self._potentials[rows, seats] = potentials

    def _seat(self, rows: Ints) -> None:
        if not self._drawn[rows].all():  # the league is asked for many games at once, which is quicker
            due = self._rows[~self._drawn]
            drawn = self.league.sample(self._tables["players"][due], self._rng)
            (self._lineups[due], self._next_opponents[due]), self._drawn[due] = drawn, True
        lineups, self._drawn[rows] = self._lineups[rows], False
        self._seating.seat(rows, lineups)
        self._tables["opponent"][rows] = self._next_opponents[rows]
        self._begin_games(rows)

    def _begin_games(self, rows: Ints) -> None:
        self._tables["playing"][rows] = (self._seating.who[rows] == LEARNER) & self.batch.alive[rows]
        self._tables["last"][rows] = self.batch.ends_match(rows)


def _store(out: torch.Tensor, source: Floats, rows: Ints | None = None) -> None:
    """Write `source`, or some rows of it, at the start of `out`."""
    if rows is not None and out.is_cpu and out.dtype == torch.float32:
        source.take(rows, axis=0, out=out.numpy()[: len(rows)], mode="clip")  # in any other mode it copies twice
    else:
        chosen = source if rows is None else source.take(rows, axis=0)
        out[: len(chosen)] = torch.from_numpy(chosen)
