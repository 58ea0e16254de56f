"""Coup's vocabulary: cards, actions, move ids, phases, events, and the fields of a table's record."""

import numpy as np

from bluff_envs.engine.events import FIRST_GAME_EVENT
from bluff_envs.engine.setup import MAX_DRAWS
from bluff_envs.engine.state import MAX_SEATS

CARDS = ("duke", "assassin", "captain", "ambassador", "contessa")
DUKE, ASSASSIN, CAPTAIN, AMBASSADOR, CONTESSA = range(5)
NO_CARD = -1
CHARACTERS = len(CARDS)
COPIES = 3  # by default, and the most that an observation counts
MAX_COPIES = 10
EXCHANGED = 2
HAND_SIZE = 2

STARTING_COINS = 2  # by default
MAX_COINS = 12  # tax on nine, and the most that an observation counts
HOUSE_RULES = {
    "coup_cost": (7, "the price of a coup"),
    "assassination_cost": (3, "the price of an assassination"),
    "forced_coup": (10, "a turn that starts with so many coins must be a coup"),
    "income_gain": (1, "coins from income"),
    "foreign_aid_gain": (2, "coins from foreign aid"),
    "tax_gain": (3, "coins from tax"),
    "steal_gain": (2, "the most coins that a steal takes"),
}
"""Options, each with its default and its meaning."""
MAX_PRICE = 30

ACTIONS = ("income", "foreign_aid", "tax", "exchange", "steal", "assassinate", "coup")
INCOME, FOREIGN_AID, TAX, EXCHANGE, STEAL, ASSASSINATE, COUP = range(7)
CLAIMS = (NO_CARD, NO_CARD, DUKE, AMBASSADOR, CAPTAIN, ASSASSIN, NO_CARD)

# Move ids. The four actions without a target keep their numbers. The others have one id for each living opponent,
# counted clockwise from the actor.
TARGETS = MAX_SEATS - 1
FIRST_TARGETED = STEAL
PASS = FIRST_TARGETED + 3 * TARGETS
CHALLENGE = PASS + 1
FIRST_BLOCK = CHALLENGE + 1
BLOCKERS = (DUKE, CAPTAIN, AMBASSADOR, CONTESSA)
BLOCK_DUKE, BLOCK_CAPTAIN, BLOCK_AMBASSADOR, BLOCK_CONTESSA = range(FIRST_BLOCK, FIRST_BLOCK + len(BLOCKERS))
FIRST_REVEAL = FIRST_BLOCK + len(BLOCKERS)
FIRST_RETURN = FIRST_REVEAL + CHARACTERS

# What the seat to act is being asked.
PHASES = ("action", "challenge_action", "block", "challenge_block", "prove", "penalty", "hit", "return")
(
    ASK_ACTION,
    ASK_CHALLENGE_ACTION,
    ASK_BLOCK,
    ASK_CHALLENGE_BLOCK,
    ASK_PROOF,  # the claimant picks a card to answer a challenge
    ASK_PENALTY,  # a wrong challenger picks a card to lose
    ASK_HIT,  # the target of an assassination or a coup picks a card to lose
    ASK_RETURN,
) = range(len(PHASES))

# Events. Declaring an action is the event DECLARED + that action.
DECLARED = FIRST_GAME_EVENT
_AFTER_ACTIONS = DECLARED + len(ACTIONS)
DEALT, PASSED, BLOCKED, SHOWED, LOST, DREW, RETURNED, GAINED, STOLE, REFUNDED = range(
    _AFTER_ACTIONS, _AFTER_ACTIONS + 10
)

_BY_SEAT = (MAX_SEATS,)
_BY_SEAT_AND_CARD = (MAX_SEATS, CHARACTERS)

FIELDS = [
    # The cards and coins. The deck has no order, since every draw is random.
    ("hands", np.int32, _BY_SEAT_AND_CARD),
    ("influence", np.int32, _BY_SEAT),  # cards held, not counting the two extra ones of an exchange
    ("lost", np.int32, (MAX_SEATS, HAND_SIZE)),
    ("lost_count", np.int32, _BY_SEAT),
    ("face_up", np.int32, (CHARACTERS,)),
    ("deck", np.int32, (CHARACTERS,)),
    ("coins", np.int32, _BY_SEAT),
    ("draws", np.int32, (MAX_DRAWS,)),  # a setup's next cards, the next one last
    ("draws_left", np.int32),
    # The turn.
    ("turns", np.int32),
    ("phase", np.int32),
    ("actor", np.int32),
    ("action", np.int32),
    ("target", np.int32),
    ("claimant", np.int32),
    ("claim", np.int32),
    ("challenger", np.int32),
    ("returns_left", np.int32),
    # What the players remember. Only memory.py writes these, and no rule depends on them.
    ("returned", np.int32, (CHARACTERS,)),
    ("returned_by", np.int32),
    ("claims", np.int32, _BY_SEAT_AND_CARD),
    ("passed_up", np.int32, _BY_SEAT_AND_CARD),
    ("skipped_tax", np.int32, _BY_SEAT),
    ("exchanges", np.int32, _BY_SEAT),
    ("chances", np.int32, _BY_SEAT),
    ("challenges", np.int32, _BY_SEAT),
    ("caught", np.int32, _BY_SEAT),
    ("proved", np.int32, _BY_SEAT),
]
