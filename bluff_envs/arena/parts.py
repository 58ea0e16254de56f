"""A part of a pairing: some of its deals. It gives the same games in any process."""

import functools
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.seating import VACANT
from bluff_envs.arena.behaviour import Tally
from bluff_envs.arena.claims import Claim, claims_in
from bluff_envs.arena.concurrency import play_apart
from bluff_envs.arena.giving_away import Onlookers, policy_to_read
from bluff_envs.arena.resuming import SavedGames
from bluff_envs.arena.rounds import Recorder, Round, Save, Watcher
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.engine.table import Table

Scores = NDArray[np.float64]


@dataclass
class Outcomes:
    """One row a deal and one column a place in its lineup, summed over the deal's games."""

    wins: NDArray[np.int16]
    payouts: Scores
    truncated: NDArray[np.int16]
    """One number a deal."""
    by_game: NDArray[np.int8]
    """The first agent's wins, with a column for each game of a match."""
    tally: Tally
    least: float = np.inf
    most: float = -np.inf
    """The least and the most that any seat got from one game."""
    claims: list[Claim] = field(default_factory=list)
    actions: dict[int, list[int]] = field(default_factory=dict)
    """If they are kept: those of each deal's only game."""

    @classmethod
    def empty(cls, game: Game, agents: int, deals: int, players: int, match: int) -> "Outcomes":
        wins, payouts = np.zeros((deals, players), np.int16), np.zeros((deals, players))
        by_game = np.zeros((deals, match), np.int8)
        return cls(wins, payouts, np.zeros(deals, np.int16), by_game, Tally(game, agents, deals))

    def insert(self, part: "Outcomes", first_deal: int) -> None:
        for name in ("wins", "payouts", "truncated", "by_game"):
            getattr(self, name)[first_deal : first_deal + len(part.wins)] = getattr(part, name)
        self.tally.merge(part.tally, first_deal)
        self.actions |= part.actions
        self.least, self.most = min(self.least, part.least), max(self.most, part.most)


class _Scorer(Watcher):
    """Adds a round's games to the outcomes. Table i plays deal `deals[i]`, with its lineup in the seats `seats[i]`."""

    def __init__(self, found: Outcomes, played: Round, deals: Ints, seats: Ints) -> None:
        self._found, self._batch, self._deals, self._seats = found, played.seating.batch, deals, seats

    def ended(self, rows: Ints) -> None:
        found, batch, deals, seats = self._found, self._batch, self._deals[rows], self._seats[rows]
        paid, won = batch.payouts_of(rows[:, None], seats), seats == batch.states["winner"][rows, None]
        np.add.at(found.wins, deals, won)
        np.add.at(found.by_game, (deals, batch.states["earlier_games"][rows]), won[:, 0])
        np.add.at(found.payouts, deals, paid)
        np.add.at(found.truncated, deals, batch.truncated[rows])
        found.least, found.most = min(found.least, float(paid.min())), max(found.most, float(paid.max()))


class _Actions(Watcher):
    """Keeps each table's actions until its game ends, and then gives `take` the row and them."""

    def __init__(self, take: Callable[[int, list[int]], None]) -> None:
        self._take = take
        self._actions: dict[int, list[int]] = defaultdict(list)

    def before_moves(self, rows: Ints, actions: Ints) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            self._actions[row].append(action)

    def ended(self, rows: Ints) -> None:
        for row in rows.tolist():
            self._take(row, self._actions.pop(row, []))


class _Prompter(Watcher):
    """Gives a round of one table the moves of each of its games that was saved."""

    def __init__(self, saved: SavedGames, played: Round, names: Sequence[str]) -> None:
        self._saved, self._played, self._names = saved, played, played.names_at(0, names)
        self.dealt()

    def dealt(self) -> None:
        played, table = self._played, self._played.seating.batch.table(0)
        played.script = self._saved.take(table.game.id, table.options, played.seed, int(played.indices[0]), self._names)


