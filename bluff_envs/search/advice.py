"""What an agent makes of a position: its moves, how they would turn out, and what it believes is hidden."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.game import HIDDEN, Game
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.table import Table
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.search.beliefs import NEVER, Beliefs
from bluff_envs.search.name import Budget
from bluff_envs.search.playouts import Simulator, Trial
from bluff_envs.search.race import shifted, softmax

FORMAT, VERSION = "bluff_envs.advice", 1


@dataclass(frozen=True)
class MoveAdvice:
    move: str
    probability: float
    """The agent's own."""
    with_search: float
    win_rate: float
    error: float
    """Half the width of the win rate's 95% interval, from the number of playouts alone."""
    payout: float


@dataclass(frozen=True)
class Advice:
    agent: str
    seat: int
    worlds: int
    moves: list[MoveAdvice]
    """The likeliest first. There are none unless the seat is to act."""
    beliefs: dict[str, dict[str, float]]
    """By subject, the chance of each statement about it."""

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "version": VERSION, **asdict(self)}


def chances(network: Agent, table: Table) -> dict[str, float]:
    """A network's probability for each legal move of the seat to act, the likeliest first."""
    assert table.to_act is not None
    by_id = network.probabilities_at(table)  # type: ignore[attr-defined]
    legal = sorted(table.record["legal"].nonzero()[0].tolist(), key=lambda action: -by_id[action])
    return {table.move_name(action): float(by_id[action]) for action in legal}


def advice_of(
    model: Agent,
    table: Table,
    seat: int,
    budget: Budget,
    rng: np.random.Generator,
    names: Sequence[str] = SEAT_NAMES,
    most_moves: int | None = None,
    most_playouts: int | None = None,
) -> Advice:
    beliefs = Beliefs(model)
    states, _ = beliefs.sample(table, seat, budget.worlds, rng)
    moves = _moves(beliefs, table, states[:most_playouts], budget, rng, most_moves) if table.to_act == seat else []
    return Advice(model.name, seat, budget.worlds, moves, _beliefs(table.game, states, seat, names))


def _moves(
    beliefs: Beliefs, table: Table, states: NDArray[Any], budget: Budget, rng: np.random.Generator, most: int | None
) -> list[MoveAdvice]:
    model, legal, likelihoods = beliefs.agent, table.record["legal"].nonzero()[0], None
    own = model.frequencies_at(table)
    actions = legal[np.argsort(-own[legal], kind="stable")][:most]
    if beliefs.retelling is not None:
        likelihoods = beliefs.retelling.beliefs_at(Playouts(table.game, states[:1])).likelihoods(np.arange(1))[0]
    simulator = Simulator(model, model, table.num_players, budget.depth)
    payouts, wins = simulator.run([Trial(states, actions, likelihoods)], rng)[0]
    searched = softmax(shifted(np.log(own[actions] + NEVER), payouts, budget.weight, simulator.least_range)[0])
    errors = np.minimum(1.96 * np.sqrt((wins.var(axis=1) + 2 / len(states)) / len(states)), 1)  # never 0
    columns = own[actions], searched, wins.mean(axis=1), errors, payouts.mean(axis=1)
    return [
        MoveAdvice(table.move_name(action), *numbers)
        for action, numbers in zip(actions.tolist(), np.transpose(columns).tolist(), strict=True)
    ]


def _beliefs(game: Game, states: NDArray[Any], seat: int, names: Sequence[str]) -> dict[str, dict[str, float]]:
    counts: dict[str, Counter[str]] = {}
    for record in states:
        facts = game.hidden_facts(record, seat, names) if game.hidden_facts else _concealed(game, record, seat)
        for subject, statements in facts.items():
            counts.setdefault(subject, Counter()).update({text: int(true) for text, true in statements.items()})
    order = list if game.hidden_facts else sorted
    return {subject: {text: own[text] / len(states) for text in order(own)} for subject, own in counts.items()}


def _concealed(game: Game, record: Any, seat: int) -> dict[str, dict[str, bool]]:
    """Each entry of the snapshot that the seat cannot see, with its value."""
    shared = Table.from_record(game, np.array([record], game.dtype), 0, [])
    return {f"{name} is": {str(value): True} for name, value in _hidden("", shared.snapshot(), shared.snapshot(seat))}


def _hidden(name: str, whole: Any, seen: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(seen, dict):
        for key in seen:
            yield from _hidden(f"{name}[{key}]" if name else key, whole.get(key), seen[key])
    elif isinstance(seen, list | tuple):
        for index, (inner, shown) in enumerate(zip(whole, seen, strict=False)):
            yield from _hidden(f"{name}[{index}]", inner, shown)
    elif seen == HIDDEN:
        yield name, whole
