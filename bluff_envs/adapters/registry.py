"""Each game's ids in the registries of Gymnasium and PettingZoo."""

from collections.abc import Callable

import gymnasium
import pettingzoo

from bluff_envs.engine import game as engine
from bluff_envs.engine.game import Game

_LIBRARIES: list[Callable[[Game], None]] = []


def for_every_game(register: Callable[[Game], None]) -> None:
    """For an optional library's registry: call this with each game, now and as more come."""
    _LIBRARIES.append(register)
    for game in engine.registered_games():
        register(game)


def register_game(game: Game) -> Game:
    """Make a game known by its id to tables, adapters, agents, the trainer, the arena, Gymnasium and PettingZoo.

    Version 0 of `kuhn_poker` is `bluff_envs/KuhnPoker-v0` in Gymnasium and `bluff_envs/kuhn_poker-v0` in PettingZoo.
    """
    engine.register_game(game)
    title = "".join(word.capitalize() for word in game.name.split("_"))
    gymnasium_id = f"bluff_envs/{title}-v{game.version}"
    if gymnasium_id not in gymnasium.registry:
        # The env makes these checks itself, and a wrapper would hide its action_masks().
        gymnasium.register(
            gymnasium_id,
            entry_point="bluff_envs.adapters.single:LearnerEnv",
            vector_entry_point="bluff_envs.adapters.vector:LearnerVectorEnv",
            order_enforce=False,
            disable_env_checker=True,
            kwargs={"game": game.id},
        )
    pettingzoo_id = f"bluff_envs/{game.id}"
    if hasattr(pettingzoo, "register") and pettingzoo_id not in pettingzoo.aec_registry:  # 1.26 has no registry
        for form, maker in (("aec", "env"), ("parallel", "parallel_env")):
            pettingzoo.register(form, pettingzoo_id, f"bluff_envs.adapters:{maker}", kwargs={"game": game.id})
    for register in _LIBRARIES:
        register(game)
    return game


gymnasium.register(
    "bluff_envs/Text-v0", "bluff_envs.adapters.text:TextEnv", order_enforce=False, disable_env_checker=True
)
for _game in engine.registered_games():
    register_game(_game)
