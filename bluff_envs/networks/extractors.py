"""A user's SB3 features extractor, which stands before the hidden layers."""

from typing import Any

import torch
from torch import nn

from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput, brief
from bluff_envs.importing import import_named
from bluff_envs.networks.checkpoint import Shape, last_name


def extractor_class(network: Any) -> type[nn.Module]:
    """A user's SB3 features extractor, from its class or from `module:Class`."""
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

    found = import_named(network, "The network ") if isinstance(network, str) else network
    if not (isinstance(found, type) and issubclass(found, BaseFeaturesExtractor)):
        raise BadInput(f"The network {brief(network)} must be a subclass of SB3's BaseFeaturesExtractor.")
    return found


def tried_extractor(given: type[nn.Module], game: Game, history: int) -> nn.Module:
    """A user's extractor, once it has run on a small batch."""
    try:
        extractor = given(game.observation_space(history))
        width = int(extractor.features_dim)  # type: ignore[arg-type]
        with torch.no_grad():
            shape = tuple(extractor.eval()(torch.zeros(2, game.observation_size(history))).shape)
    except Exception as error:
        raise BadInput(
            f"The network {given.__name__} fails: {type(error).__name__}: {error}. It must be made from the "
            f"observation space alone, and take rows of {game.observation_size(history)} numbers."
        ) from error
    if shape != (2, width):
        raise BadInput(
            f"The network {given.__name__} gives the shape {shape} for two rows. Its features_dim is {width}."
        )
    return extractor


def saved_extractor(game: Game, shape: Shape, source: str, network: Any) -> nn.Module | None:
    """The extractor that a saved network names. Its class comes from `network`, never from the file."""
    if shape.extractor is None:
        return None
    if network is None:
        raise BadInput(
            f"{source} was trained with the network {shape.extractor!r}, and a file cannot bring its own code. "
            "Give the class again, with --network or network=."
        )
    given = extractor_class(network)
    if last_name(shape.extractor) not in (given.__name__, last_name(str(network))):
        raise BadInput(f"{source} was trained with the network {shape.extractor!r}, not {given.__name__}.")
    return tried_extractor(given, game, shape.history)
