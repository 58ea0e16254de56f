"""What one seat knows of a game of Coyote.

Per-seat fields have six places: the observer, then the other living seats clockwise. Those who are out drop away, so
the end of a six-player game looks like a small game. memory.py defines leaps and margins.
"""

from typing import Any

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State, count_living, place_of, seat_at
from bluff_envs.games.coyote.state import (
    DECK_SIZE,
    HIGHEST_BID,
    LOWEST_BID,
    MAX0,
    NO_BID,
    NO_CARD,
    PEEK_CARDS,
    PHASES,
    QUESTION,
    TRICKSTER,
    VALUE,
)
from bluff_envs.games.coyote.totals import cards_in_play, cards_seen, estimate, total_of
from bluff_envs.games.places import has_place

_SEATS = (MAX_SEATS,)
_TOTAL: dict[str, Any] = {"low": LOWEST_BID, "high": HIGHEST_BID, "unit": 32}
_CARD: dict[str, Any] = {"low": -10, "high": 20, "unit": 8}
_OVER: dict[str, Any] = {"low": -32, "high": 48, "unit": 16}
_MARGIN: dict[str, Any] = {"low": -24, "high": 24, "unit": 8}
_BITS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32)  # testing each bit would branch
_SPECIAL = np.array([(card == QUESTION) - (card == MAX0) for card in (*range(DECK_SIZE), NO_CARD)], np.float32)
_RAISES_TOLD = (0, 1, 2, 4, 6, 9, 13)
_ROOM_FROM, _ROOM_STEP, _ROOM_STEPS = -15, 3, 26

OBSERVATION = Layout(
    [
        Field("trickster", "1 in the Trickster variant"),
        Field("num_players", "the size of the table", high=MAX_SEATS),
        Field("round_number", "the round, from 1", high=18, unit=8),
        Field("to_act", "1 if the observer is to act"),
        Field("phase", f"one-hot, what is being asked: {', '.join(PHASES)}", (len(PHASES),)),
        Field(
            "seen", "1 for each card in play that the observer sees: -10, -5, 0 to 10, 15, 20, ?, max0", (DECK_SIZE,)
        ),
        Field("unknown", "how many cards that it cannot see will count", high=4, unit=2),
        Field("centre", "the value of the centre card, once seen", **_CARD),
        Field("extra_played", "1 once the Coyote's extra card is on the table"),
        Field("extra", "its value, once seen", **_CARD),
        Field("seen_total", "the total of the cards seen", **_TOTAL),
        Field("expected", "the total to expect, from the cards alone", **_TOTAL),
        Field("spread", "roughly the standard deviation of that total", high=32, unit=8),
        Field("bid", "the standing bid, or -16 before the first", low=NO_BID, high=HIGHEST_BID, unit=32),
        Field("room", "`expected` minus `bid`", low=-32, high=32, unit=8),
        Field("room_in_spreads", "`room` over `spread`", low=-3, high=3, unit=1),
        Field("room_steps", "`room` as weights on the two nearest of -15, -12, ... 60", (_ROOM_STEPS,)),
        Field("own_guess", "one-hot, the observer's guess: bidder, challenger", (2,)),
        Field("bidder", "one-hot, who made the standing bid", _SEATS),
        Field("challenger", "one-hot, who challenged it", _SEATS),
        Field("bidder_lives", "the bidder's `lives`", high=PEEK_CARDS, unit=2),
        Field("bidder_peeked", "the bidder's `peeked`"),
        Field("bidder_holder", "the bidder's `holder`"),
        Field("bidder_raise", "the bidder's `last_raise`", high=24, unit=8),
        Field("bidder_leapt", "1 if the standing bid was a leap"),
        Field("bidder_over", "the bidder's `bid_over`", **_OVER),
        Field("bidder_leap_margin", "the bidder's `leap_margin`", **_MARGIN),
        Field("bidder_boldest_leap", "the bidder's `boldest_leap`", **_MARGIN),
        Field("alive", "1 for each place that holds a living seat", _SEATS),
        Field("lives", "peek cards, open and closed", _SEATS, high=PEEK_CARDS, unit=2),
        Field("open", "open peek cards", _SEATS, high=PEEK_CARDS, unit=2),
        Field("holder", "1 for the holder of the Coyote card", _SEATS),
        Field("card", "the value of the seat's card, where seen; 0 for ? and max0", _SEATS, **_CARD),
        Field("special", "1 if that card is ?, and -1 if it is max0", _SEATS, low=-1),
        Field("peeked", "1 if it has seen the centre card this round", _SEATS),
        Field("bids", "its bids this round", _SEATS, high=8, unit=2),
        Field("bid_over", "its last bid, minus the number cards that both it and the observer see", _SEATS, **_OVER),
        Field("last_raise", "by how much that bid raised; 0 for an opening bid", _SEATS, high=24, unit=8),
        Field("leaps", "its leaps this round", _SEATS, high=2, unit=1),
        Field("leap_over", "its last leap, measured like `bid_over`", _SEATS, **_OVER),
        Field("leap_rate", "the share of its bids in earlier rounds that were leaps", _SEATS),
        Field("leap_margin", "the mean margin of its last leap of each earlier round", _SEATS, **_MARGIN),
        Field("boldest_leap", "the highest of those margins", _SEATS, **_MARGIN),
        Field("challenges", "its challenges in earlier rounds", _SEATS, high=8, unit=4),
        Field("challenge_margin", "the mean margin of the bids that it challenged", _SEATS, **_MARGIN),
        Field("boldest_pass", "the highest margin among the last bids that it raised over", _SEATS, **_MARGIN),
        Field("table_leap_margin", "`leap_margin` over all other seats, living or out", **_MARGIN),
        Field("table_challenge_margin", "`challenge_margin` over all other seats", **_MARGIN),
    ]
)

