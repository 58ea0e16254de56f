"""The hands that a seat's events allow, and how likely each is. `hand_filter.py` does the sampling."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.engine import events as event
from bluff_envs.engine.events import NONE, Rows, only
from bluff_envs.engine.game import Chances, Evidence, Worlds
from bluff_envs.engine.kernels import REFRESH
from bluff_envs.engine.particles import systematic
from bluff_envs.engine.setup import MAX_DRAWS
from bluff_envs.engine.state import MAX_SEATS, NOBODY, place_of
from bluff_envs.engine.table import copy_records, take_records
from bluff_envs.games.coup import hand_filter as steps_
from bluff_envs.games.coup.hand_filter import COUNTS, FIRST, HANDS, NO_TABLE, NUMBER_OF, RETURNS, UNSEEN
from bluff_envs.games.coup.rules import targeted
from bluff_envs.games.coup.state import (
    BLOCKED,
    BLOCKERS,
    CHALLENGE,
    CHARACTERS,
    DEALT,
    DECLARED,
    DREW,
    FIRST_BLOCK,
    FIRST_RETURN,
    FIRST_REVEAL,
    LOST,
    PASS,
    PASSED,
    RETURNED,
    SHOWED,
)

_STEPS = {
    DEALT: steps_.COMES_IN,
    DREW: steps_.COMES_IN,
    SHOWED: steps_.SHOWN,
    RETURNED: steps_.RETURNED,
    LOST: steps_.LOST,
}
_NO_LIKELIHOODS = np.zeros((1, 1, 1))
_DEALS = 40
"""Uniform deals that `mend_deal` tries, before it builds one from the events."""
_PARTICLES = (32, 512, 8192)
"""To find a story that fits. Each is tried if the one before finds none."""


class _Steps:
    """Seen events as the filter's steps. `tables` has the first table for each event that starts a rival's move."""

    def __init__(self, states: NDArray[Any], events: Rows, tables: dict[int, int] | None = None) -> None:
        rows = events.tolist()
        self.events = events
        lost = np.bincount(events[events[:, event.KIND] == LOST, event.CARD], minlength=CHARACTERS)
        self.deck = (states["copies"][0] - states["face_up"][0] + lost).astype(np.int64)
        # The order of the deal changes nothing, and fewer particles are lost if the seen cards go first.
        order = sorted(
            range(len(rows)), key=lambda at: (rows[at][event.KIND] != DEALT) or (rows[at][event.CARD] == NONE)
        )
        held, steps, places = [0] * MAX_SEATS, [], []
        self.returned_by, self.known = NOBODY, 0
        for at in order:
            kind, seat, _, card = rows[at][: event.NUMBER]
            what, table = _STEPS.get(kind, steps_.MOVE), tables.get(at, NO_TABLE) if tables else NO_TABLE
            if what == steps_.MOVE and table == NO_TABLE:
                continue
            if kind == DREW:
                self.returned_by, self.known = NOBODY, 0
            known = self.known if tables and seat == self.returned_by else 0
            steps.append((what, seat, UNSEEN if card == NONE else card, table, held[seat], known))
            places.append(at)
            held[seat] += 1 if what == steps_.COMES_IN else 0 if what == steps_.MOVE else -1
            if kind == RETURNED:
                self.returned_by, self.known = seat, self.known + 1
        self.steps = np.array(steps, np.int64).reshape(-1, 6)
        self.places = np.array(places, np.int64)

    def sample(
        self, ends: NDArray[Any], particles: int, count: int, rng: np.random.Generator, likelihoods: Any = None
    ) -> NDArray[np.int8] | None:
        """`count` stories, each with a card for every step."""
        stories, weights = np.zeros((particles, len(self.steps)), np.int8), np.zeros(particles)
        given = _NO_LIKELIHOODS if likelihoods is None else likelihoods
        if not steps_.kernel()(self.steps, self.deck, given, ends, rng.bit_generator.random_raw(1), stories, weights):
            return None
        return stories[systematic(weights, count, rng)]

    def any_story(self, ends: NDArray[Any], rng: np.random.Generator) -> NDArray[np.int8] | None:
        return next((found for size in _PARTICLES if (found := self.sample(ends, size, 1, rng)) is not None), None)

    def deal(self, states: NDArray[Any], stories: NDArray[np.int8]) -> None:
        """Give each record the hands and the deck that its story ends with."""
        what, who = self.steps[:, steps_.WHAT], self.steps[:, steps_.WHO]
        change = np.where(what == steps_.COMES_IN, 1, np.where(what == steps_.MOVE, 0, -1))
        cards = (stories[:, :, None] == np.arange(CHARACTERS)).astype(np.float32)
        states["hands"] = ((who == np.arange(MAX_SEATS)[:, None]) * change).astype(np.float32) @ cards
        states["deck"] = states["copies"][:, None] - states["face_up"] - states["hands"].sum(axis=1)

    def told(self, stories: NDArray[np.int8]) -> Rows:
        """The events of each story, with the cards that were not seen."""
        events = np.repeat(self.events[None], len(stories), axis=0)
        unseen = (self.steps[:, steps_.CARD] == UNSEEN) & (self.steps[:, steps_.WHAT] != steps_.MOVE)
        events[:, self.places[unseen], event.CARD] = stories[:, unseen]
        events[:, self.places[unseen], event.AUDIENCE] = [only(seat) for seat in self.steps[unseen, steps_.WHO]]
        for seat in range(MAX_SEATS):  # a hand is dealt in the order of its cards
            dealt = (self.events[:, event.KIND] == DEALT) & (self.events[:, event.SEAT] == seat)
            events[:, dealt, event.CARD] = np.sort(events[:, dealt, event.CARD], axis=1)
        return events


def _ends(states: NDArray[Any], seats: range | list[int]) -> NDArray[np.int64]:
    ends, hands = np.full(MAX_SEATS, UNSEEN), states["hands"][0].tolist()
    for seat in seats:
        ends[seat] = NUMBER_OF[tuple(card for card in range(CHARACTERS) for _ in range(hands[seat][card]))]
    return ends


def _is_whole(states: NDArray[Any], events: Rows) -> bool:
    return bool(len(events) == states["event_count"][0] - states["first_event"][0])


def mend_deal(evidence: Evidence) -> None:
    """Only a card that was seen to go into the deck can rule a deal out."""
    states, seat, events = evidence.present, evidence.seat, evidence.events
    kinds = events[:, event.KIND]
    if not ((kinds == SHOWED) | ((kinds == RETURNED) & (events[:, event.CARD] != NONE))).any():
        return
    if not _is_whole(states, events):
        return
    steps, rng = _Steps(states, events), np.random.default_rng(int(states["rng"][0]))
    for _ in range(_DEALS):
        if steps.sample(_ends(states, range(MAX_SEATS)), _PARTICLES[0], 1, rng) is not None:
            return
        evidence.game.kernels.resample(states, seat)
    if (story := steps.any_story(_ends(states, [seat]), rng)) is not None:
        steps.deal(states, story)


def infer(
    evidence: Evidence, chances: Chances, particles: int, count: int, rng: np.random.Generator, kept: dict[Any, Any]
) -> Worlds | None:
    present, ends = evidence.present, _ends(evidence.present, [evidence.seat])
    plain = _Steps(present, evidence.events)
    if (story := plain.any_story(ends, rng)) is None:
        return None
    _weigh_moves(evidence, plain.told(story)[0], chances, kept)
    firsts = np.cumsum([0, *map(len, kept.values())]).tolist()
    steps = _Steps(present, evidence.events, dict(zip(kept, firsts, strict=False)))
    likelihoods = np.concatenate([np.zeros((0, HANDS, RETURNS)), *kept.values()])
    if (stories := steps.sample(ends, particles, count, rng, likelihoods)) is None:
        return None
    states = take_records(present, np.zeros(count, np.int64))
    steps.deal(states, stories)
    last_returns = np.flatnonzero(steps.steps[:, steps_.WHAT] == steps_.RETURNED)[::-1][: steps.known]
    states["returned"] = (stories[:, last_returns, None] == np.arange(CHARACTERS)).sum(axis=1)
    states["returned_by"] = steps.returned_by
    return states, steps.told(stories)


def _weigh_moves(evidence: Evidence, story: Rows, chances: Chances, kept: dict[int, Any]) -> None:
    """Add to `kept`, by its first event, each rival's move's chance with every hand and set of returned cards.

    The rules play one story that fits, which gives the public part of each position.
    """
    assert evidence.opening is not None
    states, move, rows = copy_records(evidence.opening), evidence.game.kernels.move, story.tolist()
    s, start = states[0], int(states["first_event"][0])
    at = int(s["event_count"]) - start
    s["hands"] = 0
    for _, seat, _, card, *_ in rows[:at]:
        s["hands"][seat, card] += 1
    move(states, REFRESH)
    draws = [(place, row[event.CARD]) for place, row in enumerate(rows) if row[event.KIND] == DREW][::-1]
    asked = []
    while at < len(rows) and rows[at][event.KIND] != event.FORFEITURE:
        action = _action(s, rows, at)
        if rows[at][event.SEAT] != evidence.seat and at not in kept:
            unseen = rows[at][event.KIND] == RETURNED and evidence.events[at, event.CARD] == NONE
            actions = range(FIRST_RETURN, FIRST_RETURN + CHARACTERS) if unseen else [action]
            asked.append((at, list(actions), *_with_every_hand(states, evidence.events[:at])))
        while draws and draws[-1][0] < at:
            draws.pop()
        coming = [card for _, card in draws[-MAX_DRAWS:]]
        s["draws"][: len(coming)], s["draws_left"] = coming, len(coming)
        at = move(states, action)[1] - start
        assert at > 0
    for at, actions, records, hands, returns in asked:
        kept[at] = np.zeros((len(actions), HANDS, RETURNS))
        kept[at][:, hands, returns] = chances(records)[:, actions].T


def _with_every_hand(states: NDArray[Any], seen: Rows) -> tuple[NDArray[Any], Any, Any]:
    """The position with each hand that the seat to act could have, and each set of cards that it could know."""
    s, seat = states[0], int(states["to_act"][0])
    held, known = int(s["hands"][seat].sum()), int(s["returned"].sum()) * (s["returned_by"] == seat)
    sets = (np.arange(FIRST[size], FIRST[size + 1]) for size in (held, known))
    hands, returns = (each.ravel() for each in np.meshgrid(*sets))
    possible = (COUNTS[hands] + COUNTS[returns] + s["face_up"] <= s["copies"]).all(axis=1)
    hands, returns = hands[possible], returns[possible]
    position = copy_records(states)
    event.refill_ring(position[0], seen)  # the story's own cards must not show in a history
    records = take_records(position, np.zeros(len(hands), np.int64))
    records["hands"][:, seat], records["returned"] = COUNTS[hands], COUNTS[returns]
    return records, hands, returns


def _action(s: Any, rows: list[list[int]], at: int) -> int:
    """The move that starts with this event."""
    kind, seat, target, card = rows[at + (rows[at][event.KIND] == event.CAUGHT)][: event.NUMBER]
    if kind in (PASSED, event.CHALLENGED):
        return PASS if kind == PASSED else CHALLENGE
    if kind == BLOCKED:
        return FIRST_BLOCK + BLOCKERS.index(card)
    if kind in (SHOWED, LOST, RETURNED):
        return (FIRST_RETURN if kind == RETURNED else FIRST_REVEAL) + card
    return kind - DECLARED if target == NONE else targeted(kind - DECLARED, place_of(s, seat, target))
