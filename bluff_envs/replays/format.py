"""One saved game. `docs/reference/watching.md` describes the format.

A record holds the deal and the moves, and all else follows from them. So reading plays each game again and compares.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

from bluff_envs.agents.agent import Decision, Request
from bluff_envs.engine.game import Game, game_id, get_game
from bluff_envs.engine.options import OptionValue
from bluff_envs.engine.randomness import MAX_SEED
from bluff_envs.engine.table import Table
from bluff_envs.errors import BadInput, as_list, brief, is_sequence, whole_number

FORMAT = "bluff_envs.replay"
VERSION = 1
MAX_TEXT = 10_000
"""Characters in a note or a name. Longer ones are cut when a replay is made."""


@dataclass(frozen=True)
class Move:
    """A move by name, with the agent's note on it. `replaced` means that it stands in for an illegal reply."""

    move: str
    note: str | None = None
    replaced: bool = False
    say: str | None = None
    """The seat's table talk."""
    requests: tuple[Request, ...] = ()
    """For a language model: each time that it was asked for this move."""

    @classmethod
    def of(cls, decision: Decision, table: Table) -> Self:
        """A decision of the seat to act."""
        return cls(table.move_name(decision.action), *decision[1:])

    def decision(self, table: Table) -> Decision:
        return Decision(table.move_id(self.move), self.note, self.replaced, self.say, self.requests)

    def make(self, table: Table) -> None:
        table.say(self.say)
        table.play(self.move)


@dataclass(frozen=True, kw_only=True)
class Replay:
    """One game. Make it with `from_moves`, or read it with `read_replays`."""

    game: str
    game_version: int
    options: dict[str, OptionValue]
    seed: int
    index: int
    agents: list[str]
    names: list[str] | None = None
    """What the players were called at the table, if not `player_0` and so on."""
    moves: list[Move]
    seats: list[int]
    """Who made each move."""
    claims: list[list[dict[str, Any]]]
    """The claims that each move made: events of the full view, with `bluff` true or false."""
    result: dict[str, Any] | None
    """`winner`, `truncated` and `rewards`, or None for a game that was left unfinished."""

    @property
    def game_id(self) -> str:
        """The game with its version, as `get_game` takes it."""
        return game_id(self.game, self.game_version)

    @classmethod
    def from_moves(
        cls,
        game: str | Game,
        options: Mapping[str, Any],
        seed: int,
        index: int,
        agents: Sequence[str],
        moves: Sequence[Move | int],
        names: Sequence[str] | None = None,
    ) -> Self:
        """Play `moves` (ints are action ids) at `Table(game, seed=seed, index=index, **options)`, and record it."""
        game = get_game(game)
        seed, index = whole_number("seed", seed, 0, MAX_SEED), whole_number("index", index, 0, MAX_SEED)
        table = _deal(game, game.check_options(options), seed, index)
        agents = _one_a_seat("agents", agents, table)
        names = None if names is None else _one_a_seat("names", names, table)
        if not is_sequence(moves):
            raise BadInput(f"moves must be a list of Moves or action ids, not {brief(moves)}.")
        named, seats, marks = [], [], [table.event_count]
        for number, given in enumerate(moves, 1):
            seat = table.to_act
            try:
                if seat is None:
                    raise BadInput("the game is already over.")
                move = given if isinstance(given, Move) else Move(table.move_name(given))
                action = table.move_id(move.move)
                note = None if move.note is None else str(move.note)[:MAX_TEXT]
                named.append(replace(move, move=table.move_name(action), note=note, replaced=bool(move.replaced)))
                table.say(move.say)
                table.play(action)
            except BadInput as error:
                raise BadInput(f"Move {number}: {error}") from None
            seats.append(seat)
            marks.append(table.event_count)
        events = table.events()
        claims = [
            [_without_none(event._asdict()) for event in events[start:stop] if event.bluff is not None]
            for start, stop in pairwise(marks)
        ]
        result = {"winner": table.winner, "truncated": table.truncated, "rewards": table.rewards}
        return cls(
            game=game.name,
            game_version=game.version,
            options=table.options,
            seed=seed,
            index=index,
            agents=agents,
            names=names,
            moves=named,
            seats=seats,
            claims=claims,
            result=result if table.to_act is None else None,
        )

    def tables(self) -> Iterator[Table]:
        """A new Table before each move, and one after the last. Raises BadInput unless the game replays exactly."""
        checked_replay(self.to_json())
        table = _deal(self.game_id, self.options, self.seed, self.index)
        for move in self.moves:
            yield table.clone()
            move.make(table)
        yield table

    def to_json(self) -> dict[str, Any]:
        """The game as plain data, as a line of a file holds it."""
        moves = [
            _without_none(
                {
                    "seat": seat,
                    "move": move.move,
                    "claims": claims or None,
                    "note": move.note,
                    "replaced": move.replaced or None,
                    "say": move.say,
                    "requests": [_without_none(each._asdict()) for each in move.requests] or None,
                }
            )
            for seat, move, claims in zip(self.seats, self.moves, self.claims, strict=False)
        ]
        heading = {key: getattr(self, key) for key in ("game", "game_version", "options", "seed", "index", "agents")}
        heading |= _without_none({"names": self.names})
        return {"format": FORMAT, "version": VERSION, **heading, "moves": moves, "result": self.result}


