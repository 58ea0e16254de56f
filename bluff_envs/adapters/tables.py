"""What the two vector environments share: a batch of tables, each with one learner, and opponents moved in batches."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.adapters.opponents import MAX_DEALS, Opponents, never_asked, one_or_list, with_table_size
from bluff_envs.adapters.referee import Referee, ResetNeeded, check_actions, idle_mask, not_started, reset_option
from bluff_envs.adapters.rendering import Renderer
from bluff_envs.agents.agent import Masks
from bluff_envs.agents.seating import VACANT, Seating, batch_needs
from bluff_envs.engine.batch import MAX_TABLES, Ints, TableBatch
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.rewards import Rewards
from bluff_envs.engine.state import NOBODY, check_match
from bluff_envs.errors import BadInput, as_list, brief, is_sequence, whole_number

Flags = NDArray[np.bool_]
_NOTHING = contextlib.nullcontext()


@dataclass
class Outcome:
    """What one step did to the episodes that it found in progress. One entry a table, in new arrays."""

    rewards: NDArray[np.float64]
    terminated: Flags
    truncated: Flags
    forfeited: Flags
    seats: Ints
    final_observations: dict[int, Floats]
    """By table, where the next episode has already begun."""
    places: dict[str, Ints] = field(default_factory=dict)
    """`LearnerTables.places`, as it was when each episode ended."""


class LearnerTables:
    """Between calls, each table either waits for its learner or is `finished`."""

    match = 1

    def __init__(
        self,
        game: str | Game,
        num_envs: int,
        *,
        opponents: Any = None,
        network: Any = None,
        seat: int | None = None,
        illegal_move: str = "forfeit",
        history: int = 0,
        render_mode: str | None = None,
        viewer: int | str | None = None,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # Gymnasium's own, for a checker that vector environments lack
        match: int = 1,
        event_rewards: Mapping[str, float] | None = None,
        reward_fn: Any = None,
        **options: Any,
    ) -> None:
        self.game = get_game(game)
        self.size = whole_number("num_envs", num_envs, 1, MAX_TABLES)
        self.history, self.match = check_history(history), check_match(match)
        opponents = one_or_list(opponents)
        options = {name: as_list(name, value) if is_sequence(value) else value for name, value in options.items()}
        self._options = with_table_size(options, opponents, self.game)
        unlimited = max_episode_steps is None or (type(max_episode_steps) is int and max_episode_steps == -1)
        self._most_steps = None if unlimited else whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        self._steps = np.zeros(self.size, np.int64)
        self.game.check_options({name: 0 for name in options if name not in (*self.game.all_options, "variant")})
        self._sizes = TableBatch(self.game, self.size, history=self.history, **self._options).num_players
        smallest = int(self._sizes.min())
        self._fixed_seat = None if seat is None else whole_number("seat", seat, 0, smallest - 1)
        self._referee = Referee(illegal_move, Rewards(self.game, event_rewards, reward_fn))
        self.renderer = Renderer(render_mode, viewer, smallest)
        self.seats = np.zeros(self.size, np.int64)
        self.finished = np.zeros(self.size, np.bool_)
        self.rng = np.random.default_rng()
        self._seating: Seating | None = None
        self._needs: dict[str, Any] = {}
        self._interrupted = False
        self.waiting: Opponents | None = None
        """Opponents that need more than the running tables keep, and so sit down at the next `reset`."""
        self.set_opponents(opponents, network)

    @property
    def seating(self) -> Seating:
        if self._seating is None:
            raise not_started()
        if self._interrupted:
            raise ResetNeeded("The last call failed while the opponents were moving. Call reset().")
        return self._seating

    def set_opponents(self, opponents: Any, network: Any) -> None:
        """Each table seats these at its next game, or at the next `reset` if they need more than the tables keep."""
        new = Opponents(self.game, opponents, np.unique(self._sizes).tolist(), network)
        if self._seating is not None:
            seating, needs = self._seating, batch_needs(new.agents)
            if any(needs[key] > self._needs[key] for key in needs):
                self.waiting = new
                return
            new.seed(self.rng)
            # Keep only the agents that still have a game to finish. Index -1 of `places` keeps VACANT as it is.
            seated = np.unique(seating.who[seating.who != VACANT])
            places = np.full(len(seating.agents) + 1, VACANT)
            places[seated] = len(new.agents) + np.arange(len(seated))
            seating.who = places[seating.who]
            seating.agents = [*new.agents, *(seating.agents[index] for index in seated)]
        self._opponents, self.waiting = new, None

    def reset(self, seed: int | Sequence[int] | None, options: Mapping[str, Any] | None) -> None:
        """Start a game at every table. Without a seed, the seed is drawn from the last one's stream."""
        refuse_setup(options)
        if is_sequence(seed):
            if len(seeds := as_list("seed", seed)) != self.size:
                raise BadInput(f"seed must be one number, or one for each of {self.size} tables, not {brief(seed)}.")
            seeds = [check_seed(each) for each in seeds]
            seed = int(np.random.default_rng(seeds).integers(2**63))
        seed = int(self.rng.integers(2**63)) if seed is None else check_seed(seed)  # type: ignore[arg-type]
        opponents = self.waiting or self._opponents
        needs = batch_needs(opponents.agents, self.history)
        needs["keep_events"] |= self.renderer.mode is not None
        batch = TableBatch(self.game, self.size, seed=seed, match=self.match, **needs, **self._options)  # type: ignore[arg-type]
        self._needs, self._opponents, self.waiting = needs, opponents, None
        self.rng = np.random.default_rng(seed)
        self._opponents.seed(self.rng)
        self._seating = Seating(batch, self._opponents.agents)
        self._interrupted = False
        self._run(self.no_outcome(), np.arange(self.size), fresh=np.ones(self.size, np.bool_), autoreset=False)

    def restart(self, where: Flags) -> None:
        """Start the next game at some tables."""
        rows = np.flatnonzero(where)
        self.seating.batch.restart_matches(rows)
        self._run(self.no_outcome(), rows, fresh=where, autoreset=False)

    def step(self, actions: Any, autoreset: bool) -> Outcome:
        """Play the learners' actions, and start the next game at the tables that were `finished`.

        With `autoreset`, an episode that ends is followed by the next at once. A bad action changes no table.
        """
        batch = self.seating.batch
        ids = check_actions(self.game, actions, self.size)
        rows, outcome, fresh = np.arange(self.size), self.no_outcome(), self.finished.copy()
        if self._referee.forfeits:
            outcome.forfeited = ~fresh & (batch.masks[rows, ids] == 0)
        with self._paying(outcome, rows[~fresh], ids[~fresh]):
            if outcome.forfeited.any():
                self._referee.warn()
                batch.forfeit(rows[outcome.forfeited])
                self.seating.tell_endings(rows[outcome.forfeited])
            moving = ~fresh & ~outcome.forfeited
            self.seating.play(rows[moving], ids[moving])
        self._steps += 1
        if fresh.any():
            batch.restart_matches(rows[fresh])
        self._run(outcome, rows, fresh, autoreset)
        return outcome

    def _paying(self, outcome: Outcome, rows: Ints, actions: Ints) -> contextlib.AbstractContextManager[Any]:
        """The learners at `rows` get the extra rewards of these moves, which the block makes."""
        return _NOTHING if self._referee.rewards is None else self._paying_extras(outcome, rows, actions)

    @contextlib.contextmanager
    def _paying_extras(self, outcome: Outcome, rows: Ints, actions: Ints) -> Iterator[None]:
        assert self._referee.rewards is not None and self._seating is not None
        earned = self._referee.rewards.watch(self._seating.batch.states, rows, actions)
        yield
        outcome.rewards[rows] += earned()[np.arange(len(rows)), self.seats[rows]]

    def no_outcome(self) -> Outcome:
        terminated, truncated, forfeited = (np.zeros(self.size, np.bool_) for _ in range(3))
        return Outcome(np.zeros(self.size), terminated, truncated, forfeited, self.seats.copy(), {})

    def _run(self, outcome: Outcome, rows: Ints, fresh: Flags, autoreset: bool) -> None:
        """Move the opponents at `rows` until each learner is to act or finished. `fresh` marks games just dealt."""
        seating = self.seating
        batch, deals = seating.batch, fresh.astype(np.int64)
        self._interrupted = True  # until the end, since a user's agent may raise
        self._take_seats(seating, np.flatnonzero(fresh))
        while len(rows):
            to_act, seats = batch.to_act[rows], self.seats[rows]
            over = (to_act == NOBODY) | ~batch.alive[rows, seats]
            if self.match > 1:
                goes_on = ~batch.ends_match(rows)
                if len(ended := rows[goes_on & (to_act == NOBODY) & (deals[rows] == 0)]):
                    outcome.rewards[ended] += batch.payouts_of(ended, self.seats[ended])
                    batch.restart(ended)
                    continue
                over &= ~goes_on | (to_act == NOBODY)
            if self._most_steps is not None:
                over |= (to_act == seats) & (self._steps[rows] >= self._most_steps)
            stopped = rows[over]
            if len(stopped):
                # A game that ends before its learner's first decision is no episode: it is dealt again.
                self._settle(batch, outcome, stopped[deals[stopped] == 0], autoreset)
                again = stopped if autoreset else stopped[deals[stopped] > 0]
                if len(again):
                    deals[again] += 1
                    if deals[again].max() > MAX_DEALS:
                        raise never_asked()
                    batch.restart_matches(again)
                    self._take_seats(seating, again)
                rows = rows[~self.finished[rows]]
            else:
                rows = rows[to_act != seats]
                if len(rows):
                    actions, begun = seating.decide(rows), deals[rows] == 0
                    with self._paying(outcome, rows[begun], actions[begun]):
                        seating.play(rows, actions)
        self._interrupted = False

    def _take_seats(self, seating: Seating, rows: Ints) -> None:
        if not len(rows):
            return
        if self.waiting is not None:
            warnings.warn(
                "The old opponents are still playing: the new ones read more of a game's past than the running "
                "tables keep. Call reset() to seat them.",
                stacklevel=1,
            )
        sizes = self._sizes[rows]
        self.seats[rows] = self.rng.integers(sizes) if self._fixed_seat is None else self._fixed_seat
        self.finished[rows], self._steps[rows] = False, 0
        seating.seat(rows, self._opponents.lineups[sizes, self.seats[rows]])

    def _settle(self, batch: TableBatch, outcome: Outcome, rows: Ints, keep_observations: bool) -> None:
        if not len(rows):
            return
        seats = self.seats[rows]
        self.finished[rows] = True
        outcome.rewards[rows] += batch.payouts_of(rows, seats)
        outcome.truncated[rows] = (batch.truncated[rows] | (batch.to_act[rows] != NOBODY)) & batch.alive[rows, seats]
        outcome.terminated[rows] = ~outcome.truncated[rows]
        if keep_observations:
            for key, values in self.places(batch).items():
                outcome.places.setdefault(key, np.zeros_like(values))[rows] = values[rows]
            finals = self.game.with_history(batch.observe(rows, seats), self.history)
            outcome.final_observations.update(zip(rows.tolist(), finals, strict=True))

    def observations(self) -> Floats:
        """What each learner sees, in a new array."""
        batch, rows = self.seating.batch, np.flatnonzero(self.finished)
        observations = batch.observations.copy()
        if len(rows):
            observations[rows] = batch.observe(rows, self.seats[rows])
        return np.ascontiguousarray(self.game.with_history(observations, self.history))

    def places(self, batch: TableBatch | None = None) -> dict[str, Ints]:
        """What an info has in a match."""
        return {"game_number": (self.seating.batch if batch is None else batch).game_numbers} if self.match > 1 else {}

    def masks(self) -> Masks:
        masks = self.seating.batch.masks.copy()
        masks[self.finished] = idle_mask(self.game)
        return masks

    def render(self, fps: float) -> list[Any]:
        """A frame a table. A terminal has room for one, so "human" shows only the first."""
        rows = range(self.size if self.renderer.mode in ("ansi", "rgb_array") else 1)
        return [self.renderer.render(self.seating.batch.table(row), fps, int(self.seats[row])) for row in rows]


def refuse_setup(options: Mapping[str, Any] | None) -> None:
    if reset_option(options, "setup") is not None:
        raise BadInput("A batched environment takes no setup. Use single ones, as vectorization_mode='sync' does.")
