import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from games.fingerprints import OPTIONS, fingerprints
from random_play import every_game

from bluff_envs import get_game

SCRIPT = Path(__file__).with_name("fingerprints.py")


@every_game
def test_seeded_games_and_observations_are_as_released(game):
    pinned = json.loads(SCRIPT.with_suffix(".json").read_text(encoding="utf-8"))
    assert fingerprints(game, 32, 300) == pinned[f"{game}_v{get_game(game).version}"], (
        "A released version must not change. To pin a new one, see tests/games/fingerprints.py."
    )


@pytest.mark.slow
def test_plain_python_in_another_process_plays_the_same_games():
    environment = os.environ | {
        "NUMBA_DISABLE_JIT": "1",
        "PYTHONHASHSEED": "7",
        "PYTHONWARNINGS": "error::RuntimeWarning",
    }
    output = subprocess.check_output([sys.executable, SCRIPT, "8", "120"], env=environment)
    assert json.loads(output) == {f"{game}_v0": fingerprints(game, 8, 120) for game in OPTIONS}