def _one_a_seat(key: str, given: Sequence[str], table: Table) -> list[str]:
    names = as_list(key, given) if is_sequence(given) else given
    if not isinstance(names, list) or [isinstance(name, str) for name in names] != [True] * table.num_players:
        raise BadInput(f"{key} must be {table.num_players} names, as the options give seats, not {brief(names)}.")
    return [name[:MAX_TEXT] for name in names]


def _deal(game: str | Game, options: Mapping[str, Any], seed: int, index: int) -> Table:
    return Table(game, seed=seed, index=index, **options)


def _without_none(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value is not None}


def checked_replay(record: dict[str, Any], place: str = "This game") -> Replay:
    """Play a record's moves again, and insist that all else in it follows."""
    try:
        game = get_game(game_id(_entry(record, "game", str), _entry(record, "game_version", int)))
    except BadInput as error:
        raise BadInput(f"{place} cannot be played. {error} Register a game of your own before reading it.") from None
    try:
        saved = _entry(record, "moves", list)
        moves = [_saved_move(each) for each in saved]
        deal = _entry(record, "options", dict), _entry(record, "seed", int), _entry(record, "index", int)
        replay = Replay.from_moves(game, *deal, _entry(record, "agents", list), moves, record.get("names"))
        for number, (entry, seat, claims) in enumerate(zip(saved, replay.seats, replay.claims, strict=True), 1):
            _compare(f"the seat of move {number}", entry.get("seat"), seat)
            _compare(f"the claims of move {number}", entry.get("claims", []), claims)
        _compare("the result", record.get("result"), replay.result)
    except BadInput as error:
        raise BadInput(f"{place} does not replay. {error} Use the file as it was saved.") from None
    return replay


def _saved_move(saved: Any) -> Move:
    move, note, say = _entry(saved, "move", str), _entry(saved, "note", str | None), _entry(saved, "say", str | None)
    requests = tuple(
        Request(*(_entry(each, key, kind) for key, kind in Request.__annotations__.items()))
        for each in _entry(saved, "requests", list | None) or []
    )
    return Move(move, note, bool(saved.get("replaced")), say, requests)


def _entry(record: object, key: str, kind: Any) -> Any:
    if not isinstance(record, dict):
        raise BadInput(f"Found {brief(record)} in place of an object with {key!r}.")
    if not isinstance(record.get(key), kind):
        raise BadInput(f"{key!r} cannot be {brief(record[key])}." if key in record else f"{key!r} is missing.")
    return record.get(key)


def _compare(what: str, saved: object, played: object) -> None:
    if saved != played:
        raise BadInput(f"It gives {what} as {brief(saved)}, but playing it gives {brief(played)}.")
