"""A user's own module: an SB3 features extractor, which stands before the hidden layers, or a memory cell."""

from typing import Any

import torch
from torch import nn

from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput, brief
from bluff_envs.importing import import_named
from bluff_envs.networks.checkpoint import Shape, last_name


def module_class(network: Any, is_cell: bool = False) -> type[nn.Module]:
    """From the class itself, or from `module:Class`."""
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

    found = import_named(network, "The network ") if isinstance(network, str) else network
    if not (isinstance(found, type) and issubclass(found, nn.Module if is_cell else BaseFeaturesExtractor)):
        wanted = "torch.nn.Module" if is_cell else "SB3's BaseFeaturesExtractor, or else have memory: own beside it"
        raise BadInput(f"The network {brief(network)} must be a subclass of {wanted}.")
    return found


def users_module(game: Game, shape: Shape, network: Any) -> nn.Module:
    """The module of this class that the shape asks for, once it has run on a small batch."""
    if shape.memory == "own":
        return _tried_cell(module_class(network, is_cell=True), game.event_size, shape.memory_size)
    return tried_extractor(module_class(network), game, shape.history)


def _tried_cell(given: type[nn.Module], inputs: int, size: int) -> nn.Module:
    form = "Like torch.nn.GRUCell, it is made from two sizes, and maps a batch of events and of states to new states."
    try:
        cell = given(inputs, size)
        with torch.no_grad():
            shape = tuple(cell.eval()(torch.zeros(2, inputs), torch.zeros(2, size)).shape)
    except Exception as error:
        raise BadInput(f"The memory {given.__name__} fails: {type(error).__name__}: {error}. {form}") from error
    if shape != (2, size):
        raise BadInput(f"The memory {given.__name__} gives the shape {shape} for two states of {size} numbers. {form}")
    return cell


def tried_extractor(given: type[nn.Module], game: Game, history: int) -> nn.Module:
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


def saved_module(game: Game, shape: Shape, source: str, network: Any) -> nn.Module | None:
    """The module that a saved network names. Its class comes from `network`, never from the file."""
    if shape.extractor is None:
        return None
    if network is None:
        raise BadInput(
            f"{source} was trained with the network {shape.extractor!r}, and a file cannot bring its own code. "
            "Give the class again, with --network or network=."
        )
    given = module_class(network, shape.memory == "own")
    if last_name(shape.extractor) not in (given.__name__, last_name(str(network))):
        raise BadInput(f"{source} was trained with the network {shape.extractor!r}, not {given.__name__}.")
    return users_module(game, shape, given)
