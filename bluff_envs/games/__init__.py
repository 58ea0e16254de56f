"""The games that ship with the package. Importing this registers them."""

from bluff_envs.engine.game import register_game
from bluff_envs.games.coup import COUP
from bluff_envs.games.coyote import COYOTE

register_game(COUP)
register_game(COYOTE)
