"""Matches, and the arena that plays them."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bluff_envs.arena.concurrency import MAX_CONCURRENCY
from bluff_envs.arena.conditions import Conditions
from bluff_envs.arena.cores import Cores
from bluff_envs.arena.entrants import Entrant, lineup_name
from bluff_envs.arena.parts import Outcomes, Part, Scores
from bluff_envs.arena.progress import show_progress
from bluff_envs.engine.batch import Ints
from bluff_envs.errors import whole_number
from bluff_envs.files import PathLike
from bluff_envs.replays.storage import ReplayWriter
from bluff_envs.reports.intervals import over_deals
from bluff_envs.reports.rows import Result

MAX_JOBS = 1024
# The games in one part. Agents draw their random numbers a part at a time, so these fix the games that a seed gives.
_TABLES = 4096
_TABLES_OF_SLOW_AGENTS = 32


@dataclass(frozen=True)
class Match:
    """Deal d is played by the entrants `lineups[d]`, once from every seat."""

    conditions: Conditions
    entrants: Sequence[Entrant]
    lineups: Ints
    variant: str
    read_games: int = 0

    @classmethod
    def of(
        cls,
        conditions: Conditions,
        agent: Entrant,
        against: Sequence[Entrant],
        players: int,
        variant: str,
        read_games: int = 0,
    ) -> "Match":
        """One seat against copies of one opponent, or against a lineup that follows it clockwise."""
        lineup = np.minimum(np.arange(players), len(against))
        lineups = np.broadcast_to(lineup, (conditions.deals(players), players))
        return cls(conditions, [agent, *against], lineups, variant, read_games)

    def parts(self, concurrency: int) -> Iterator[Part]:
        game, seed, (deals, players) = self.conditions.game, self.conditions.seed, self.lineups.shape
        options = game.check_options({**self.conditions.options, "num_players": players, "variant": self.variant})
        agents, names = [each.agent for each in self.entrants], [each.saved_name for each in self.entrants]
        concurrency = concurrency if any(agent.needs_view for agent in agents) else 1
        slow = any(agent.needs_view or agent.without_search is not agent for agent in agents)
        step = deals if concurrency > 1 else (_TABLES_OF_SLOW_AGENTS if slow else _TABLES) // players
        key = (players, game.variants.index(self.variant))  # not the names, nor what else the report holds
        for first in range(0, deals, step):
            lineups = self.lineups[first : first + step]
            yield Part(game, options, seed, agents, names, lineups, first, key, concurrency, self.read_games)

    def result(self, played: Outcomes) -> tuple[Result, Scores]:
        """For a match made with `of`: the agent's result, and its share of wins in each deal."""
        deals, players = self.lineups.shape
        scores, wins = played.wins[:, 0] / players, int(played.wins[:, 0].sum())
        rate, payout = over_deals(scores), over_deals(played.payouts[:, 0] / players, played.least, played.most)
        win_rate = wins / (deals * players)
        return Result(
            agent=self.entrants[0].name,
            against=lineup_name(self.entrants[1:]),
            players=players,
            variant=self.variant,
            games=deals * players,
            deals=deals,
            wins=wins,
            truncated=int(played.truncated.sum()),
            win_rate=win_rate,
            low=rate.low,
            high=rate.high,
            par=1 / players,
            payout=payout.mean,
            payout_low=payout.low,
            payout_high=payout.high,
            replaced=int(played.tally.replaced[0]),
            opponent_replaced=int(played.tally.replaced[1:].sum()),
            behaviour=played.tally.behaviour(0),
        ), scores


@dataclass(frozen=True)
class Arena:
    cores: Cores
    concurrency: int

    def play(self, matches: Iterable[Match]) -> Iterator[tuple[Match, Outcomes]]:
        """In order. Give as many matches at once as you can, so that every core has work."""
        matches, ahead = itertools.tee(matches)
        outcomes = self.cores.play(part for match in ahead for part in match.parts(self.concurrency))
        for match in matches:
            parts, deals = [], 0
            while deals < len(match.lineups):
                parts.append(next(outcomes))
                deals += len(parts[-1].wins)
            yield match, Outcomes.joined(parts)

    def results(self, matches: Iterable[Match]) -> Iterator[tuple[Result, Scores]]:
        return itertools.starmap(Match.result, self.play(matches))


@contextlib.contextmanager
def open_arena(
    games: int, replays: PathLike | None, progress: bool, jobs: int | None, concurrency: int = 1
) -> Iterator[Arena]:
    """An arena in which `games` games are about to be played."""
    concurrency = whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS)
    with (
        contextlib.nullcontext() if replays is None else ReplayWriter(replays) as writer,
        show_progress(games, progress) as advance,
        contextlib.closing(Cores(jobs, games, writer, advance)) as cores,
    ):
        yield Arena(cores, concurrency)
