"""A game with no bots, no setup and uneven payouts, which often ends before the later seats have moved."""

import numpy as np

from bluff_envs.engine import Field, Game, Layout, Option, below, finish, rule

TAKE, LEAVE = range(2)


@rule
def deal(s):
    s.pot = 1 + below(s, 4)


@rule
def begin(s):
    pass


@rule
def legal(s):
    s.legal[TAKE] = 1
    s.legal[LEAVE] = s.to_act < s.num_players - 1 and not s.hasty


@rule
def play(s, move):
    if move == LEAVE:
        s.to_act += 1
        return
    for seat in range(s.num_players):
        s.payout[seat] = s.pot * 2.5 if seat == s.to_act else -seat - 1.0
    finish(s, s.to_act)


@rule
def observe(s, seat, o):
    o.pot = s.pot
    o.seat = seat


@rule
def resample(s, seat):
    pass


POT = Game(
    name="small_pot",
    version=3,
    rules="Take the pot, or leave it to the next seat.",
    players=[2, 3],
    default_players=3,
    options=[Option("hasty", False, "the first seat must take the pot")],
    cards=(),
    moves=("take", "leave"),
    events=(),
    state=[("pot", np.int32)],
    observation=Layout([Field("pot", "its size", high=4), Field("seat", "the observer's", high=2)]),
    deal=deal,
    begin=begin,
    legal=legal,
    play=play,
    observe=observe,
    resample=resample,
    snapshot=lambda s: {"pot": int(s.pot)},
    conceal=lambda position, seat: {},
)
