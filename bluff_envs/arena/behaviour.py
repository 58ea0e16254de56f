"""Counting how agents bluff and challenge, from their moves and the events."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.seating import Seating
from bluff_envs.arena.rounds import Watcher
from bluff_envs.engine import events
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.errors import unknown
from bluff_envs.reports.intervals import linearised, over_deals, student
from bluff_envs.reports.rows import COUNTS, GIVES_AWAY, RATES, WIN_RATE, Behaviour, CardClaims, Usage

GROUPS = 4096
"""Deal d is counted in group d % GROUPS. Groups are as independent as deals, and keep a long evaluation small."""


def rates_of(game: Game) -> dict[str, tuple[str, str]]:
    """Each rate's two counts."""
    by_card = {f"bluff_rate_{card}": (f"bluffs_{card}", f"claims_{card}") for card in game.cards}
    return {name: rate[:2] for name, rate in RATES.items()} | {GIVES_AWAY: ("removed", "counting_error")} | by_card


def check_metric(game: Game, metric: Any) -> str:
    known = [WIN_RATE, *rates_of(game)]
    if not isinstance(metric, str) or metric.strip().lower() not in known:
        raise unknown("metric", metric, known)
    return metric.strip().lower()


def usage_of(asked: Any) -> Usage | None:
    """The sum of rows of `Tally.asked`."""
    totals = np.sum(asked, axis=0).tolist()
    return Usage(*totals) if totals[0] else None


class Tally:
    """Counts for each of several agents, by deal."""

    def __init__(self, game: Game, agents: int, deals: int) -> None:
        self.game, self._shape = game, (agents, min(deals, GROUPS))
        self._counts: dict[str, NDArray[np.float64]] = {}
        self.replaced = np.zeros(agents, np.int64)
        self.asked = np.zeros((agents, 5), np.int64)
        """The fields of each agent's Usage."""
        self._settled = False
        """Whether the game has marked how any challenge ended."""

    def watch(self, seating: Seating, deals: Ints) -> Watcher:
        """`deals` has the deal of each of the batch's tables."""
        return _Counter(self, seating, deals)

    def add(self, name: str, agents: Any, deals: Any, amounts: Any = 1) -> None:
        if np.size(deals):
            if name not in self._counts:
                self._counts[name] = np.zeros(self._shape)
            np.add.at(self._counts[name], (agents, deals % GROUPS), amounts)

    def merge(self, other: "Tally", first_deal: int = 0) -> None:
        agents, deals = np.indices(other._shape, sparse=True)
        for name, counts in other._counts.items():
            self.add(name, agents, first_deal + deals, counts)
        self.replaced += other.replaced
        self.asked += other.asked
        self._settled |= other._settled

    def of_first_agent(self) -> "Tally":
        own = Tally(self.game, 1, self._shape[1])
        own._counts = {name: counts[:1].copy() for name, counts in self._counts.items()}
        own._settled = self._marks_endings
        return own

    @property
    def _marks_endings(self) -> bool:
        """Where nobody has challenged, nobody can have been caught."""
        return self._settled or (bool(self.game.challenge_actions) and "challenges" not in self._counts)

    def _count(self, name: str, agent: int) -> NDArray[np.float64]:
        return np.asarray(self._counts[name][agent]) if name in self._counts else np.zeros(self._shape[1])

    def scores(self, agent: int, rate: str, deals: Any = slice(None)) -> NDArray[np.float64] | None:
        """One for each of these `deals`, whose mean is the rate. None if there is nothing to count, or no mark."""
        part, whole = rates_of(self.game)[rate]
        if not self._count(whole, agent).any() or (part in ("caught", "right") and not self._marks_endings):
            return None
        return linearised(self._count(part, agent)[deals], self._count(whole, agent)[deals])

    def _estimate(self, agent: int, rate: str, key: str) -> dict[str, float | None]:
        counted = self._count(rates_of(self.game)[rate][1], agent) > 0  # the other deals tell nothing
        if (scores := self.scores(agent, rate, counted)) is None:
            return dict.fromkeys((key, f"{key}_low", f"{key}_high"))
        part, whole = (float(self._count(name, agent).sum()) for name in rates_of(self.game)[rate])
        _, low, high = student(scores) if rate == GIVES_AWAY else over_deals(scores)
        return {key: part / whole, f"{key}_low": min(low, part / whole), f"{key}_high": max(high, part / whole)}

    def behaviour(self, agent: int) -> Behaviour:
        def total(name: str) -> int:
            return int(self._count(name, agent).sum())

        fields: dict[str, Any] = {name: total(name) for name in COUNTS}
        for rate in (*RATES, GIVES_AWAY):
            fields |= self._estimate(agent, rate, rate)
        if counting := float(self._count("counting_error", agent).sum()):
            informed = counting - float(self._count("removed", agent).sum())
            fields |= {"informed_error": round(informed, 2), "counting_error": round(counting, 2)}
        fields["by_card"] = {
            str(card): CardClaims(
                claims, total(f"bluffs_{card}"), **self._estimate(agent, f"bluff_rate_{card}", "bluff_rate")
            )
            for card in self.game.cards
            if (claims := total(f"claims_{card}"))
        }
        return Behaviour(**fields)


