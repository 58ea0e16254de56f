"""Coyote's odds against a count over every way to deal the unseen cards."""

from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest

import bluff_envs
from bluff_envs.games.coyote.expert import WEIGHTS
from bluff_envs.games.coyote.expert_beliefs import bid_holds, expectations, habits, posterior
from bluff_envs.games.coyote.odds import at_least, odds_of_totals

DECK = [-10, -5, *range(11), 15, 20, "?", "max0"]
BIDS = range(-16, 82)


def counted(seen, face_down):
    totals = []
    unseen = [card for card in DECK if card not in seen]
    for *dealt, top in permutations(unseen, face_down + 1):
        cards = [top if card == "?" else card for card in [*seen, *dealt]]
        numbers = [card for card in cards if card != "max0"]
        totals.append(sum(numbers) - (max(numbers) if "max0" in cards else 0))
    return (np.array(totals)[:, None] >= BIDS).mean(axis=0).tolist()


def fields(cards, moves=(), **setup):
    setup = {"cards": cards, "centre": 7, "start": 0} | setup
    table = bluff_envs.Table("coyote", len(cards), 1, setup, variant="trickster")
    for move in moves:
        table.play(move)
    return SimpleNamespace(**table.game.fields(table.observe(table.to_act)["observation"]))


@pytest.mark.parametrize(
    "others", [[3, 4], [-10, -5], ["?", 20], ["max0", -5], ["?", "max0"], [20, 15, 10, 9, 8], [0, "max0", 15, "?", 2]]
)
def test_odds_before_any_bid(others):
    o, expected = fields([1, *others]), counted(others, 2)
    odds = odds_of_totals(o, int(o.unknown))
    assert [at_least(odds, bid) for bid in BIDS] == pytest.approx(expected)


@pytest.mark.parametrize("others", [[3, 4], ["max0", -5], [20, 15, 10, 9, 8]])
def test_the_expert_starts_from_the_same_odds(others):
    o, style = fields([1, *others]), SimpleNamespace(**WEIGHTS)
    odds = posterior(o, int(o.unknown), expectations(o), habits(o, style), style)
    assert [bid_holds(odds, bid) for bid in BIDS] == pytest.approx(counted(others, 2))


@pytest.mark.parametrize(
    ("cards", "moves", "seen", "face_down"),
    [
        ([3, 1, 4], ["bid 0", "peek"], [3, 4, 7], 1),
        ([3, 1, 4], ["bid 0", "coyote"], [3, 4, 9], 2),
        ([3, 4, 1], ["bid 0", "coyote", "bid 1"], [3, 4], 3),
        (["?", 4, 1], ["bid 0", "coyote", "bid 1"], ["?", 4], 3),
    ],
)
def test_odds_after_a_peek_or_the_coyote_card(cards, moves, seen, face_down):
    o = fields(cards, moves, coyote_holder=1, draws=[9])
    odds = odds_of_totals(o, int(o.unknown))
    assert [at_least(odds, bid) for bid in BIDS] == pytest.approx(counted(seen, face_down))
