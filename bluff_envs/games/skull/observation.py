"""What one seat knows of a game of Skull."""

from typing import Any

from bluff_envs.engine import MAX_SEATS, Field, Layout, State, count_living, place_of, rule, seat_at
from bluff_envs.games.skull.rules import DISCS, IN_HAND, MOST, PHASES, POINTS, owns_skull

_SEATS = (MAX_SEATS,)
OBSERVATION = Layout(
    [
        Field("skull_at", "one-hot, the height of the observer's skull in its stack, from the bottom", (DISCS,)),
        Field("skull_depth", "one-hot, the same from the top", (DISCS,)),
        Field("skull_in_hand", "1 if it has its skull in hand"),
        Field("owns_skull", "1 if it has not lost its skull"),
        Field("num_players", "the size of the table", high=MAX_SEATS),
        Field("to_act", "1 if the observer is to act"),
        Field("phase", f"one-hot, what is being asked: {', '.join(PHASES)}", (len(PHASES),)),
        Field("on_table", "the discs that have been laid", high=MOST, unit=4),
        Field("bid", "the standing bid, or 0", high=MOST, unit=2),
        Field("to_flip", "the discs that the bidder must still turn up", high=MOST, unit=2),
        Field("bidders", "for each amount, 1 + the place of the seat that bid it this round", (MOST,), high=MAX_SEATS),
        Field("bidder", "one-hot, who made the standing bid", _SEATS),
        Field("starter", "one-hot, who started this round", _SEATS),
        Field("alive", "1 for each place that holds a living seat", _SEATS),
        Field("discs", "the discs that each seat owns", _SEATS, high=DISCS, unit=2),
        Field("points", "points", _SEATS, high=POINTS, unit=1),
        Field("laid", "the discs in its stack", _SEATS, high=DISCS, unit=1),
        Field("flipped", "those of them that are face up", _SEATS, high=DISCS, unit=1),
        Field("passed", "1 if it has passed this round", _SEATS),
        Field("has_bid", "1 if it has bid this round", _SEATS),
        Field("highest", "its highest bid this round", _SEATS, high=MOST, unit=2),
        Field("skull_odds", "how likely it is to own a skull, by what earlier rounds showed", _SEATS),
        Field("flowers_shown", "its flowers that were turned up this game", _SEATS, high=16, unit=4),
        Field("skulls_shown", "how often its skull was turned up this game", _SEATS, high=8, unit=2),
        Field("own_skulls", "how often it turned that up itself", _SEATS, high=DISCS, unit=1),
    ]
)


@rule
def observe(s: State, seat: int, o: Any) -> None:
    for height in range(s.laid[seat]):
        o.skull_at[height] = o.skull_depth[s.laid[seat] - 1 - height] = s.hands[seat, height]
    o.skull_in_hand, o.owns_skull = s.hands[seat, IN_HAND], owns_skull(s, seat)
    o.num_players, o.to_act, o.phase[s.phase] = s.num_players, s.to_act == seat, 1
    o.on_table, o.bid, o.to_flip = s.on_table, s.bid, s.to_flip
    for amount in range(s.bid):
        if s.bidders[amount]:
            o.bidders[amount] = 1 + place_of(s, seat, s.bidders[amount] - 1)
    for place in range(count_living(s) + 1 - s.alive[seat]):
        other = seat_at(s, seat, place)
        o.bidder[place], o.starter[place], o.alive[place] = other == s.bidder, other == s.starter, s.alive[other]
        o.discs[place], o.points[place], o.skull_odds[place] = s.discs[other], s.points[other], s.skull_odds[other]
        o.laid[place], o.flipped[place], o.passed[place] = s.laid[other], s.flipped[other], s.passed[other]
        o.has_bid[place], o.highest[place] = s.highest[other] > 0, s.highest[other]
        o.flowers_shown[place], o.skulls_shown[place] = s.flowers_shown[other], s.skulls_shown[other]
        o.own_skulls[place] = s.own_skulls[other]
