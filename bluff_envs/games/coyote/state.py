"""Coyote's vocabulary: cards, move ids, phases, events, and the fields of a table's record."""

import numpy as np

from bluff_envs.engine.events import FIRST_GAME_EVENT, Card
from bluff_envs.engine.state import MAX_SEATS

NUMBERS = (-10, -5, *range(11), 15, 20)
CARDS: tuple[Card, ...] = (*NUMBERS, "?", "max0")
QUESTION, MAX0 = len(NUMBERS), len(NUMBERS) + 1
DECK_SIZE = len(CARDS)
NO_CARD = -1
VALUE = np.array([*NUMBERS, 0, 0])
"""What each card adds by itself. Number cards are in rising order, so the higher id is the higher card."""

VARIANTS = ("base", "trickster")
BASE, TRICKSTER = range(2)
PEEK_CARDS = 3

LOWEST_BID, HIGHEST_BID = -15, 80
NO_BID = LOWEST_BID - 1

# Move ids. Id k raises the standing bid by k + 1, and an opening bid counts from NO_BID.
RAISES = HIGHEST_BID - NO_BID
CHALLENGE, PEEK, COYOTE, DISCARD_OPEN, DISCARD_CLOSED, POINT_BIDDER, POINT_CHALLENGER = range(RAISES, RAISES + 7)

# What the seat to act is being asked.
PHASES = ("opening", "turn", "after_coyote", "after_peek", "point", "discard")
ASK_OPENING, ASK_TURN, ASK_AFTER_COYOTE, ASK_AFTER_PEEK, ASK_POINT, ASK_DISCARD = range(len(PHASES))

(
    NEW_ROUND,
    DEALT,
    BID,
    PEEKED,
    PLAYED_COYOTE,
    POINTED,
    SHOWN,
    SHOWN_CENTRE,
    SHOWN_EXTRA,
    REPLACED,
    TOTALLED,
    GUESS_SHOWN,
    OPENED,
    CLOSED,
    DISCARDED_OPEN,
    DISCARDED_CLOSED,
    TOOK_COYOTE,
) = range(FIRST_GAME_EVENT, FIRST_GAME_EVENT + 17)

_BY_SEAT = (MAX_SEATS,)

FIELDS = [
    # The cards. Those before `top` in `deck` have been dealt.
    ("cards", np.int32, _BY_SEAT),
    ("centre", np.int32),
    ("extra", np.int32),
    ("deck", np.int32, (DECK_SIZE,)),
    ("top", np.int32),
    ("open", np.int32, _BY_SEAT),
    ("closed", np.int32, _BY_SEAT),
    ("coyote_holder", np.int32),
    # The round.
    ("round_number", np.int32),
    ("phase", np.int32),
    ("bid", np.int32),
    ("bidder", np.int32),
    ("challenger", np.int32),
    ("peeked", np.int32, _BY_SEAT),
    ("guess", np.int32, _BY_SEAT),  # the seat pointed at
    ("shown", np.int32),  # 1 from the showdown on
    # What the players remember. Only memory.py writes these, and no rule depends on them.
    ("bids", np.int32, _BY_SEAT),
    ("last_bid", np.int32, _BY_SEAT),
    ("last_raise", np.int32, _BY_SEAT),  # 0 for an opening bid
    ("leaps", np.int32, _BY_SEAT),
    ("last_leap", np.int32, _BY_SEAT),
    ("past_bids", np.int32, _BY_SEAT),
    ("past_leaps", np.int32, _BY_SEAT),
    ("leap_rounds", np.int32, _BY_SEAT),
    ("leap_margins", np.float64, _BY_SEAT),
    ("boldest_leap", np.float64, _BY_SEAT),
    ("challenges", np.int32, _BY_SEAT),
    ("challenge_margins", np.float64, _BY_SEAT),
    ("raise_rounds", np.int32, _BY_SEAT),
    ("boldest_pass", np.float64, _BY_SEAT),
    # Worked out from those when they change, which is faster than in every observation.
    ("has_bid", np.int8, _BY_SEAT),
    ("has_leapt", np.int8, _BY_SEAT),
    ("leap_rate", np.float32, _BY_SEAT),
    ("leap_margin", np.float32, _BY_SEAT),
    ("challenge_margin", np.float32, _BY_SEAT),
    ("table_leap_margin", np.float32, _BY_SEAT),
    ("table_challenge_margin", np.float32, _BY_SEAT),
]
