"""Explicit chance: a game that stops at each random draw, lists its outcomes and takes the one that it is given.

A move runs compiled, as at any table. If it turns out to draw, the same rule functions run again as plain Python,
where the helpers in `randomness.py` read from a script. They stop at the first draw that the script lacks.
"""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bluff_envs.engine.events import Card
from bluff_envs.engine.game import Game, get_game
from bluff_envs.engine.history import check_history
from bluff_envs.engine.kernels import BEGIN, DEAL, run_command
from bluff_envs.engine.randomness import explicit
from bluff_envs.engine.state import seat_everyone
from bluff_envs.engine.table import Table, blank_record, copy_records, is_action
from bluff_envs.errors import BadInput, IllegalMove, brief

MAX_OUTCOMES = 2**16


class Outcome(NamedTuple):
    id: int
    chance: float
    name: str


class _Draw(Exception):
    """The rules have come to a draw that the script lacks."""

    def __init__(self, weights: Mapping[int, float], names: Mapping[int, str], later: int = 0) -> None:
        self.weights, self.names = weights, names
        self.later = later
        """In a shuffle: how many more cards are drawn from the same pile after this one."""

    def outcomes(self) -> tuple[Outcome, ...]:
        total = sum(self.weights.values())
        return tuple(Outcome(key, weight / total, self.names[key]) for key, weight in sorted(self.weights.items()))

    def following(self, taken: int) -> "_Draw | None":
        """The next draw of a shuffle, which is known without running the rules again."""
        left = Counter(self.weights) - Counter([taken])
        return _Draw(left, self.names, self.later - 1) if self.later and len(left) > 1 else None


class _Script:
    """Stands in for the helpers of the same names. A draw with only one outcome is not a step."""

    def __init__(self, outcomes: Sequence[int], cards: Sequence[Card]) -> None:
        self._outcomes, self._cards = iter(outcomes), cards

    def _take(self, weights: Mapping[int, float], names: Mapping[int, str], later: int = 0) -> int:
        possible = {key: weight for key, weight in weights.items() if weight > 0}
        if len(possible) <= 1:
            return next(iter(possible), 0)
        if (outcome := next(self._outcomes, None)) is None:
            raise _Draw(possible, names, later)
        return outcome

    def _named(self, values: Sequence[Any]) -> tuple[list[int], dict[int, str]]:
        """An outcome for each value, and their names. A card's id is its own outcome."""
        if all(type(value) is int and 0 <= value < len(self._cards) for value in values):
            return list(values), {value: f"card {self._cards[value]}" for value in values}
        distinct = sorted(set(values))
        return [distinct.index(value) for value in values], {key: f"value {x}" for key, x in enumerate(distinct)}

    def uniform(self) -> float:
        raise BadInput(
            "These rules call uniform, whose outcomes cannot be listed. Draw with below, chance, draw_card or shuffle."
        )

    def below(self, count: int) -> int:
        if count > MAX_OUTCOMES:
            raise BadInput(f"These rules draw one of {count:,} outcomes, over the limit of {MAX_OUTCOMES:,}.")
        return self._take(dict.fromkeys(range(count), 1), {key: f"number {key}" for key in range(count)})

    def chance(self, probability: float) -> bool:
        return bool(self._take({0: 1 - float(probability), 1: float(probability)}, {0: "no", 1: "yes"}))

    def draw_card(self, counts: Any) -> int:
        return self._take(dict(enumerate(counts.tolist())), self._named(range(len(counts)))[1])

    def any_place(self, cards: Sequence[int]) -> int:
        keys, names = self._named(cards)
        return keys.index(self._take(Counter(keys), names))

    def shuffle(self, cards: Any, start: int, stop: int) -> None:
        values = cards[start:stop].tolist()
        keys, names = self._named(values)
        value_of, left = dict(zip(keys, values, strict=True)), Counter(keys)
        for place in range(start, stop):
            key = self._take(left, names, later=stop - place - 1)
            cards[place] = value_of[key]
            left[key] -= 1


def outcomes_of(call: Callable[[], Any]) -> Iterator[tuple[Any, float]]:
    """Each way that plain Python which draws can go: its result, and its probability. Raises BadInput at `uniform`."""
    waiting: list[tuple[tuple[int, ...], float]] = [((), 1.0)]
    while waiting:
        taken, probability = waiting.pop()
        token = explicit.set(_Script(taken, ()))
        try:
            result = call()
        except _Draw as draw:
            waiting += [((*taken, each.id), probability * each.chance) for each in draw.outcomes()]
            continue
        finally:
            explicit.reset(token)
        yield result, probability


