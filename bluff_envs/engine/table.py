"""One game in progress."""

import json
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine import events as events_
from bluff_envs.engine.events import MOST_EVENTS_A_MOVE, Event
from bluff_envs.engine.game import NO_OP, Evidence, Game, Position, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.kernels import BEGIN, DEAL, FORFEIT, REFRESH, REFUSED
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.options import OptionValue
from bluff_envs.engine.randomness import MAX_SEED, check_seed, streams
from bluff_envs.engine.state import MAX_SEATS, NOBODY, check_match
from bluff_envs.engine.talk import Speech, check_speech
from bluff_envs.engine.text import SEAT_NAMES, account, match_text, moves_text
from bluff_envs.errors import BadInput, IllegalMove, brief, whole_number

Observation = dict[str, NDArray[Any]]

_read: Any = np.void.__getitem__  # a field of a record, without the slow wrapper that np.record has
_zeros = np.zeros  # Python cannot speed up a lookup in NumPy, which has a `__getattr__`
_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)
_FLAGS = [[bool(bits >> seat & 1) for seat in range(MAX_SEATS)] for bits in range(2**MAX_SEATS)]
_ONE = [np.array([number]) for number in range(MAX_SEATS)]  # ready-made `rows` and `seats` for the kernels


class Table:
    """A game of `game`, dealt from `seed`. `options` are the game's own, such as `num_players`.

    It is the first game of table `index` in a TableBatch with the same seed. `setup` fixes parts of the opening
    position, and `history` adds each seat's last events to its observations. With `match`, so many games in a row
    belong together: `restart` deals the next, and the seats recall the earlier ones. With `talk=True`, a seat may
    `say` something with its move.
    """

    speech: tuple[Speech, ...] = ()
    """All that has been said in this game."""

    def __init__(
        self,
        game: str | Game,
        num_players: int | None = None,
        seed: int | None = None,
        setup: Mapping[str, Any] | None = None,
        *,
        history: int = 0,
        index: int = 0,
        match: int = 1,
        **options: Any,
    ) -> None:
        described = get_game(game)
        states = blank_record(described, {"num_players": num_players, **options})
        states["rng"] = streams(check_seed(seed), whole_number("index", index, 0, MAX_SEED))
        states["later_games"] = check_match(match) - 1
        self._attach(described, states, check_history(history), [])
        self.restart(setup)

    def _attach(self, game: Game, states: NDArray[Any], history: int, log: list[list[int]]) -> None:
        self._opening: bytes | None = None  # the record before the first move
        self.game = game
        self.history = history
        self.records = states
        """The whole position, hidden cards too, as the array of one record that the compiled rules take."""
        self.record = states[0]
        self._log = log
        self._earlier: list[list[int]] = []  # the events of the match's earlier games
        self._unread: list[tuple[NDArray[Any], int]] = []  # copies of the record, each with its first unlogged event
        self._logged = int(_read(self.record, "event_count"))
        self._to_act = int(_read(self.record, "to_act"))
        self._seats = int(_read(self.record, "num_players"))
        self._actions = game.num_actions
        self._width = game.observation_size(history)

    @classmethod
    def from_record(
        cls,
        game: Game,
        states: NDArray[Any],
        history: int,
        log: list[list[int]],
        opening: bytes | None = None,
        earlier: Sequence[list[int]] = (),
        speech: tuple[Speech, ...] = (),
    ) -> "Table":
        """A table that takes over a one-record array, the stored events so far, and the opening record."""
        if states.dtype is not game.dtype and states.dtype != game.dtype:
            raise BadInput(f"This table was made under other rules than those of {game.id} here.")
        table = cls.__new__(cls)
        table._attach(game, states, history, log)
        table._opening, table._earlier, table.speech = opening, list(earlier), speech
        return table

    @classmethod
    def _from_record(
        cls, game: Game, states: NDArray[Any], history: int, log: list[list[int]], opening: bytes | None = None
    ) -> "Table":
        """What the pickles of earlier releases call. Their records lack the newer fields."""
        first = None if opening is None else upgraded(game, np.frombuffer(opening, states.dtype)).tobytes()
        return cls.from_record(game, upgraded(game, states), history, log, first)

    @classmethod
    def _continuing(cls, game: Game, states: NDArray[Any], before: "Table | None", history: int) -> "Table":
        """A table that takes over a record one move on from `before`, or for None a new deal."""
        if before is None:
            return cls.from_record(game, states, history, events_.stored_since(states[0], 0), states.tobytes())
        log = [*before.stored_events(), *events_.stored_since(states[0], before._logged)]
        return cls.from_record(game, states, history, log, before._opening, before._earlier)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table.from_record, self._copied_parts()

    def _copied_parts(self) -> tuple[Any, ...]:
        log = list(self.stored_events())
        return self.game, copy_records(self.records), self.history, log, self._opening, self._earlier, self.speech

    def __repr__(self) -> str:
        return f"<Table {self.game.short_id} {self.options}, to_act={self.to_act}>"

    @property
    def num_players(self) -> int:
        return self._seats

    @property
    def options(self) -> dict[str, OptionValue]:
        """Every option's value, `num_players` included."""
        values = ((option, option.decode(self.record[name])) for name, option in self.game.all_options.items())
        return {option.name: value for option, value in values if option.is_listed(value)}

    @property
    def talk(self) -> bool:
        return bool(_read(self.record, "talk"))

    @property
    def match(self) -> int:
        """The number of games in a match."""
        return self.game_number + int(_read(self.record, "later_games"))

    @property
    def game_number(self) -> int:
        """The present game's place in its match, from 1."""
        return int(_read(self.record, "earlier_games")) + 1

    @property
    def ends_match(self) -> bool:
        return not _read(self.record, "later_games")

    @property
    def to_act(self) -> int | None:
        """The seat to act, or None when the game is over."""
        return None if self._to_act == NOBODY else self._to_act

    @property
    def winner(self) -> int | None:
        winner = int(_read(self.record, "winner"))
        return None if winner == NOBODY else winner

    @property
    def truncated(self) -> bool:
        """Whether the game ended at its turn limit."""
        return bool(_read(self.record, "truncated"))

    @property
    def alive(self) -> list[bool]:
        return _FLAGS[_read(self.record, "living")][: self._seats]

    @property
    def payouts(self) -> list[float]:
        """What each seat is already sure to get: a seat's payout is fixed when it goes out."""
        return list(_read(self.record, "payout").tolist()[: self._seats])

    @property
    def rewards(self) -> list[float]:
        """One a seat: zero until the game is over, and then the payouts."""
        return self.payouts if self._to_act == NOBODY else [0.0] * self._seats

    # Moves

    def _names(self) -> Sequence[str]:
        if self.game.name_moves is None or self._to_act == NOBODY:
            return self.game.moves
        return self.game.name_moves(self.record)

    def legal_moves(self) -> list[str]:
        names = self._names()
        return [names[action] for action in _read(self.record, "legal").nonzero()[0].tolist()]

    def move_name(self, action: int) -> str:
        """What an action id means for the seat to act."""
        action = whole_number("An action id", int(action) if is_action(action) else action, 0, self.game.noop)
        return NO_OP if action == self.game.noop else self._names()[action]

    def move_id(self, name: str) -> int:
        """The action id of a move for the seat to act, legal or not. Case and spacing do not matter."""
        names = (*self._names(), NO_OP)
        if isinstance(name, str):
            if name in names:
                return names.index(name)
            squeezed = _squeeze(name)
            for action, known in enumerate(names):
                if _squeeze(known) == squeezed:
                    return action
        raise self._refusal(name)

    def play(self, move: str | int) -> None:
        """Make a move, given by name or action id. An illegal one raises IllegalMove and changes nothing."""
        if type(move) is int:
            action = move
        elif isinstance(move, str):
            action = self.move_id(move)
        elif is_action(move):
            action = int(move)
        else:
            raise self._refusal(move)
        if not (0 <= action < self._actions and self._command(action)):
            raise self._refusal(move)

    def say(self, text: str | None) -> None:
        """What the seat to act says with its next move. Saying more before that move replaces it. None is silence."""
        if text is None:
            return
        if not self.talk:
            raise BadInput("This table has no table talk. Make it with talk=True.")
        if self._to_act == NOBODY:
            raise BadInput("Nobody can speak: the game is over.")
        said = Speech(self._to_act, check_speech(text), self.event_count)
        before = [each for each in self.speech if (each.seat, each.after) != (said.seat, said.after)]
        self.speech = (*before, said) if said.text else tuple(before)

    def try_play(self, action: object) -> bool:
        """Play `action` if it is a legal action id of type int, and say whether it was."""
        return type(action) is int and 0 <= action < self._actions and self._command(action)

    def forfeit(self) -> None:
        """End the game against the seat to act: it gets -1, and those still in share the rest of a zero sum."""
        if self._to_act == NOBODY:
            raise self._refusal("forfeit")
        self._command(FORFEIT)

    def restart(self, setup: Mapping[str, Any] | None = None) -> None:
        """Deal the next game from this table's random stream. A bad setup changes nothing.

        A match goes on only after a game that has ended, and without a setup. Otherwise a new one begins.
        """
        move, ended = self.game.kernels.move, [] if self.ends_match else self.stored_events()
        if setup is None:
            self._to_act, _ = move(self.records, DEAL)
        else:
            before = copy_records(self.records)
            move(self.records, DEAL)
            try:
                if self.game.arrange is None:
                    raise BadInput(f"The game {self.game.name} takes no setup.")
                with np.errstate(over="ignore"):  # the random stream wraps on purpose
                    self.game.arrange(self.record, setup)
            except BadInput:
                self.records[:] = before
                raise
            self._to_act, _ = move(self.records, BEGIN)
        self._opening = self.records.tobytes()
        self._earlier = [*self._earlier, *ended] if ended and self.game_number > 1 else []
        self._log, self._unread, self._logged = [], [], int(_read(self.record, "first_event"))
        self.speech = ()

    def restart_match(self, setup: Mapping[str, Any] | None = None) -> None:
        """`restart`, with a new match even after a game that has ended."""
        self.record["to_act"] = 0
        self.restart(setup)

    def next_game(self, setup: Mapping[str, Any] | None = None) -> "Table":
        """A new Table with the game that `restart` would deal here."""
        following = Table.__new__(Table)
        states = copy_records(self.records)
        following.__dict__ = self.__dict__ | {"records": states, "record": states[0]}
        following.restart(setup)
        return following

    def _command(self, command: int) -> bool:
        to_act, event_count = self.game.kernels.move(self.records, command)
        if to_act == REFUSED:
            return False
        self._to_act = to_act
        if event_count - self._logged > MOST_EVENTS_A_MOVE:  # the next move could overwrite some
            self._unread.append((copy_records(self.records), self._logged))
            self._logged = event_count
        return True

    def _refusal(self, move: object) -> IllegalMove:
        shown = brief(move)
        if is_action(move) and 0 <= int(move) < self._actions:  # type: ignore[call-overload]
            shown = f"Action {int(move)} ({self.move_name(int(move))})"  # type: ignore[call-overload]
        if self._to_act == NOBODY:
            return IllegalMove(f"{shown} cannot be played: the game is over.")
        legal = moves_text(self.legal_moves())
        return IllegalMove(f"{shown} is not a legal move for {SEAT_NAMES[self._to_act]}. Legal moves: {legal}.")

    # What a seat knows

    def _seat(self, seat: int) -> int:
        if type(seat) is int and 0 <= seat < self._seats:
            return seat
        return whole_number("seat", seat, 0, self._seats - 1)

    def observe(self, seat: int, history: int | None = None) -> Observation:
        """What `seat` knows, and its action mask: all zero unless it is to act. The arrays are new each time."""
        if type(seat) is not int or not 0 <= seat < self._seats:
            seat = self._seat(seat)
        width = self._width if history is None else self.game.observation_size(history)
        vector, mask = _zeros(width, _FLOAT32), _zeros(self._actions, _INT8)
        self.game.kernels.look(self.records, seat, vector, mask)
        if self.history if history is None else history:
            self.game.kernels.history(self.records, _ONE[0], _ONE[seat], _ONE[0], vector[None])
        return {"observation": vector, "action_mask": mask}

    def state(self) -> Floats:
        """For centralised critics: seat 0's default observation, followed by all that is hidden from it."""
        secrets = np.empty((1, self.game.secrets.size), np.float32)
        self.game.kernels.observe_secrets(self.records, _ONE[0], _ONE[0], secrets)
        return np.concatenate([self.observe(0, history=0)["observation"], secrets[0]])

    def stored_events(self) -> list[list[int]]:
        """Every event of the game as a row of numbers, hidden details too. Do not change the list."""
        for states, first in (*self._unread, (self.records, self._logged)):
            self._log += events_.stored_since(states[0], first)
        self._unread = []
        self._logged = int(_read(self.record, "event_count"))
        return self._log

    @property
    def event_count(self) -> int:
        """`len(events())`, without building them."""
        return len(self.stored_events())

    def events(self, seat: int | None = None, *, first: int = 0) -> list[Event]:
        """The events from number `first` as `seat` saw them. With no seat, all shows, and bluffs are marked."""
        return self._decoded(self.stored_events()[whole_number("first", first, 0, 2**31) :], seat)

    def earlier_events(self, seat: int | None = None) -> list[Event]:
        """The same for all the match's earlier games."""
        return self._decoded(self._earlier, seat)

    def _decoded(self, rows: list[list[int]], seat: int | None) -> list[Event]:
        if seat is not None:
            seat = self._seat(seat)
            rows = [events_.seen_by(row, seat) for row in rows]
        return [events_.decode(row, self.game.event_kinds, self.game.cards) for row in rows]

    def snapshot(self, seat: int | None = None) -> Position:
        """The position as plain data: all of it, or with "hidden" for what `seat` cannot see."""
        shared = {"to_act": self.to_act, "winner": self.winner, "truncated": self.truncated, "alive": self.alive}
        position = shared | self.game.snapshot(self.record)
        return position if seat is None else position | self.game.conceal(position, self._seat(seat))

    def info_key(self, seat: int) -> str:
        """A key that is equal for two games exactly when `seat` cannot tell them apart."""
        seat = self._seat(seat)
        seen = [*self.earlier_events(seat), *self.events(seat), *self.speech]
        return json.dumps([seat, self.options, self.snapshot(seat), seen], separators=(",", ":"))

    def describe(self, seat: int | None = None) -> str:
        """All that `seat` has seen, as text. With no seat, the full view."""
        seat = None if seat is None else self._seat(seat)
        options = ", ".join(f"{name}={value}" for name, value in self.options.items())
        heading = f"{self.game.shown_name} ({options})."
        if self.match > 1:
            heading += f" {match_text(self.game_number, self.match, self.earlier_events(seat))}"
        position, moves = self.snapshot(seat), self.legal_moves()
        return account(self.game, self.options, heading, self.events(seat), position, seat, moves, self.speech)

    # Copies

    def clone(self, seed: int | None = None) -> "Table":
        """An independent copy with the same future cards or, given a seed, fresh ones."""
        twin = Table.from_record(*self._copied_parts())
        if seed is not None:
            twin._redeal(NOBODY, seed)
        return twin

    def resample(self, seat: int, seed: int | None = None) -> "Table":
        """A copy in which all that `seat` cannot see is dealt anew, uniformly among the deals that its events allow.

        Claims are not taken as evidence.
        """
        twin = self._concealed(seat, seed)
        if self.game.mend_deal is not None:
            self.game.mend_deal(Evidence(self.game, int(seat), twin.records, None, events_.as_rows(twin._log)))
            twin._command(REFRESH)
        return twin

    def _concealed(self, seat: int, seed: int | None = 0) -> "Table":
        """A copy with no trace of what `seat` cannot see. Its events may rule out the cards that stand in."""
        seat = self._seat(seat)
        log = [events_.seen_by(row, seat) for row in self.stored_events()]
        earlier = [events_.seen_by(row, seat) for row in self._earlier]
        twin = Table.from_record(self.game, copy_records(self.records), self.history, log, None, earlier, self.speech)
        events_.refill_ring(twin.record, earlier + log)
        twin._redeal(seat, seed)
        if self._opening is not None and self.game.rewind is None:
            opening = _records_of(self._opening, self.game)
            opening["ring"], opening["rng"], opening["earlier_events"] = 0, 0, 0
            self.game.kernels.resample(opening, seat)
            self.game.kernels.move(opening, REFRESH)
            twin._opening = opening.tobytes()
        return twin

    def evidence(self, seat: int) -> Evidence:
        """All that `seat` knows, as arrays for compiled code. `View` has the same as text and plain data."""
        seen = self._concealed(seat)
        opening = None if seen._opening is None else _records_of(seen._opening, self.game)
        return Evidence(self.game, int(seat), seen.records, opening, *map(events_.as_rows, (seen._log, seen._earlier)))

    def _redeal(self, seat: int, seed: int | None) -> None:
        self.records["rng"] = streams(check_seed(seed), 0)
        self.game.kernels.resample(self.records, seat)
        self._command(REFRESH)


