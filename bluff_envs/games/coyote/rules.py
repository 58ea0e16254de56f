"""The rules of Coyote and its Trickster variant, in the order of a round. `rules.txt` has them in words."""

import numpy as np

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.events import CAUGHT, CHALLENGED, NONE, UPHELD, all_but, emit, mark_claim, only
from bluff_envs.engine.randomness import below, shuffle
from bluff_envs.engine.state import MAX_SEATS, NOBODY, State, eliminate, next_living
from bluff_envs.games.coyote import memory
from bluff_envs.games.coyote.state import (
    ASK_AFTER_COYOTE,
    ASK_AFTER_PEEK,
    ASK_DISCARD,
    ASK_OPENING,
    ASK_POINT,
    ASK_TURN,
    BID,
    CHALLENGE,
    CLOSED,
    COYOTE,
    DEALT,
    DECK_SIZE,
    DISCARD_CLOSED,
    DISCARD_OPEN,
    DISCARDED_CLOSED,
    DISCARDED_OPEN,
    GUESS_SHOWN,
    HIGHEST_BID,
    NEW_ROUND,
    NO_BID,
    NO_CARD,
    OPENED,
    PEEK,
    PEEK_CARDS,
    PEEKED,
    PLAYED_COYOTE,
    POINT_BIDDER,
    POINT_CHALLENGER,
    POINTED,
    QUESTION,
    RAISES,
    REPLACED,
    SHOWN,
    SHOWN_CENTRE,
    SHOWN_EXTRA,
    TOOK_COYOTE,
    TOTALLED,
    TRICKSTER,
)
from bluff_envs.games.coyote.totals import cards_in_play, cards_seen, holds, total_of

# The start of a game and of a round


@rule
def starting_open(s: State) -> int:
    return 1 if s.variant == TRICKSTER else 2


@rule
def deal(s: State) -> None:
    for seat in range(s.num_players):
        s.open[seat] = starting_open(s)
        s.closed[seat] = PEEK_CARDS - starting_open(s)
    s.coyote_holder = NOBODY
    deal_round(s, below(s, int(s.num_players)))


@rule
def deal_round(s: State, start: int) -> None:
    for card in range(DECK_SIZE):
        s.deck[card] = card
    shuffle(s, s.deck, 0, DECK_SIZE)
    s.top = 0
    for seat in range(MAX_SEATS):
        s.cards[seat] = take_from_deck(s) if s.alive[seat] else NO_CARD
    s.centre = take_from_deck(s)
    s.round_number += 1
    open_bidding(s, start)


@rule
def open_bidding(s: State, start: int) -> None:
    for seat in range(MAX_SEATS):
        s.peeked[seat] = 0
        s.guess[seat] = NOBODY
    s.extra = NO_CARD
    s.bid = NO_BID
    s.bidder = s.challenger = NOBODY
    s.shown = 0
    memory.note_round(s)
    ask(s, start, ASK_OPENING)


@rule
def begin(s: State) -> None:
    emit(s, NEW_ROUND, s.to_act, NONE, NONE, s.round_number)
    for seat in range(s.num_players):
        if s.alive[seat]:
            emit(s, DEALT, seat, NONE, s.cards[seat], NONE, all_but(seat))


@rule
def take_from_deck(s: State) -> int:
    s.top += 1
    return int(s.deck[s.top - 1])


# Moves


@rule
def legal(s: State) -> None:
    if s.phase == ASK_POINT:
        s.legal[POINT_BIDDER] = s.legal[POINT_CHALLENGER] = 1
    elif s.phase == ASK_DISCARD:
        s.legal[DISCARD_OPEN] = s.legal[DISCARD_CLOSED] = 1
    else:
        room = HIGHEST_BID - s.bid
        for move in range(RAISES):
            s.legal[move] = np.int8(move) < np.int8(room)  # narrow numbers are compared 32 at a time
        s.legal[CHALLENGE] = s.phase == ASK_TURN
        if room > 0:
            s.legal[PEEK] = (s.phase == ASK_TURN or s.phase == ASK_AFTER_COYOTE) and s.open[s.to_act] > 0
            s.legal[COYOTE] = s.phase == ASK_TURN and s.to_act == s.coyote_holder and s.extra == NO_CARD


@rule
def play(s: State, move: int) -> None:
    if move < RAISES:
        bid(s, s.bid + move + 1)
    elif move == PEEK:
        peek(s)
    elif move == COYOTE:
        play_coyote(s)
    elif move == CHALLENGE:
        challenge(s)
    elif s.phase == ASK_POINT:
        point(s, s.bidder if move == POINT_BIDDER else s.challenger)
    else:
        discard(s, move == DISCARD_OPEN)


@rule
def ask(s: State, seat: int, phase: int) -> None:
    s.to_act = seat
    s.phase = phase


@rule
def bid(s: State, amount: int) -> None:
    emit(s, BID, s.to_act, NONE, NONE, amount)
    mark_claim(s, amount > total_of(cards_in_play(s)))
    memory.note_bid(s, amount)
    s.bid = amount
    s.bidder = s.to_act
    ask(s, next_living(s, s.to_act), ASK_TURN)


@rule
def peek(s: State) -> None:
    seat = s.to_act
    s.open[seat] -= 1
    s.closed[seat] += 1
    s.peeked[seat] = 1
    emit(s, PEEKED, seat, NONE, s.centre, NONE, only(seat))
    ask(s, seat, ASK_AFTER_PEEK)


