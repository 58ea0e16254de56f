"""The games that ship with the package. Importing this registers them."""

from bluff_envs.engine.game import register_game
from bluff_envs.games.coup import COUP
from bluff_envs.games.coyote import COYOTE
from bluff_envs.games.liars_dice import LIARS_DICE
from bluff_envs.games.skull import SKULL

register_game(COUP)
register_game(COYOTE)
register_game(LIARS_DICE)
register_game(SKULL)
