"""What Coyote players remember, kept up for the observation. All of it is public.

A *leap* is a bid that was chosen freely: an opening bid, or a raise of more than one. A *margin* is a bid minus the
total that the player could expect. That depends on cards which others cannot see, so it is noted only at the showdown.
"""

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.state import MAX_SEATS, State
from bluff_envs.games.coyote.state import NO_BID
from bluff_envs.games.coyote.totals import cards_seen, estimate


@rule
def note_round(s: State) -> None:
    for seat in range(MAX_SEATS):
        s.bids[seat] = s.leaps[seat] = s.has_bid[seat] = s.has_leapt[seat] = s.last_raise[seat] = 0


@rule
def note_bid(s: State, amount: int) -> None:
    seat = s.to_act
    s.bids[seat] += 1
    s.has_bid[seat] = 1
    s.last_bid[seat] = amount
    s.last_raise[seat] = 0 if s.bid == NO_BID else amount - s.bid
    if s.last_raise[seat] != 1:
        s.leaps[seat] += 1
        s.has_leapt[seat] = 1
        s.last_leap[seat] = amount


@rule
def note_showdown(s: State) -> None:
    for seat in range(s.num_players):
        if not s.bids[seat] and seat != s.challenger:
            continue
        seen, unknown = cards_seen(s, seat)
        expected = estimate(seen, unknown)[0]
        s.past_bids[seat] += s.bids[seat]
        s.past_leaps[seat] += s.leaps[seat]
        if s.leaps[seat]:
            margin = s.last_leap[seat] - expected
            s.boldest_leap[seat] = max(s.boldest_leap[seat], margin) if s.leap_rounds[seat] else margin
            s.leap_rounds[seat] += 1
            s.leap_margins[seat] += margin
        if s.bids[seat] and s.last_raise[seat]:
            margin = s.last_bid[seat] - s.last_raise[seat] - expected
            s.boldest_pass[seat] = max(s.boldest_pass[seat], margin) if s.raise_rounds[seat] else margin
            s.raise_rounds[seat] += 1
        if seat == s.challenger:
            s.challenges[seat] += 1
            s.challenge_margins[seat] += s.bid - expected
    _take_means(s)


@rule
def _take_means(s: State) -> None:
    leaps, leap_margins, challenges, challenge_margins = 0, 0.0, 0, 0.0
    for seat in range(MAX_SEATS):
        leaps += s.leap_rounds[seat]
        leap_margins += s.leap_margins[seat]
        challenges += s.challenges[seat]
        challenge_margins += s.challenge_margins[seat]
    for seat in range(s.num_players):
        s.leap_rate[seat] = _mean(s.past_leaps[seat], s.past_bids[seat])
        s.leap_margin[seat] = _mean(s.leap_margins[seat], s.leap_rounds[seat])
        s.challenge_margin[seat] = _mean(s.challenge_margins[seat], s.challenges[seat])
        s.table_leap_margin[seat] = _mean(leap_margins - s.leap_margins[seat], leaps - s.leap_rounds[seat])
        s.table_challenge_margin[seat] = _mean(
            challenge_margins - s.challenge_margins[seat], challenges - s.challenges[seat]
        )


@rule
def _mean(total: float, count: int) -> float:
    return float(total / max(count, 1))
