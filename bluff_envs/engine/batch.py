"""Many games at once."""

import functools
import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bluff_envs.engine.events import stored_at, stored_earlier, stored_since
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.kernels import DEAL, FORFEIT
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.randomness import check_seed, streams
from bluff_envs.engine.state import MAX_SEATS, NOBODY, check_match
from bluff_envs.engine.table import Table, as_array, copy_records, upgraded
from bluff_envs.engine.talk import Speech
from bluff_envs.errors import BadInput, IllegalMove, as_list, brief, is_sequence, truth, whole_number

Ints = NDArray[np.int64]

MAX_TABLES = 2**20
MAX_OBSERVATION_BYTES = 2**31
MAX_THREADS = 256
_TABLES_A_THREAD = 1024  # fewer than this are not worth handing over


class TableBatch:
    """`size` tables of one game, stepped together in compiled code.

    An option takes one value, or a list that is repeated to fill the batch. Table i plays the random stream of
    `seed` and `indices[i]` (by default i), so its games do not depend on the size of the batch or on `threads`.
    `match` is as for a Table.

    The arrays below, and those that `step` returns, are overwritten by the next step: copy what you keep.
    """

    match = 1
    observations: Floats
    """One row a table, for the seat to act."""
    masks: NDArray[np.int8]
    to_act: Ints
    """The seat to act at each table, or -1 where `play` has left a game finished."""
    alive: NDArray[np.bool_]
    """(size, 6): the seats still in the present game."""
    rewards: NDArray[np.float64]
    """(size, 6): the payouts of the game that a table's last move ended, or zeros."""
    done: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    """Where the last move ended a game at its turn limit."""

    def __init__(
        self,
        game: str | Game,
        size: int,
        num_players: int | Sequence[int] | None = None,
        seed: int | None = None,
        *,
        history: int = 0,
        threads: int = 1,
        indices: ArrayLike | None = None,
        keep_events: bool = False,
        match: int = 1,
        **options: Any,
    ) -> None:
        self.game = get_game(game)
        self.size = whole_number("size", size, 1, MAX_TABLES)
        self.history = check_history(history)
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        width = self.game.observation_size(self.history)
        if 4 * width * self.size > MAX_OBSERVATION_BYTES:
            raise BadInput(f"{size:,} tables with history={history} need over 2 GiB of observations. Use fewer.")
        self._rows = np.arange(self.size, dtype=np.int64)
        self._states = np.zeros(self.size, self.game.dtype)
        self._set_options({"num_players": num_players, **options})
        numbers = self._rows if indices is None else _integers("indices", indices, self.size, 0, 2**63 - 1)
        self._states["rng"] = streams(check_seed(seed), numbers)
        self.match = check_match(match)
        self._states["later_games"] = self.match - 1

        self.observations = np.zeros((self.size, width), np.float32)
        self.masks = np.zeros((self.size, self.game.num_actions), np.int8)
        self.to_act = np.zeros(self.size, np.int64)
        self.alive = np.zeros((self.size, MAX_SEATS), np.bool_)
        self.rewards = np.zeros((self.size, MAX_SEATS), np.float64)
        self.done = np.zeros(self.size, np.bool_)
        self.truncated = np.zeros(self.size, np.bool_)
        # The kernels write to these, whatever a user assigns to the public names.
        self._outputs = (
            *(self.observations, self.masks, self.to_act, self.alive),
            *(self.rewards, self.done, self.truncated),
        )
        self._logs: list[list[list[int]]] | None = (
            [[] for _ in self._rows] if truth("keep_events", keep_events) else None
        )
        self._logged = np.zeros(self.size, np.int64)
        self._openings: dict[int, bytes] = {}
        self._earlier: dict[int, list[list[int]]] = {}
        self._speech: dict[int, tuple[Speech, ...]] = {}
        self.restart(self._rows)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_earlier": {}, "_speech": {}} | state)
        if (old := self._states.dtype) != self.game.dtype:  # pickled by an earlier release
            self._states = upgraded(self.game, self._states)
            self._openings = {
                row: upgraded(self.game, np.frombuffer(each, old)).tobytes() for row, each in self._openings.items()
            }

    def _set_options(self, options: dict[str, Any]) -> None:
        single = {name: value for name, value in options.items() if not is_sequence(value)}
        for name, default in self.game.option_values(single).items():
            self._states[name] = self.game.all_options[name].encode(default)
        period = 1
        for name, given in options.items():
            values = as_list(name, given) if is_sequence(given) else [given]
            if not values:
                raise BadInput(f"{name} is an empty list. Give at least one value.")
            for value in {repr(value): value for value in values}.values():
                self.game.option_values({name: value})
            if name in self.game.all_options and given is not None:
                encoded = [self.game.all_options[name].encode(value) for value in values]
                self._states[name] = np.resize(encoded, self.size)
                period = math.lcm(period, len(values))
        if self.game.check_table is not None:
            every = self.game.all_options
            for stored in dict.fromkeys(self._states[list(every)][:period].tolist()):
                self.game.check_table({name: every[name].decode(x) for name, x in zip(every, stored, strict=True)})

    def __len__(self) -> int:
        return len(self._states)

    @property
    def states(self) -> NDArray[Any]:
        """Every table's record, hidden cards too, for compiled code. Do not change it."""
        return self._states

    @property
    def keeps_events(self) -> bool:
        return self._logs is not None

    @property
    def num_players(self) -> Ints:
        """The size of each table."""
        return np.asarray(self._states["num_players"], np.int64)

    @property
    def game_numbers(self) -> Ints:
        """The place of each table's game in its match, from 1."""
        return np.asarray(self._states["earlier_games"] + 1, np.int64)

    def ends_match(self, rows: Ints) -> NDArray[np.bool_]:
        """Whether the game at each of these tables is the last of its match."""
        return np.asarray(self._states["later_games"][rows] == 0)

    @property
    def payouts(self) -> NDArray[np.float64]:
        """(size, 6): what each seat is already sure to get from the present game. It is fixed when a seat goes out."""
        return np.array(self._states["payout"])

    def payouts_of(self, rows: Ints, seats: Ints) -> NDArray[np.float64]:
        """`payouts[rows, seats]`, without reading the other tables."""
        return np.asarray(self._states["payout"][rows, seats])

    @property
    def winners(self) -> Ints:
        """The winner of each game that `play` has left finished, or -1."""
        return np.asarray(self._states["winner"], np.int64)

    # Moves

    def step(self, actions: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Make one move at every table, and return `rewards` and `done`. A finished table starts again.

        If any action is illegal, this raises IllegalMove and no table changes.
        """
        self._advance(self._rows, self._check_actions(self._rows, actions), restart=self.match == 1)
        if self.match > 1:  # apart, so that a game's last events are logged
            self.restart(self.done.nonzero()[0])
        return self.rewards, self.done

    def play(self, rows: ArrayLike, actions: ArrayLike) -> None:
        """Make one move at each of the tables `rows`. A finished table stays so until `restart`."""
        self._advance(*self.check_moves(rows, actions), restart=False)

    def say(self, row: int, text: str | None) -> None:
        """`Table.say` at one table. The batch needs `keep_events`."""
        if text is not None:
            if not self.keeps_events:
                raise BadInput("Table talk goes with a game's events. Make the batch with keep_events=True.")
            (table := self.table(row)).say(text)
            self._speech[row] = table.speech

    def check_moves(self, rows: ArrayLike, actions: ArrayLike) -> tuple[Ints, Ints]:
        """The arguments of `play` as arrays. Raises as it would."""
        tables = self._check_rows(rows)
        return tables, self._check_actions(tables, actions)

    def forfeit(self, rows: ArrayLike) -> None:
        """End the games at `rows` against the seat to act, as `Table.forfeit` does."""
        tables = self._check_rows(rows)
        if (self._states["to_act"][tables] == NOBODY).any():
            raise IllegalMove("A game that is over cannot be forfeited.")
        self._advance(tables, np.full(len(tables), FORFEIT, np.int64), restart=False)

    def restart(self, rows: ArrayLike) -> None:
        """Deal the next game at `rows`, finished or not. `rewards`, `done` and `truncated` are left as they are.

        A match goes on only after a game that has ended.
        """
        tables = self._check_rows(rows)
        self._advance(tables, np.full(len(tables), DEAL, np.int64), restart=False)

    def restart_matches(self, rows: Ints) -> None:
        """`restart`, with a new match even where a game has ended."""
        self._states["to_act"][rows] = 0
        self.restart(rows)

    def reseed(self, rows: Ints, seed: int, indices: Ints) -> None:
        """Have the next deals at `rows` be those of `Table(game, seed=seed, index=indices[i])`."""
        self._states["rng"][rows] = streams(seed, indices)

    def _check_rows(self, rows: ArrayLike) -> Ints:
        tables = _integers("rows", rows, None)
        in_order = not np.count_nonzero(tables[1:] <= tables[:-1])  # three times as quick as `any`
        if not len(tables) or (in_order and tables[0] >= 0 and tables[-1] < len(self)):
            return tables
        if len(np.unique(_integers("rows", rows, None, 0, len(self) - 1))) < len(tables):
            raise BadInput("rows names a table twice. A table makes one move at a time.")
        return tables

    def _check_actions(self, rows: Ints, actions: ArrayLike) -> Ints:
        ids = _integers("actions", actions, len(rows), error=IllegalMove)
        refused = self.game.kernels.first_refused(self._states, rows, ids)
        if refused >= 0:
            try:
                self.table(int(rows[refused])).play(int(as_array(actions)[refused]))
            except IllegalMove as error:
                raise IllegalMove(f"At table {rows[refused]}: {error} No table has changed.") from None
        return ids

    def _advance(self, rows: Ints, commands: Ints, restart: bool) -> None:
        kernel, states = self.game.kernels.advance, self._states
        parts = min(self.threads, len(rows) // _TABLES_A_THREAD)
        if parts <= 1:
            kernel(states, rows, commands, restart, *self._outputs)
        else:
            first, *others = (slice(len(rows) * k // parts, len(rows) * (k + 1) // parts) for k in range(parts))
            pool = _pool(os.getpid(), self.threads - 1)
            jobs = [pool.submit(kernel, states, rows[each], commands[each], restart, *self._outputs) for each in others]
            kernel(states, rows[first], commands[first], restart, *self._outputs)
            for job in jobs:
                job.result()
        if self.history:
            seats = states["to_act"][rows].astype(np.int64)
            self.game.kernels.history(states, rows, seats, rows, self._outputs[0])
        if self._logs is not None:
            dealt = (commands == DEAL) | (restart & self._outputs[5][rows])
            for row, is_new in zip(rows.tolist(), dealt.tolist(), strict=True):
                record = states[row]
                if is_new:
                    self._speech.pop(row, None)
                    self._earlier[row] = [*self._earlier[row], *self._logs[row]] if record["earlier_games"] else []
                    self._logs[row], self._openings[row] = [], states[row : row + 1].tobytes()
                self._logs[row] += stored_since(record, int(self._logged[row]))
                self._logged[row] = record["event_count"]

    # Reading

    def observe(self, rows: ArrayLike, seats: ArrayLike) -> Floats:
        """A new array with the observation of `seats[i]` at table `rows[i]`, whether or not it is to act."""
        tables, observers = self._check_seats(rows, seats)
        out = np.empty((len(tables), self._outputs[0].shape[1]), np.float32)
        self.game.kernels.observe(self._states, tables, observers, out)
        if self.history:
            self.game.kernels.history(self._states, tables, observers, np.arange(len(tables), dtype=np.int64), out)
        return out

    def secrets(self, rows: ArrayLike, seats: ArrayLike) -> Floats:
        """For centralised critics: what is hidden from `seats[i]` at table `rows[i]`, laid out as `game.secrets`."""
        tables, observers = self._check_seats(rows, seats)
        out = np.empty((len(tables), self.game.secrets.size), np.float32)
        self.game.kernels.observe_secrets(self._states, tables, observers, out)
        return out

    def _check_seats(self, rows: ArrayLike, seats: ArrayLike) -> tuple[Ints, Ints]:
        tables = _integers("rows", rows, None, 0, len(self) - 1)
        observers = _integers("seats", seats, len(tables), 0, MAX_SEATS - 1)
        if np.count_nonzero(observers >= self._states["num_players"][tables]):
            raise BadInput("seats names a seat that its table does not have.")
        return tables, observers

    def table(self, row: int) -> Table:
        """An independent copy of one table. Unless the batch has `keep_events`, it recalls only the last 128 events."""
        row = whole_number("The table's number", row, 0, len(self) - 1)
        log = stored_since(self._states[row], 0) if self._logs is None else list(self._logs[row])
        states = copy_records(self._states[row : row + 1])
        earlier = self._earlier.get(row, []) if self.keeps_events or self.match == 1 else stored_earlier(states[0])
        opening, speech = self._openings.get(row), self._speech.get(row, ())
        return Table.from_record(self.game, states, self.history, log, opening, earlier, speech)

    def stored_events_since(self, counts: Ints) -> tuple[Ints, NDArray[np.int16]]:
        """The tables and stored rows of the events after each table's `counts`th, which is then brought up to date.

        Start `counts` at zero and call this after every move, before the ring is overwritten.
        """
        found = stored_at(self._states, self._rows, counts)
        counts[:] = self._states["event_count"]
        return found


@functools.cache
def _pool(process: int, workers: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(workers, thread_name_prefix="bluff_envs")


def _integers(
    what: str,
    values: ArrayLike,
    length: int | None,
    low: int | None = None,
    high: int | None = None,
    error: type[BadInput] = BadInput,
) -> Ints:
    """A user's whole numbers as a fresh int64 vector, which nobody else can change once it is checked."""
    try:
        given = as_array(values)
    except (ValueError, TypeError, RuntimeError):
        raise error(f"{what} must be an array of whole numbers, not {brief(values)}.") from None
    if given.ndim != 1 or (length is not None and len(given) != length):
        wanted = "one dimension" if length is None else f"shape ({length},), with one entry for each of the rows"
        raise error(f"{what} must have {wanted}, not shape {given.shape}.")
    if len(given) and given.dtype.kind not in "iu":
        raise error(f"{what} must be whole numbers, not {given.dtype}.")
    if len(given) and low is not None and high is not None and np.count_nonzero((given < low) | (given > high)):
        raise error(f"{what} must be from {low} to {high}, but they run from {given.min()} to {given.max()}.")
    return given.astype(np.int64)
