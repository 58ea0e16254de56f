"""Two games that differ only in a secret must look the same, through every channel, to each seat that is not in on it.

Each channel is also shown to notice a planted leak of each secret.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from random_play import every_table, interpreted, positions, random_action

from bluff_envs import Table, get_game
from bluff_envs.engine import next_living
from bluff_envs.engine.events import EVERYONE
from bluff_envs.engine.view import View
from bluff_envs.games.coup import rules as coup_rules
from bluff_envs.games.coyote import rules as coyote_rules
from bluff_envs.games.liars_dice import rules as dice_rules
from bluff_envs.games.skull import rules as skull_rules


def through_a_view(table, seat):
    view = View(table, seat)
    seen = view.observation["observation"].tolist(), view.legal_moves(), view.events(), view.snapshot(), view.describe()
    sample = view.resample(seed=1)
    return seen, sample.snapshot(), sample.events()


CHANNELS = {
    "observation": lambda table, seat: table.observe(seat)["observation"].tolist(),
    "history": lambda table, seat: table.observe(seat, history=24)["observation"][
        table.game.observation.size :
    ].tolist(),
    "mask": lambda table, seat: table.observe(seat)["action_mask"].tolist(),
    "describe": Table.describe,
    "events": Table.events,
    "info_key": Table.info_key,
    "snapshot": Table.snapshot,
    "view": through_a_view,
    "asked": lambda table, seat: table.to_act,
}


def differences(first, second, seat):
    return {name for name, read in CHANNELS.items() if read(first, seat) != read(second, seat)}


class Secret(NamedTuple):
    game: str
    options: dict
    setups: tuple[dict, dict]
    moves: list[str]
    """A move may be "first game's|second game's"."""
    outsiders: list[int]
    insider: int
    tell: Callable
    """Of a record: true in the second game only, once the secret exists."""


HANDS = [["captain", "assassin"], ["contessa", "ambassador"], ["contessa", "captain"]]
COYOTE = {"start": 0, "cards": [1, 2, 3, 4], "centre": 5}
TRICKSTER = {"num_players": 4, "variant": "trickster"}
SECRETS = {
    "a hand, and whether it is a pair": Secret(
        "coup",
        {"num_players": 3},
        tuple(
            {"start": 1, "coins": [2, 2, 7], "hands": [HANDS[0], hand, HANDS[2]]}
            for hand in (["assassin", "ambassador"], ["ambassador", "ambassador"])
        ),
        [
            *("steal player_0", "pass", "pass", "pass"),
            *("coup player_1", "reveal ambassador", "foreign_aid", "block duke", "pass", "pass"),
        ],
        [0, 2],
        1,
        lambda s: s.hands[1, 1] == 0,
    ),
    "whether a claim is true": Secret(
        "coup",
        {"num_players": 3},
        tuple({"start": 1, "hands": [HANDS[0], [card, "assassin"], HANDS[2]]} for card in ("captain", "duke")),
        ["tax", "pass", "pass", "foreign_aid", "pass", "block duke", "challenge", "reveal assassin", "income"],
        [0, 2],
        1,
        lambda s: s.hands[1, 0] > 0,
    ),
    "the cards drawn in an exchange": Secret(
        "coup",
        {"num_players": 3},
        tuple({"start": 1, "hands": HANDS, "draws": [card, "assassin"]} for card in ("captain", "duke")),
        ["exchange", "pass", "pass", "return contessa", "return assassin", "tax", "pass"],
        [0, 2],
        1,
        lambda s: s.hands[1, 0] > 0 and s.returns_left == 0,
    ),
    "the cards returned in an exchange": Secret(
        "coup",
        {"num_players": 3},
        ({"start": 1, "hands": HANDS, "draws": ["duke", "assassin"]},) * 2,
        ["exchange", "pass", "pass", "return duke|return contessa", "return assassin", "tax", "pass"],
        [0, 2],
        1,
        lambda s: s.returned[4] > 0 and s.returns_left == 0,
    ),
    "the card that replaces a proved one": Secret(
        "coup",
        {"num_players": 3},
        tuple({"start": 1, "hands": HANDS, "draws": [card, "assassin", "assassin"]} for card in ("captain", "duke")),
        ["steal player_2", "pass", "pass", "block captain", "challenge", "reveal captain", "reveal assassin", "tax"],
        [0, 1],
        2,
        lambda s: s.hands[2, 0] > 0,
    ),
    "one's own card": Secret(
        "coyote",
        TRICKSTER,
        (COYOTE, COYOTE | {"cards": [1, "?", 3, 4]}),
        ["bid 16", "peek", "bid 17", "bid 18", "challenge", "point bidder"],
        [1],
        0,
        lambda s: s.cards[1] == 15,
    ),
    "a peek": Secret(
        "coyote",
        {"num_players": 4},
        (COYOTE, COYOTE | {"centre": "max0"}),
        ["bid 8", "peek", "bid 12", "bid 13", "bid 14", "bid 15"],
        [0, 2, 3],
        1,
        lambda s: s.centre == 16,
    ),
    "the Coyote's card, even from those who peek": Secret(
        "coyote",
        TRICKSTER,
        tuple(COYOTE | {"coyote_holder": 1, "draws": [card]} for card in (-10, "?")),
        ["bid 1", "coyote", "peek", "bid 8", "peek", "bid 9", "challenge", "point bidder"],
        [0, 2, 3],
        1,
        lambda s: s.extra == 15 and s.bid > 1,
    ),
    "a guess": Secret(
        "coyote",
        TRICKSTER | {"num_players": 5},
        (COYOTE | {"cards": [1, 2, 3, 4, 6]},) * 2,
        ["bid 9", "challenge", "point bidder|point challenger", "point bidder"],
        [0, 1, 3, 4],
        2,
        lambda s: s.guess[2] == 1,
    ),
    "a roll": Secret(
        "liars_dice",
        {"num_players": 3},
        tuple({"start": 0, "rolls": [[2, 3], roll, [4]]} for roll in ([1, 5], [6, 6])),
        ["bid 1x2", "bid 2x5", "bid 3x4", "bid 3x5"],
        [0, 2],
        1,
        lambda s: s.hands[1, 5] > 0,
    ),
    "a disc that is laid, and never turned up": Secret(
        "skull",
        {"num_players": 3},
        ({"start": 1},) * 2,
        ["place flower|place skull", "place flower", "place flower", "bid 1", "bid 2", "pass", "pass", "flip player_0"],
        [0, 2],
        1,
        lambda s: s.hands[1, 0] > 0,
    ),
    "a disc that is lost": Secret(
        "skull",
        {"num_players": 3},
        ({"start": 1},) * 2,
        ["place skull", "place flower", "place flower", "bid 3", "discard flower|discard skull", "place flower"],
        [0, 2],
        1,
        lambda s: not s.hands[1].any(),
    ),
}
every_secret = pytest.mark.parametrize("secret", SECRETS.values(), ids=list(SECRETS))


def leaks(secret, game, seats):
    """The channels that tell the two games apart for any of `seats`, at any point."""
    tables = [Table(game, seed=seed, setup=setup, **secret.options) for seed, setup in enumerate(secret.setups)]
    found = set()
    for move in [None, *secret.moves]:
        if move is not None:
            tables[0].play(move.split("|")[0])
            tables[1].play(move.split("|")[-1])
        for seat in seats:
            found |= differences(*tables, seat)
        if "asked" in found:
            break
    return found


@every_secret
def test_outsiders_cannot_tell(secret):
    assert leaks(secret, secret.game, secret.outsiders) == set()


@every_secret
def test_the_insider_can(secret):
    assert leaks(secret, secret.game, [secret.insider]) >= set(CHANNELS) - {"mask", "asked"}


def public_events(secret, monkeypatch):
    for rules in (coup_rules, coyote_rules, dice_rules, skull_rules):
        monkeypatch.setattr(rules, "only", lambda seat: EVERYONE)
    monkeypatch.setattr(coyote_rules, "all_but", lambda seat: EVERYONE)
    return {}, {"history", "describe", "events", "info_key", "view"}


def nothing_concealed(secret, monkeypatch):
    return {"conceal": lambda position, seat: {}}, {"snapshot", "describe", "info_key"}


def nothing_resampled(secret, monkeypatch):
    return {"resample": lambda s, seat: None}, {"view"}


def a_telling_observation(secret, monkeypatch):
    def observe(s, seat, o):
        get_game(secret.game).observe(s, seat, o)
        o.num_players = secret.tell(s)

    return {"observe": observe}, {"observation"}


def a_telling_mask(secret, monkeypatch):
    def legal(s):
        get_game(secret.game).legal(s)
        s.legal[s.legal.argmin()] = secret.tell(s)

    return {"legal": legal}, {"mask"}


def a_skipped_seat(secret, monkeypatch):
    def play(s, move):
        get_game(secret.game).play(s, move)
        if secret.tell(s):
            s.to_act = next_living(s, s.to_act)

    return {"play": play}, {"asked"}


@every_secret
@pytest.mark.parametrize(
    "plant",
    [public_events, nothing_concealed, nothing_resampled, a_telling_observation, a_telling_mask, a_skipped_seat],
)
def test_a_planted_leak_is_found(secret, plant, monkeypatch):
    changes, channels = plant(secret, monkeypatch)
    assert leaks(secret, interpreted(monkeypatch, secret.game, **changes), secret.outsiders[-2:]) >= channels


@every_table
def test_other_hidden_cards_look_the_same_throughout_random_play(game, options):
    """From any position, a game with other hidden cards stays alike until a card is shown or drawn."""
    rng, compared = np.random.default_rng(0), 0
    for count, position in enumerate(positions(game, options, seed=3)):
        if count % 5:
            continue
        seat = int(rng.integers(position.num_players))
        table, twin = position.clone(), position.resample(seat, seed=count)
        for _ in range(3):
            assert differences(table, twin, seat) == set()
            compared += 1
            if table.to_act is None:
                break
            known, action = len(table.events()), random_action(table, rng)
            if table.move_name(action).startswith(("reveal", "return")):
                break
            table.play(action)
            twin.play(action)
            if any(event.card is not None and event.bluff is None for event in table.events()[known:]):
                break
    assert compared
