"""A released bot keeps its play, so that figures measured against it stay comparable. Better play needs a new name.

To print the table: PYTHONPATH=tests python -m bots.test_fingerprints
"""

import hashlib

import pytest
from bots.playing import LADDER, TABLES, play

FINGERPRINTS = {
    ("coup", "random"): "58ff9fe909393e6b",
    ("coup", "honest"): "bf1a5e4734200b54",
    ("coup", "bluffer"): "31378f1dfea1232b",
    ("coup", "skeptic"): "e0037c4cf5072a06",
    ("coup", "expert"): "95cd51cb27795815",
    ("coup", "style"): "7f24b4c471989b98",
    ("coyote", "random"): "6cc9aec224c1e9c4",
    ("coyote", "honest"): "aecc6d28a47ea450",
    ("coyote", "bluffer"): "55087813a43399fe",
    ("coyote", "skeptic"): "d94913802372af7a",
    ("coyote", "expert"): "f351f1f9727417f9",
    ("coyote", "style"): "e3af1831f8442579",
    ("liars_dice", "random"): "e45e7ed3b7ce5c8f",
    ("liars_dice", "honest"): "0409e9bd2618151a",
    ("liars_dice", "bluffer"): "38ba48d4db009fe7",
    ("liars_dice", "skeptic"): "4403924aef4cb212",
    ("liars_dice", "expert"): "2a92e87d176ae82a",
    ("liars_dice", "style"): "0d99ed3a75ddf0e9",
    ("skull", "random"): "bb2f21b251c0c653",
    ("skull", "honest"): "4a6ad45f078f98fd",
    ("skull", "bluffer"): "0ca307fb42819081",
    ("skull", "skeptic"): "b56c2a8eda266658",
    ("skull", "expert"): "06a7eb465f504336",
    ("skull", "style"): "441d748ea463aec4",
}
TABLES = TABLES | {
    "liars_dice": [{"num_players": 2}, {"num_players": 5, "variant": "perudo"}],
    "skull": [{"num_players": 3}, {"num_players": 6}],
}
BOTS = [(game, bot) for game in TABLES for bot in [*LADDER, "style"]]


def fingerprint(game, bot):
    digest = hashlib.sha256()
    for options in TABLES[game]:
        for others in (bot, "random"):
            play(game, bot, others, 20, watch=lambda _, __, moves: digest.update(bytes(moves.tolist())), **options)
    return digest.hexdigest()[:16]


@pytest.mark.parametrize(("game", "bot"), BOTS)
def test_a_bot_plays_as_released(game, bot):
    assert fingerprint(game, bot) == FINGERPRINTS[game, bot]


if __name__ == "__main__":
    for game, bot in BOTS:
        print(f'    ("{game}", "{bot}"): "{fingerprint(game, bot)}",')
