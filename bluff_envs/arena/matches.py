"""Playing deals: each once from every seat, and every game to its end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.loading import load_agent
from bluff_envs.agents.seating import VACANT, Seating, batch_needs
from bluff_envs.arena.behaviour import Tally
from bluff_envs.arena.conditions import Conditions
from bluff_envs.arena.entrants import Entrant, lineup_name
from bluff_envs.arena.intervals import over_deals
from bluff_envs.arena.recording import Recorder
from bluff_envs.arena.replays import ReplayWriter
from bluff_envs.arena.rows import Result
from bluff_envs.engine.batch import Ints, TableBatch
from bluff_envs.engine.state import MAX_SEATS

Scores = NDArray[np.float64]

# Agents draw their random numbers a batch at a time, so changing these changes the games that a seed gives.
_TABLES = 4096
_TABLES_WITH_VIEWS = 24  # such agents gain nothing from a batch, and each seat holds an instance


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
        # An agent's stream depends on its place here, and not on its name or on what else the report holds.
        streams = np.random.SeedSequence(seed, spawn_key=(players, game.variants.index(variant)))
        seeds = streams.generate_state(len(entrants)).tolist()
        agents = [load_agent(each.agent, game, own) for each, own in zip(entrants, seeds, strict=True)]

        wins, payouts = np.zeros((deals, players), np.int8), np.zeros((deals, players))
        truncated, least, most = np.zeros(deals, np.int8), np.inf, -np.inf
        tally = Tally(game, len(agents))
        turns = np.arange(players)
        seat_of = (turns[:, None] + turns) % players  # by game of the deal, then by place in the lineup
        at_once = (_TABLES_WITH_VIEWS if any(each.needs_view for each in agents) else _TABLES) // players
        for start in range(0, deals, at_once):
            numbers = np.arange(start, min(start + at_once, deals))
            indices = np.repeat(numbers, players)
            seats = np.tile(seat_of, (len(numbers), 1))
            seating = self._deal(agents, lineups[indices], seats, indices, options)
            recorder = None
            if self.writer is not None:
                recorder = Recorder(
                    self.writer, seating, [each.saved_name for each in entrants], options, seed, indices
                )
            self._finish(seating, tally, recorder)

            batch, by_deal = seating.batch, (len(numbers), players, -1)
            paid = np.take_along_axis(batch.payouts, seats, axis=1)
            wins[numbers] = (seats == batch.winners[:, None]).reshape(by_deal).sum(axis=1)
            payouts[numbers] = paid.reshape(by_deal).sum(axis=1)
            truncated[numbers] = batch.truncated.reshape(by_deal).sum(axis=(1, 2))
            least, most = min(least, float(paid.min())), max(most, float(paid.max()))
        return Outcomes(wins, payouts, truncated, (least, most), tally)

    def _deal(self, agents: list[Agent], lineups: Ints, seats: Ints, indices: Ints, options: dict[str, Any]) -> Seating:
        keywords: dict[str, Any] = options | batch_needs(agents)
        batch = TableBatch(self.conditions.game, len(indices), seed=self.conditions.seed, indices=indices, **keywords)
        who = np.full((batch.size, MAX_SEATS), VACANT)
        np.put_along_axis(who, seats, lineups, axis=1)
        seating = Seating(batch, agents)
        seating.seat(np.arange(batch.size), who)
        return seating

    def _finish(self, seating: Seating, tally: Tally, recorder: Recorder | None) -> None:
        batch = seating.batch
        tally.watch(seating)
        rows = np.arange(batch.size)
        while True:
            over = batch.to_act[rows] < 0
            if over.any():
                if recorder is not None:
                    recorder.save(rows[over])
                self.advance(int(over.sum()))
                rows = rows[~over]
            if not len(rows):
                return
            actions = seating.decide(rows)
            tally.before_moves(rows)
            if recorder is not None:
                recorder.note(rows, actions)
            batch.play(rows, actions)
            tally.after_moves()