@dataclass(frozen=True)
class Part:
    """Deal `first_deal + d` seats the agents `lineups[d]` clockwise, moved on by one seat for each of its rounds.

    A round is one game, or a match of them.
    """

    game: Game
    options: dict[str, Any]
    seed: int
    agents: Sequence[Agent]
    names: Sequence[str]
    lineups: Ints
    first_deal: int
    key: tuple[int, ...]
    """With the seed and its place in `agents`, this fixes an agent's random stream."""
    concurrency: int
    rounds: int
    read_games: int = 0
    """What the first agent gives away is measured in one game of each of the first so many deals."""
    match: int = 1
    claimants: Sequence[str] = ()
    """The agents' names in a table of claims. Without them none is made."""
    keeps_actions: bool = False
    saved: SavedGames | None = None

    @property
    def games(self) -> int:
        return len(self.lineups) * self.rounds * self.match

    def play(self, save: Save | None, on_move: Callable[[int], None]) -> Outcomes:
        """`save` gets each game's replay. After each move, `on_move` is told how many more games have ended."""
        (deals, players), rounds = self.lineups.shape, self.rounds
        found = Outcomes.empty(self.game, len(self.agents), deals, players, self.match)
        turns, first_game = np.arange(players), self.first_deal * rounds
        seat_of = (turns[:, None] + turns) % players  # by round of the deal, then by place in the lineup

        def deal(agents: Sequence[Agent], games: Ints) -> Round:
            rows, seats = games // rounds, seat_of[games % rounds]
            who, indices = np.full((len(games), MAX_SEATS), VACANT), (self.first_deal + rows) * self.match
            np.put_along_axis(who, seats, self.lineups[rows], axis=1)
            played = Round(self.game, agents, who, self.seed, indices, self.options, on_move, match=self.match)
            played.seating.first_table = first_game + int(games[0])
            played.watchers += [found.tally.watch(played.seating, rows), _Scorer(found, played, rows, seats)]
            if self.claimants or self.keeps_actions:
                played.watchers.append(_Actions(functools.partial(self._keep, found, played)))
            if self.saved is not None:
                played.watchers.append(_Prompter(self.saved, played, self.names))
            return played

        if any(agent.needs_view for agent in self.agents):
            # Each round has streams of its own, so the order in which replies come changes nothing.
            def alone(number: int) -> Round:
                seated = set(self.lineups[number // rounds].tolist())
                return deal(self._seeded((*self.key, first_game + number), seated), np.array([number]))

            play_apart(alone, deals * rounds, self.concurrency, save, self.names)
        else:
            key, games = (*self.key, first_game) if first_game else self.key, np.arange(deals * rounds)
            played = deal(self._seeded(key, range(len(self.agents))), games)
            if save is not None:
                played.watchers.append(Recorder(save, played, self.names))
            if onlookers := self._onlookers(played):
                played.watchers.append(onlookers)
            played.finish()
            if onlookers:
                onlookers.add_to(found.tally, games // rounds)
        found.claims.sort(key=lambda claim: (claim["deal"], claim["evaluated_seat"], claim["game"]))
        return found

    def _keep(self, found: Outcomes, played: Round, row: int, actions: list[int]) -> None:
        index, who = int(played.indices[row]), played.seating.who[row].tolist()
        if self.keeps_actions:
            found.actions[index] = actions
        if self.claimants:
            place = {"deal": index // self.match, "game": index % self.match + 1, "evaluated_seat": who.index(0)}
            for claim in claims_in(Table(self.game, seed=self.seed, index=index, **self.options), actions):
                agent = who[claim["seat"]]
                found.claims.append(claim | place | {"agent": self.claimants[agent], "evaluated": int(agent == 0)})

    def _onlookers(self, played: Round) -> Onlookers | None:
        deals, players = np.arange(min(len(self.lineups), self.read_games - self.first_deal)), self.lineups.shape[1]
        if not len(deals) or (policy := policy_to_read(self.agents[0], played.seating.batch.states)) is None:
            return None
        return Onlookers(played.seating, deals * players + (self.first_deal + deals) % players, policy)

    def _seeded(self, key: tuple[int, ...], seated: Container[int]) -> list[Agent]:
        seeds = np.random.SeedSequence(self.seed, spawn_key=key).generate_state(len(self.agents)).tolist()
        return [agent.with_seed(seeds[index] if index in seated else None) for index, agent in enumerate(self.agents)]
