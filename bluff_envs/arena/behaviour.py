"""Counting how agents bluff and challenge, from the events alone."""

import numpy as np

from bluff_envs.agents.seating import Seating
from bluff_envs.arena.rounds import Watcher
from bluff_envs.engine import events
from bluff_envs.engine.batch import Ints
from bluff_envs.engine.game import Game
from bluff_envs.reports.rows import COUNTS, Behaviour, behaviour_of

CHALLENGE = "challenge"


class Tally:
    """Counts for each of several agents, over any number of batches."""

    def __init__(self, game: Game, agents: int) -> None:
        self._cards = game.cards
        self.challenge = game.move_names.index(CHALLENGE) if CHALLENGE in game.move_names else None
        self._counts = {name: np.zeros(agents, np.int64) for name in COUNTS}
        self.by_card = np.zeros((agents, len(game.cards), 2), np.int64)  # true claims, then bluffs
        self.replaced = np.zeros(agents, np.int64)
        self.errors = np.zeros((agents, 2))  # as `Onlookers.errors` gives them

    def watch(self, seating: Seating) -> Watcher:
        return _Counter(self, seating)

    def add(self, name: str, agents: Ints) -> None:
        self._counts[name] += np.bincount(agents, minlength=len(self.replaced))

    def merge(self, other: "Tally") -> None:
        for name, counts in other._counts.items():
            self._counts[name] += counts
        self.by_card += other.by_card
        self.replaced += other.replaced
        self.errors += other.errors

    def behaviour(self, agent: int) -> Behaviour:
        by_card = zip(self._cards, self.by_card[agent].tolist(), strict=True)
        return behaviour_of(
            {name: int(counts[agent]) for name, counts in self._counts.items()},
            {str(card): (true + bluffs, bluffs) for card, (true, bluffs) in by_card if true + bluffs},
            self.errors[agent].tolist(),
        )


class _Counter(Watcher):
    """Adds the games of one batch to a tally."""

    def __init__(self, tally: Tally, seating: Seating) -> None:
        self._tally, self._seating = tally, seating
        self._read = np.zeros(seating.batch.size, np.int64)
        self._bluffing = np.zeros(seating.who.shape, np.bool_)  # each seat's latest claim
        self.after_moves()

    def before_moves(self, rows: Ints, actions: Ints) -> None:
        seating = self._seating
        if self._tally.challenge is not None:
            self._tally.add("chances", seating.to_act(rows[seating.batch.masks[rows, self._tally.challenge] != 0]))
        for row, decision in seating.remarks.items():
            self._tally.replaced[seating.who[row, seating.batch.to_act[row]]] += decision.replaced

    def after_moves(self) -> None:
        tables, stored = self._seating.batch.stored_events_since(self._read)
        who, kinds, seats = self._seating.who, stored[:, events.KIND], stored[:, events.SEAT]
        if not np.count_nonzero(
            (kinds == events.CHALLENGED) | (kinds == events.CAUGHT) | (stored[:, events.BLUFF] != events.NONE)
        ):
            return  # as after most moves at a single table

        found = np.flatnonzero(kinds == events.CHALLENGED)
        self._tally.add("challenges", who[tables[found], seats[found]])

        # A true claim can lose a challenge too, if its maker hides the proof. That is no caught bluff.
        found = np.flatnonzero(kinds == events.CAUGHT)
        claimants = tables[found], seats[found]
        self._tally.add("caught", who[claimants][self._bluffing[claimants]])
        found = found[stored[found, events.TARGET] != events.NONE]
        self._tally.add("right", who[tables[found], stored[found, events.TARGET]])

        found = np.flatnonzero(stored[:, events.BLUFF] != events.NONE)
        claimants = tables[found], seats[found]
        agents, bluffs, cards = who[claimants], stored[found, events.BLUFF], stored[found, events.CARD]
        self._bluffing[claimants] = bluffs
        self._tally.add("claims", agents)
        self._tally.add("bluffs", agents[bluffs == 1])
        named = cards != events.NONE
        np.add.at(self._tally.by_card, (agents[named], cards[named], bluffs[named]), 1)
