"""A part of a match: some deals, each played once from every seat. It gives the same games in any process."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.known_policy import known_policy
from bluff_envs.agents.seating import VACANT
from bluff_envs.arena.behaviour import Tally
from bluff_envs.arena.concurrency import play_apart
from bluff_envs.arena.giving_away import ASKS, Onlookers
from bluff_envs.arena.rounds import Recorder, Round, Save
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.engine.state import MAX_SEATS

Scores = NDArray[np.float64]


@dataclass
class Outcomes:
    """One row a deal and one column a place in its lineup, summed over the deal's games."""

    wins: NDArray[np.int8]
    payouts: Scores
    truncated: NDArray[np.int8]
    """One number a deal."""
    tally: Tally
    least: float = np.inf
    most: float = -np.inf
    """The least and the most that any seat got from one game."""

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        for each in parts[1:]:
            parts[0].tally.merge(each.tally)
        return cls(
            np.concatenate([each.wins for each in parts]),
            np.concatenate([each.payouts for each in parts]),
            np.concatenate([each.truncated for each in parts]),
            parts[0].tally,
            min(each.least for each in parts),
            max(each.most for each in parts),
        )


@dataclass(frozen=True)
class Part:
    """Deal `first_deal + d` seats the agents `lineups[d]` clockwise, moved on by one seat for each of its games."""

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
    read_games: int = 0
    """What the first agent gives away is measured in one game of each of the match's first so many deals."""

    def play(self, save: Save | None, on_move: Callable[[int], None]) -> Outcomes:
        """`save` gets each game's replay. After each move, `on_move` is told how many more games have ended."""
        deals, players = self.lineups.shape
        tally, first_game = Tally(self.game, len(self.agents)), self.first_deal * players
        found = Outcomes(
            np.zeros((deals, players), np.int8), np.zeros((deals, players)), np.zeros(deals, np.int8), tally
        )
        turns = np.arange(players)
        seat_of = (turns[:, None] + turns) % players  # by game of the deal, then by place in the lineup

        def deal(agents: Sequence[Agent], games: Ints) -> Round:
            rows, seats = games // players, seat_of[games % players]
            who = np.full((len(games), MAX_SEATS), VACANT)
            np.put_along_axis(who, seats, self.lineups[rows], axis=1)
            played = Round(self.game, agents, who, self.seed, self.first_deal + rows, self.options, on_move)
            played.seating.first_table = first_game + int(games[0])
            played.watchers.append(tally.watch(played.seating))
            return played

        def score(played: Round, games: Ints) -> None:
            batch, rows, seats = played.seating.batch, games // players, seat_of[games % players]
            paid = np.take_along_axis(batch.payouts, seats, axis=1)
            np.add.at(found.wins, rows, seats == batch.winners[:, None])
            np.add.at(found.payouts, rows, paid)
            np.add.at(found.truncated, rows, batch.truncated)
            found.least, found.most = min(found.least, float(paid.min())), max(found.most, float(paid.max()))

        if any(agent.needs_view for agent in self.agents):
            # Each game has streams of its own, so the order in which replies come changes nothing.
            def alone(number: int) -> Round:
                seated = set(self.lineups[number // players].tolist())
                return deal(self._seeded((*self.key, first_game + number), seated), np.array([number]))

            def take(number: int, played: Round) -> None:
                score(played, np.array([number]))

            play_apart(alone, deals * players, self.concurrency, save, self.names, take)
        else:
            key, games = (*self.key, first_game) if first_game else self.key, np.arange(deals * players)
            played = deal(self._seeded(key, range(len(self.agents))), games)
            if save is not None:
                played.watchers.append(Recorder(save, played, self.names))
            if onlookers := self._onlookers(played):
                played.watchers.append(onlookers)
            played.finish()
            score(played, games)
            tally.errors[0] = onlookers.errors() if onlookers else 0
        return found

    def _onlookers(self, played: Round) -> Onlookers | None:
        deals, players = np.arange(min(len(self.lineups), self.read_games - self.first_deal)), self.lineups.shape[1]
        if not len(deals) or (policy := known_policy(self.agents[0], ASKS)) is None:
            return None
        return Onlookers(played.seating, deals * players + (self.first_deal + deals) % players, policy)

    def _seeded(self, key: tuple[int, ...], seated: Container[int]) -> list[Agent]:
        seeds = np.random.SeedSequence(self.seed, spawn_key=key).generate_state(len(self.agents)).tolist()
        return [agent.with_seed(seeds[index] if index in seated else None) for index, agent in enumerate(self.agents)]
