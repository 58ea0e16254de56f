"""Playing deals: each once from every seat, and every game to its end."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.seating import VACANT
from bluff_envs.arena.behaviour import Tally
from bluff_envs.arena.concurrency import play_apart
from bluff_envs.arena.conditions import Conditions
from bluff_envs.arena.entrants import Entrant, lineup_name
from bluff_envs.arena.recording import Recorder
from bluff_envs.arena.rounds import Round
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.replays.storage import ReplayWriter
from bluff_envs.reports.intervals import over_deals
from bluff_envs.reports.rows import Result

Scores = NDArray[np.float64]

# Agents draw their random numbers a batch at a time, so changing this changes the games that a seed gives.
_TABLES = 4096


@dataclass(frozen=True)
class Outcomes:
    """One row a deal and one column a place in its lineup, summed over the deal's games."""

    wins: NDArray[np.int8]
    payouts: Scores
    truncated: NDArray[np.int8]
    """One number a deal."""
    payout_range: tuple[float, float]
    """The least and the most that any seat got from one game."""
    tally: Tally


@dataclass(frozen=True)
class Arena:
    conditions: Conditions
    writer: ReplayWriter | None
    advance: Callable[[int], None]
    """Is told how many more games have ended."""
    concurrency: int = 1

    def match(self, agent: Entrant, against: Sequence[Entrant], players: int, variant: str) -> tuple[Result, Scores]:
        """One seat against copies of one opponent, or against a lineup that follows it clockwise.

        Also returns the agent's share of wins in each deal.
        """
        deals = self.conditions.deals(players)
        lineups = np.broadcast_to(np.minimum(np.arange(players), len(against)), (deals, players))
        played = self.play([agent, *against], lineups, variant)
        scores, wins = played.wins[:, 0] / players, int(played.wins[:, 0].sum())
        rate, payout = over_deals(scores), over_deals(played.payouts[:, 0] / players, *played.payout_range)
        win_rate = wins / (deals * players)
        return Result(
            agent=agent.name,
            against=lineup_name(against),
            players=players,
            variant=variant,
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

    def play(self, entrants: Sequence[Entrant], lineups: Ints, variant: str) -> Outcomes:
        """Play deal d with the entrants `lineups[d]` in clockwise order, moved on by one seat for each game."""
        game, seed = self.conditions.game, self.conditions.seed
        deals, players = lineups.shape
        options: dict[str, Any] = game.check_options(
            {**self.conditions.options, "num_players": players, "variant": variant}
        )
        wins, payouts = np.zeros((deals, players), np.int8), np.zeros((deals, players))
        truncated, least, most = np.zeros(deals, np.int8), np.inf, -np.inf
        tally = Tally(game, len(entrants))
        turns = np.arange(players)
        seat_of = (turns[:, None] + turns) % players  # by game of the deal, then by place in the lineup
        names = [each.saved_name for each in entrants]

        def deal(agents: Sequence[Agent], games: Ints) -> Round:
            """Game g is deal `g // players`, with its lineup moved on by the rest."""
            indices, seats = games // players, seat_of[games % players]
            who = np.full((len(games), MAX_SEATS), VACANT)
            np.put_along_axis(who, seats, lineups[indices], axis=1)
            played = Round(game, agents, who, seed, indices, options, self.advance)
            played.seating.first_table = int(games[0])
            played.watchers.append(tally.watch(played.seating))
            return played

        def score(played: Round, games: Ints) -> None:
            nonlocal least, most
            batch, indices, seats = played.seating.batch, games // players, seat_of[games % players]
            paid = np.take_along_axis(batch.payouts, seats, axis=1)
            np.add.at(wins, indices, seats == batch.winners[:, None])
            np.add.at(payouts, indices, paid)
            np.add.at(truncated, indices, batch.truncated)
            least, most = min(least, float(paid.min())), max(most, float(paid.max()))

        # An agent's stream depends on its place here, and not on its name or on what else the report holds.
        key = (players, game.variants.index(variant))
        if any(each.agent.needs_view for each in entrants):
            # Each game has streams of its own, so the order in which replies come changes nothing.
            def alone(number: int) -> Round:
                seated = set(lineups[number // players].tolist())
                return deal(_seeded(entrants, seed, (*key, number), seated), np.array([number]))

            def take(number: int, played: Round) -> None:
                score(played, np.array([number]))

            play_apart(alone, deals * players, self.concurrency, self.writer, names, take)
        else:
            agents, at_once = _seeded(entrants, seed, key, range(len(entrants))), _TABLES // players * players
            for start in range(0, deals * players, at_once):
                games = np.arange(start, min(start + at_once, deals * players))
                played = deal(agents, games)
                if self.writer is not None:
                    played.watchers.append(Recorder(self.writer.write, played, names))
                played.finish()
                score(played, games)
        return Outcomes(wins, payouts, truncated, (least, most), tally)


def _seeded(entrants: Sequence[Entrant], seed: int, key: tuple[int, ...], seated: Container[int]) -> list[Agent]:
    seeds = np.random.SeedSequence(seed, spawn_key=key).generate_state(len(entrants)).tolist()
    return [each.agent.with_seed(seeds[index] if index in seated else None) for index, each in enumerate(entrants)]