class _Counter(Watcher):
    """Adds the games of one batch to a tally."""

    def __init__(self, tally: Tally, seating: Seating, deals: Ints) -> None:
        self._tally, self._seating, self._deals = tally, seating, deals
        self._read = np.zeros(seating.batch.size, np.int64)
        self._bluffing = np.zeros(seating.who.shape, np.bool_)  # each seat's latest claim
        self._is_challenge = np.isin(np.arange(tally.game.num_actions), tally.game.challenge_actions)
        self.after_moves()

    def _add(self, name: str, tables: Ints, seats: Any) -> None:
        if len(tables):
            self._tally.add(name, self._seating.who[tables, seats], self._deals[tables])

    def before_moves(self, rows: Ints, actions: Ints) -> None:
        seating, batch = self._seating, self._seating.batch
        could = batch.masks[rows[:, None], self._tally.game.challenge_actions].any(axis=1)
        for name, tables in (("chances", rows[could]), ("challenges", rows[self._is_challenge[actions]])):
            self._add(name, tables, batch.to_act[tables])
        for row, decision in seating.remarks.items():
            self._tally.replaced[agent := seating.who[row, batch.to_act[row]]] += decision.replaced
            for each in decision.requests:
                tokens = each.prompt_tokens, each.completion_tokens
                self._tally.asked[agent] += (1, bool(each.refusal), bool(each.failure), *tokens)

    def after_moves(self) -> None:
        tables, stored = self._seating.batch.stored_events_since(self._read)
        kinds, seats = stored[:, events.KIND], stored[:, events.SEAT]
        settled = ((kinds == events.CAUGHT) | (kinds == events.UPHELD)) & (seats != events.NONE)
        claims = ((stored[:, events.BLUFF] != events.NONE) & (seats != events.NONE)).nonzero()[0]

        if len(claims):
            at, who = tables[claims], seats[claims]
            bluffs, cards = stored[claims, events.BLUFF], stored[claims, events.CARD]
            self._bluffing[at, who] = bluffs
            for name, which in (("claims", bluffs >= 0), ("bluffs", bluffs == 1)):
                self._add(name, at[which], who[which])
                for card in set(cards[which].tolist()) - {events.NONE}:
                    own = which & (cards == card)
                    self._add(f"{name}_{self._tally.game.cards[card]}", at[own], who[own])

        if np.count_nonzero(settled):
            self._tally._settled = True
            lost = (settled & (kinds == events.CAUGHT)).nonzero()[0]
            # A true claim can lose a challenge too, if its maker hides the proof. That is no caught bluff.
            bluffed = lost[self._bluffing[tables[lost], seats[lost]]]
            self._add("caught", tables[bluffed], seats[bluffed])
            won = lost[stored[lost, events.TARGET] != events.NONE]
            self._add("right", tables[won], stored[won, events.TARGET])

    def dealt(self) -> None:
        self._bluffing[:] = False
        self.after_moves()