SECRETS = Layout(
    [
        Field("cards", "the values of the observer's card, the centre card and the extra card", (3,), **_CARD),
        Field("specials", "for each of those, 1 if it is ?, and -1 if it is max0", (3,), low=-1),
        Field("total", "the true total", **_TOTAL),
        Field("surprise", "the true total minus the observer's `expected`", **_MARGIN),
        Field("room", "the true total minus the standing bid", **_MARGIN),
        Field("holds", f"1 if `room` is at least each of {_RAISES_TOLD}", (len(_RAISES_TOLD),)),
        Field("guesses", "1 for a guess of the bidder, -1 of the challenger", _SEATS, low=-1),
    ]
)


@rule
def observe(s: State, seat: int, o: Any) -> None:
    o.trickster = s.variant == TRICKSTER
    o.num_players = s.num_players
    o.round_number = s.round_number
    o.to_act = s.to_act == seat
    if s.to_act != NOBODY:
        o.phase[s.phase] = 1
    if s.guess[seat] != NOBODY:
        o.own_guess[0 if s.guess[seat] == s.bidder else 1] = 1
    _observe_cards(s, seat, o)

    shared = -VALUE[s.cards[seat]]
    for other in range(MAX_SEATS):
        shared += VALUE[s.cards[other]]  # NO_CARD indexes the last value, which is 0
    for place in range(count_living(s) + 1 - s.alive[seat]):
        _observe_seat(s, seat_at(s, seat, place), place, shared, o)
    if has_place(s, seat, s.coyote_holder):
        o.holder[place_of(s, seat, s.coyote_holder)] = 1
    if has_place(s, seat, s.challenger):
        o.challenger[place_of(s, seat, s.challenger)] = 1
    if has_place(s, seat, s.bidder):
        _observe_bidder(place_of(s, seat, s.bidder), o)
    o.table_leap_margin = s.table_leap_margin[seat]
    o.table_challenge_margin = s.table_challenge_margin[seat]


@rule
def _observe_cards(s: State, seat: int, o: Any) -> None:
    seen, unknown = (cards_in_play(s), 0) if s.shown else cards_seen(s, seat)
    for card in range(DECK_SIZE):
        o.seen[card] = _BITS[seen >> card // 8 * 8 & 255, card % 8]
    o.unknown = unknown
    if s.shown or s.peeked[seat]:
        o.centre = VALUE[s.centre]
    if s.extra != NO_CARD:
        o.extra_played = 1
        if s.shown or seat == s.coyote_holder:
            o.extra = VALUE[s.extra]
    expected, spread = estimate(seen, unknown)
    room = expected - s.bid
    o.seen_total = total_of(seen)
    o.expected = expected
    o.spread = spread
    o.bid = s.bid
    o.room = room
    o.room_in_spreads = room / max(spread, 1.0)
    steps = min(max((room - _ROOM_FROM) / _ROOM_STEP, 0.0), _ROOM_STEPS - 1.0)
    step = min(int(steps), _ROOM_STEPS - 2)
    o.room_steps[step] = 1 - (steps - step)
    o.room_steps[step + 1] = steps - step


@rule
def _observe_seat(s: State, seat: int, place: int, others_total: int, o: Any) -> None:
    """Flags are multiplied in, since a branch that goes either way costs more than all the rest."""
    card = s.cards[seat] if place > 0 or s.shown else NO_CARD
    shared = others_total - VALUE[card] * (place > 0)
    o.card[place] = VALUE[card]
    o.special[place] = _SPECIAL[card]
    o.alive[place] = s.alive[seat]
    o.lives[place] = s.open[seat] + s.closed[seat]
    o.open[place] = s.open[seat]
    o.peeked[place] = s.peeked[seat]
    o.bids[place] = s.bids[seat]
    o.bid_over[place] = (s.last_bid[seat] - shared) * s.has_bid[seat]
    o.last_raise[place] = s.last_raise[seat]
    o.leaps[place] = s.leaps[seat]
    o.leap_over[place] = (s.last_leap[seat] - shared) * s.has_leapt[seat]
    o.leap_rate[place] = s.leap_rate[seat]
    o.leap_margin[place] = s.leap_margin[seat]
    o.boldest_leap[place] = s.boldest_leap[seat]
    o.challenges[place] = s.challenges[seat]
    o.challenge_margin[place] = s.challenge_margin[seat]
    o.boldest_pass[place] = s.boldest_pass[seat]


@rule
def _observe_bidder(place: int, o: Any) -> None:
    o.bidder[place] = 1
    o.bidder_lives = o.lives[place]
    o.bidder_peeked = o.peeked[place]
    o.bidder_holder = o.holder[place]
    o.bidder_raise = o.last_raise[place]
    o.bidder_leapt = o.last_raise[place] != 1
    o.bidder_over = o.bid_over[place]
    o.bidder_leap_margin = o.leap_margin[place]
    o.bidder_boldest_leap = o.boldest_leap[place]


@rule
def observe_secrets(s: State, seat: int, o: Any) -> None:
    for index, card in enumerate((s.cards[seat], s.centre, s.extra)):
        o.cards[index] = VALUE[card]
        o.specials[index] = _SPECIAL[card]
    total = total_of(cards_in_play(s))
    o.total = total
    o.room = total - s.bid
    seen, unknown = cards_seen(s, seat)
    o.surprise = total - estimate(seen, unknown)[0]
    for index, amount in enumerate(_RAISES_TOLD):
        o.holds[index] = total >= s.bid + amount
    for other in range(s.num_players):
        if s.guess[other] != NOBODY:
            o.guesses[place_of(s, seat, other)] = 1 if s.guess[other] == s.bidder else -1