@rule
def play_coyote(s: State) -> None:
    s.extra = take_from_deck(s)
    emit(s, PLAYED_COYOTE, s.to_act, NONE, s.extra, NONE, only(s.to_act))
    ask(s, s.to_act, ASK_AFTER_COYOTE)


@rule
def challenge(s: State) -> None:
    s.challenger = s.to_act
    emit(s, CHALLENGED, s.challenger, s.bidder)
    ask_next_guess(s)


@rule
def point(s: State, at: int) -> None:
    s.guess[s.to_act] = at
    emit(s, POINTED, s.to_act, at, NONE, NONE, only(s.to_act))
    ask_next_guess(s)


@rule
def ask_next_guess(s: State) -> None:
    """In Trickster everyone between the challenger and the bidder guesses: the bidder sits just before."""
    seat = next_living(s, s.to_act)
    if s.variant == TRICKSTER and seat != s.bidder:
        ask(s, seat, ASK_POINT)
    else:
        showdown(s)


# The showdown


@rule
def showdown(s: State) -> None:
    s.shown = 1
    cards = cards_in_play(s)
    show_cards(s, cards)
    memory.note_showdown(s)
    upheld = total_of(cards) >= s.bid
    winner, loser = (s.bidder, s.challenger) if upheld else (s.challenger, s.bidder)
    emit(s, UPHELD if upheld else CAUGHT, s.bidder, s.challenger)
    open_peek_card(s, winner)
    for seat in range(s.num_players):
        if s.guess[seat] != NOBODY:
            emit(s, GUESS_SHOWN, seat, s.guess[seat])
            if s.guess[seat] == winner:
                open_peek_card(s, seat)
            else:
                close_peek_card(s, seat)
    ask(s, loser, ASK_DISCARD)
    if s.open[loser] == 0 or s.closed[loser] == 0:
        discard(s, s.open[loser] > 0)


@rule
def show_cards(s: State, cards: int) -> None:
    for seat in range(s.num_players):
        if s.alive[seat]:
            emit(s, SHOWN, seat, NONE, s.cards[seat])
    emit(s, SHOWN_CENTRE, NONE, NONE, s.centre)
    if s.extra != NO_CARD:
        emit(s, SHOWN_EXTRA, s.coyote_holder, NONE, s.extra)
    if holds(cards, QUESTION):
        emit(s, REPLACED, NONE, NONE, s.deck[s.top])
    emit(s, TOTALLED, NONE, NONE, NONE, total_of(cards))


@rule
def open_peek_card(s: State, seat: int) -> None:
    if s.closed[seat] > 0:
        s.closed[seat] -= 1
        s.open[seat] += 1
        emit(s, OPENED, seat)


@rule
def close_peek_card(s: State, seat: int) -> None:
    if s.open[seat] > 0:
        s.open[seat] -= 1
        s.closed[seat] += 1
        emit(s, CLOSED, seat)


@rule
def discard(s: State, an_open_one: bool) -> None:
    loser = int(s.to_act)
    if an_open_one:
        s.open[loser] -= 1
    else:
        s.closed[loser] -= 1
    emit(s, DISCARDED_OPEN if an_open_one else DISCARDED_CLOSED, loser)
    if s.open[loser] + s.closed[loser] == 0:
        eliminate(s, loser)
    if s.to_act == NOBODY:
        return
    s.coyote_holder = NOBODY
    if s.variant == TRICKSTER and s.alive[loser]:
        s.coyote_holder = loser
        emit(s, TOOK_COYOTE, loser)
    deal_round(s, loser if s.alive[loser] else next_living(s, loser))
    begin(s)


@rule
def resample(s: State, seat: int) -> None:
    """Shuffle all the cards that `seat` cannot see, deal them to the hidden places, and redraw others' guesses."""
    if s.shown or seat == NOBODY:
        replaced = s.shown and holds(cards_in_play(s), QUESTION)  # then the top card has been seen
        first = s.top + (1 if replaced else 0)
        _sort(s, first)
        shuffle(s, s.deck, first, DECK_SIZE)
        return
    seen = cards_seen(s, seat)[0]
    s.top = DECK_SIZE
    for card in range(DECK_SIZE):
        s.deck[card] = NO_CARD  # the old deal leaves no trace
    for card in range(DECK_SIZE):
        if not holds(seen, card):
            s.top -= 1
            s.deck[s.top] = card
    shuffle(s, s.deck, int(s.top), DECK_SIZE)
    if s.alive[seat]:
        s.cards[seat] = take_from_deck(s)
    if not s.peeked[seat]:
        s.centre = take_from_deck(s)
    if s.extra != NO_CARD and seat != s.coyote_holder:
        s.extra = take_from_deck(s)
    for other in range(s.num_players):
        if other != seat and s.guess[other] != NOBODY:
            s.guess[other] = s.bidder if below(s, 2) else s.challenger


@rule
def _sort(s: State, first: int) -> None:
    """Put the rest of the deck in order, so that a shuffle keeps no trace of how it lay."""
    for place in range(first, DECK_SIZE):
        for other in range(place + 1, DECK_SIZE):
            if s.deck[other] < s.deck[place]:
                s.deck[place], s.deck[other] = s.deck[other], s.deck[place]