class Node:
    """A point in a game's tree: a random draw, a seat's decision or the end. It never changes.

    The arguments are those of a Table, without a seed, and give the root.
    """

    _table: Table | None
    """The table at the latest decision."""

    def __init__(
        self,
        game: str | Game,
        num_players: int | None = None,
        setup: Mapping[str, Any] | None = None,
        *,
        history: int = 0,
        **options: Any,
    ) -> None:
        self.game, self._history = get_game(game), check_history(history)
        self._options, self._setup = {"num_players": num_players, **options}, copy.deepcopy(setup)
        if setup is not None:
            Table(game, num_players, 0, setup, **options)  # a bad one is refused now, and not after some draws
        self._table, self._command = None, DEAL
        self._run(())

    @classmethod
    def at(cls, table: Table) -> "Node":
        """The node where this table stands. Cards that a shuffle has already put in order stay as they lie."""
        if not isinstance(table, Table):
            raise BadInput(f"table must be a Table, not {brief(table)}.")
        return cls._holding(table.clone())

    @classmethod
    def _holding(cls, table: Table) -> "Node":
        node = cls.__new__(cls)
        node.game, node._table, node._draw, node._taken = table.game, table, None, ()
        return node

    def __deepcopy__(self, memo: dict[int, Any]) -> "Node":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_draw": self._draw and vars(self._draw)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _draw=state["_draw"] and _Draw(**state["_draw"]))

    def __repr__(self) -> str:
        return f"<Node {self.game.short_id}, {'a draw' if self.is_chance else f'to_act={self.to_act}'}>"

    @property
    def num_players(self) -> int:
        if self._table is not None:
            return self._table.num_players
        return int(self.game.option_values(self._options)["num_players"])

    @property
    def is_chance(self) -> bool:
        return self._draw is not None

    @property
    def to_act(self) -> int | None:
        """The seat to act, or None at a draw and at the end."""
        return None if self._table is None or self.is_chance else self._table.to_act

    @property
    def shared_table(self) -> Table | None:
        """`table()` without the copy, for reading only."""
        return self._table

    @property
    def drawn(self) -> tuple[int, ...]:
        """At a draw: the outcomes that this deal or move has had so far."""
        return self._taken

    def table(self) -> Table | None:
        """A copy of the table. In the middle of a move it is the one before that move, and during the deal None."""
        return self._table and self._table.clone()

    def outcomes(self) -> tuple[Outcome, ...]:
        """What a draw can give, in the order of the ids. Elsewhere there are none."""
        return () if self._draw is None else self._draw.outcomes()

    def legal_actions(self) -> list[int]:
        """The action ids of the seat to act. Elsewhere there are none."""
        return [] if self._table is None or self.is_chance else self._table.record["legal"].nonzero()[0].tolist()

    def child(self, step: int | str) -> "Node":
        """The node after an outcome or a move, given by id or name."""
        if self._draw is None:
            assert self._table is not None
            return self._after_move(self._table, step)
        outcome = self._outcome(self._draw, step)
        child = self._copy()
        child._taken, child._draw = (*self._taken, outcome), self._draw.following(outcome)
        if child._draw is None:
            child._run(child._taken)
        return child

    def _copy(self) -> "Node":
        twin = Node.__new__(Node)
        vars(twin).update(vars(self))
        return twin

    def _outcome(self, draw: _Draw, step: Any) -> int:
        if is_action(step) and int(step) in draw.weights:
            return int(step)
        for key in draw.weights:
            if isinstance(step, str) and draw.names[key] == step:
                return key
        choices = ", ".join(f"{each.id} ({each.name})" for each in draw.outcomes()[:20])
        raise IllegalMove(f"{brief(step)} is not an outcome of this draw. Outcomes: {choices}.")

    def _after_move(self, table: Table, move: Any) -> "Node":
        after = table.clone()
        after.play(move)
        if after.record["rng"] == table.record["rng"]:
            return Node._holding(after)
        child = self._copy()
        child._command = table.move_id(move) if isinstance(move, str) else int(move)
        child._run(())
        return child

    def _run(self, taken: tuple[int, ...]) -> None:
        """Run the deal or the move with these outcomes, as far as it gets."""
        game, before = self.game, self._table
        states = blank_record(game, self._options) if before is None else copy_records(before.records)
        if before is None and self._setup is not None and game.arrange_redeals:
            game.kernels.move(states, DEAL)
        self._taken, self._draw = taken, None
        stream, token = int(states["rng"][0]), explicit.set(_Script(taken, game.cards))
        try:
            with np.errstate(over="ignore"):
                self._apply_rules(states[0])
        except _Draw as draw:
            self._draw = _Draw(draw.weights, draw.names, draw.later)  # without the traceback, which holds the record
            return
        finally:
            explicit.reset(token)
        if int(states["rng"][0]) != stream:
            raise BadInput(f"The rules of {game.name} draw in a function that is not marked with @rule. Mark it so.")
        self._table = Table._continuing(game, states, before, self._history if before is None else before.history)

    def _apply_rules(self, s: Any) -> None:
        game, command = self.game, self._command
        if command == DEAL and self._setup is not None:
            assert game.arrange is not None
            if not game.arrange_redeals:
                seat_everyone(s)
                game.deal(s)
            game.arrange(s, self._setup)
            command = BEGIN
        run_command(s, command, game.deal, game.begin, game.play, game.legal)