def blank_record(game: Game, options: Mapping[str, Any]) -> NDArray[Any]:
    """An array of one record, with these options and no deal."""
    states, values = np.zeros(1, game.dtype), game.option_values(options)
    if game.check_table is not None:
        game.check_table(values)
    for name, value in values.items():
        states[name] = game.all_options[name].encode(value)
    return states


def upgraded(game: Game, states: NDArray[Any]) -> NDArray[Any]:
    """Records of an earlier release, with the default of each field and option that has been added since."""
    if not set(states.dtype.descr) - {each for each in states.dtype.descr if not each[0]} <= set(game.dtype.descr):
        return states
    newer = take_records(blank_record(game, {}), np.zeros(len(states), np.int64))
    for name in states.dtype.names or ():
        newer[name] = states[name]
    return newer


def is_action(value: object) -> bool:
    """Whether a value is a whole number that can stand for an action id: an int, NumPy's or torch's, not a boolean."""
    if isinstance(value, np.ndarray):
        return value.shape == () and value.dtype.kind in "iu"
    if type(value).__module__.startswith("torch") and getattr(value, "ndim", None) == 0:
        value = value.item()  # type: ignore[attr-defined]
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def as_array(values: Any) -> NDArray[Any]:
    """`np.asarray`, which also takes a torch tensor that is on a GPU or has a gradient."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def copy_records(states: NDArray[Any]) -> NDArray[Any]:
    """As `states.copy()`, which goes field by field and takes five times as long."""
    return np.ndarray(states.shape, states.dtype, bytearray(states.tobytes()))


def take_records(states: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """As `states[rows]`, and faster for the same reason."""
    return states.view(np.uint8).reshape(len(states), -1).take(rows, axis=0).reshape(-1).view(states.dtype)


def join_records(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """As `np.concatenate`, and faster for the same reason."""
    return np.concatenate([each.view(np.uint8) for each in parts]).view(parts[0].dtype)


def _records_of(stored: bytes, game: Game) -> NDArray[Any]:
    return np.ndarray(1, game.dtype, bytearray(stored))


def _squeeze(name: str) -> str:
    return "".join(name.lower().replace("_", " ").split())
