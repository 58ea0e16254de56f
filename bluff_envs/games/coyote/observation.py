"""What one seat knows of a game of Coyote.

Per-seat fields have six places: the observer, then the other living seats clockwise. Those who are out drop away, so
the end of a six-player game looks like a small game. memory.py defines leaps and margins.
"""

from typing import Any

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.layout import Field, Layout
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State, count_living, next_living, place_of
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
from bluff_envs.games.coyote.totals import cards_in_play, cards_seen, estimate, holds, total_of

_SEATS = (MAX_SEATS,)
_TOTAL: dict[str, Any] = {"low": LOWEST_BID, "high": HIGHEST_BID, "unit": 32}
_CARD: dict[str, Any] = {"low": -10, "high": 20, "unit": 8}
_OVER: dict[str, Any] = {"low": -32, "high": 48, "unit": 16}
_MARGIN: dict[str, Any] = {"low": -24, "high": 24, "unit": 8}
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
        Field("own", "one-hot, the observer's card", (DECK_SIZE,)),
        Field("centre", "one-hot, the centre card", (DECK_SIZE,)),
        Field("extra", "one-hot, the Coyote's extra card", (DECK_SIZE,)),
        Field("total", "the true total", **_TOTAL),
        Field("room", "the true total minus the standing bid", low=-24, high=24, unit=8),
        Field("bid_holds", "1 if the total is at least the standing bid"),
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

    shared = 0
    for other in range(MAX_SEATS):
        shared += VALUE[s.cards[other]] * (other != seat)  # NO_CARD indexes the last value, which is 0
    other = seat
    for place in range(count_living(s) + 1 - s.alive[seat]):
        _observe_seat(s, other, place, shared, o)
        other = next_living(s, other)
    _observe_table(s, seat, o)


@rule
def _observe_cards(s: State, seat: int, o: Any) -> None:
    seen, unknown = (cards_in_play(s), 0) if s.shown else cards_seen(s, seat)
    for card in range(DECK_SIZE):
        o.seen[card] = holds(seen, card)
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
    shared = others_total
    card = s.cards[seat]
    if card != NO_CARD and (place > 0 or s.shown):
        o.card[place] = VALUE[card]
        o.special[place] = int(card == QUESTION) - int(card == MAX0)
        shared -= VALUE[card] if place > 0 else 0
    o.alive[place] = s.alive[seat]
    o.lives[place] = s.open[seat] + s.closed[seat]
    o.open[place] = s.open[seat]
    o.holder[place] = seat == s.coyote_holder
    o.peeked[place] = s.peeked[seat]
    o.challenger[place] = seat == s.challenger
    has_bid = s.bids[seat] > 0  # multiplying by a flag is faster than a branch that goes either way
    o.bids[place] = s.bids[seat]
    o.bid_over[place] = (s.last_bid[seat] - shared) * has_bid
    o.last_raise[place] = s.last_raise[seat] * has_bid
    o.leaps[place] = s.leaps[seat]
    o.leap_over[place] = (s.last_leap[seat] - shared) * (s.leaps[seat] > 0)
    o.leap_rate[place] = s.past_leaps[seat] / max(s.past_bids[seat], 1)
    o.leap_margin[place] = s.leap_margins[seat] / max(s.leap_rounds[seat], 1)
    o.boldest_leap[place] = s.boldest_leap[seat]
    o.challenges[place] = s.challenges[seat]
    o.challenge_margin[place] = s.challenge_margins[seat] / max(s.challenges[seat], 1)
    o.boldest_pass[place] = s.boldest_pass[seat]
    if seat == s.bidder:
        o.bidder[place] = 1
        o.bidder_lives = o.lives[place]
        o.bidder_peeked = o.peeked[place]
        o.bidder_holder = o.holder[place]
        o.bidder_raise = o.last_raise[place]
        o.bidder_leapt = s.last_raise[seat] != 1
        o.bidder_over = o.bid_over[place]
        o.bidder_leap_margin = o.leap_margin[place]
        o.bidder_boldest_leap = o.boldest_leap[place]


@rule
def _observe_table(s: State, seat: int, o: Any) -> None:
    leaps, leap_margins, challenges, challenge_margins = 0, 0.0, 0, 0.0
    for other in range(MAX_SEATS):
        counts = other != seat
        leaps += s.leap_rounds[other] * counts
        leap_margins += s.leap_margins[other] * counts
        challenges += s.challenges[other] * counts
        challenge_margins += s.challenge_margins[other] * counts
    o.table_leap_margin = leap_margins / max(leaps, 1)
    o.table_challenge_margin = challenge_margins / max(challenges, 1)


@rule
def observe_secrets(s: State, seat: int, o: Any) -> None:
    if s.cards[seat] != NO_CARD:
        o.own[s.cards[seat]] = 1
    o.centre[s.centre] = 1
    if s.extra != NO_CARD:
        o.extra[s.extra] = 1
    total = total_of(cards_in_play(s))
    o.total = total
    o.room = total - s.bid
    o.bid_holds = total >= s.bid
    for other in range(s.num_players):
        if s.guess[other] != NOBODY:
            o.guesses[place_of(s, seat, other)] = 1 if s.guess[other] == s.bidder else -1
