"""Pairings of agents, and the arena that plays them."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bluff_envs.arena.behaviour import usage_of
from bluff_envs.arena.claims import Claim, claims_file
from bluff_envs.arena.concurrency import MAX_CONCURRENCY
from bluff_envs.arena.conditions import Conditions
from bluff_envs.arena.cores import Cores
from bluff_envs.arena.entrants import Entrant, lineup_name
from bluff_envs.arena.parts import Outcomes, Part, Scores
from bluff_envs.arena.progress import show_progress
from bluff_envs.arena.resuming import SavedGames
from bluff_envs.engine.batch import Ints
from bluff_envs.errors import whole_number
from bluff_envs.files import PathLike
from bluff_envs.replays.storage import ReplayWriter
from bluff_envs.reports.intervals import over_deals, paired
from bluff_envs.reports.rows import Adaptation, Place, Result

MAX_JOBS = 1024
# The games in one part. Agents draw their random numbers a part at a time, so these fix the games that a seed gives.
_TABLES = 4096
_TABLES_OF_SLOW_AGENTS = 32


@dataclass(frozen=True)
class Pairing:
    """Deal d is played by the entrants `lineups[d]`, by default once from every seat."""

    conditions: Conditions
    entrants: Sequence[Entrant]
    lineups: Ints
    variant: str
    read_games: int = 0
    keeps_actions: bool = False

    @classmethod
    def of(
        cls,
        conditions: Conditions,
        agent: Entrant,
        against: Sequence[Entrant],
        players: int,
        variant: str,
        read_games: int = 0,
        keeps_actions: bool = False,
    ) -> "Pairing":
        """One seat against copies of one opponent, or against a lineup that follows it clockwise."""
        lineup = np.minimum(np.arange(players), len(against))
        lineups = np.broadcast_to(lineup, (conditions.deals(players), players))
        return cls(conditions, [agent, *against], lineups, variant, read_games, keeps_actions)

    @property
    def options(self) -> dict[str, Any]:
        at, players = self.conditions, self.lineups.shape[1]
        return at.game.check_options({**at.options, "num_players": players, "variant": self.variant})

    def parts(self, concurrency: int, lists_claims: bool, saved: SavedGames | None) -> Iterator[Part]:
        game, seed, (deals, players) = self.conditions.game, self.conditions.seed, self.lineups.shape
        options = self.options
        agents, names = [each.agent for each in self.entrants], [each.saved_name for each in self.entrants]
        if not any(agent.needs_view for agent in agents):
            concurrency, saved = 1, None
        rounds, slow = self.conditions.rounds(players), any(agent.is_slow for agent in agents)
        step = deals if concurrency > 1 else (_TABLES_OF_SLOW_AGENTS if slow else _TABLES) // rounds
        claimants = [each.name for each in self.entrants] * lists_claims
        more = rounds, self.read_games, self.conditions.match, claimants, self.keeps_actions, saved
        key = (players, game.variants.index(self.variant))  # not the names, nor what else the report holds
        for first in range(0, deals, step):
            lineups = self.lineups[first : first + step]
            yield Part(game, options, seed, agents, names, lineups, first, key, concurrency, *more)

    def result(self, played: Outcomes) -> tuple[Result, Scores]:
        """For a pairing made with `of`: the agent's result, and its share of wins in each deal."""
        (deals, players), match = self.lineups.shape, self.conditions.match
        rounds = self.conditions.rounds(players)
        games, wins, places = rounds * match, int(played.wins[:, 0].sum()), played.by_game.T / rounds
        scores = played.wins[:, 0] / games
        rate, payout = over_deals(scores), over_deals(played.payouts[:, 0] / games, played.least, played.most)
        return Result(
            agent=self.entrants[0].name,
            against=lineup_name(self.entrants[1:]),
            players=players,
            variant=self.variant,
            games=deals * games,
            deals=deals,
            wins=wins,
            truncated=int(played.truncated.sum()),
            win_rate=wins / (deals * games),
            low=rate.low,
            high=rate.high,
            par=1 / players,
            payout=payout.mean,
            payout_low=payout.low,
            payout_high=payout.high,
            replaced=int(played.tally.replaced[0]),
            opponent_replaced=int(played.tally.replaced[1:].sum()),
            behaviour=played.tally.behaviour(0),
            by_game=[Place(number, *over_deals(each)) for number, each in enumerate(places, 1) if match > 1],
            adaptation=Adaptation(*paired(places[-(match // 2) :].mean(axis=0), places[0])) if match > 1 else None,
            usage=usage_of(played.tally.asked[:1]),
            opponent_usage=usage_of(played.tally.asked[1:]),
        ), scores


@dataclass(frozen=True)
class Arena:
    cores: Cores
    concurrency: int
    write_claims: Callable[[list[Claim]], None] | None
    saved: SavedGames | None

    def add_notes(self, record: dict[str, Any]) -> None:
        if self.saved is not None and self.saved.taken:
            note = f"Games taken from {self.saved.path.name}, and not played again: {self.saved.taken:,}."
            record.setdefault("notes", []).append(note)

    def play(self, pairings: Iterable[Pairing]) -> Iterator[tuple[Pairing, Outcomes]]:
        """In order. Give as many pairings at once as you can, so that every core has work."""
        pairings, ahead = itertools.tee(pairings)
        lists_claims = self.write_claims is not None
        parts = (part for each in ahead for part in each.parts(self.concurrency, lists_claims, self.saved))
        outcomes = self.cores.play(parts)
        for pairing in pairings:
            at, (deals, players), done = pairing.conditions, pairing.lineups.shape, 0
            whole = Outcomes.empty(at.game, len(pairing.entrants), deals, players, at.match)
            shared: dict[str, Any] = {
                "evaluated_agent": pairing.entrants[0].name,
                "against": lineup_name(pairing.entrants[1:]),
            }
            shared |= {"players": players, "variant": pairing.variant}
            while done < deals:
                whole.insert(part := next(outcomes), done)
                done += len(part.wins)
                if self.write_claims is not None:
                    self.write_claims([claim | shared for claim in part.claims])
            yield pairing, whole


@contextlib.contextmanager
def open_arena(
    games: int,
    replays: PathLike | None,
    progress: bool,
    jobs: int | None,
    concurrency: int = 1,
    claims: PathLike | None = None,
    resume: bool = False,
) -> Iterator[Arena]:
    """An arena in which `games` games are about to be played."""
    concurrency = whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS)
    with (
        contextlib.nullcontext() if replays is None else (SavedGames if resume else ReplayWriter)(replays) as writer,
        contextlib.nullcontext() if claims is None else claims_file(claims) as write_claims,
        show_progress(games, progress) as advance,
        contextlib.closing(Cores(jobs, games, writer, advance)) as cores,
    ):
        yield Arena(cores, concurrency, write_claims, writer if isinstance(writer, SavedGames) else None)
