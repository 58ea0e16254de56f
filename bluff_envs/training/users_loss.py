"""A user's own loss or reward function, with its mistakes put into words."""

import inspect
from typing import Any

import numpy as np
import torch

from bluff_envs.engine.batch import TableBatch
from bluff_envs.engine.game import Game
from bluff_envs.engine.rewards import Rewards
from bluff_envs.errors import BadInput, brief
from bluff_envs.importing import import_named
from bluff_envs.networks.checkpoint import state_size
from bluff_envs.networks.model import Output
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.losses import Loss, Metrics, Minibatch
from bluff_envs.ppo.schedule import Hyperparameters

_FORM = "a function (output, batch, hyper) that returns the loss and a dict of metrics, each a single number"


def users_loss(given: Any, name: str) -> Loss:
    function = import_named(given, "The loss ") if isinstance(given, str) else given
    try:
        inspect.signature(function).bind("output", "batch", "hyper")
    except (TypeError, ValueError):
        raise BadInput(f"The loss {name} must be {_FORM}.") from None

    def loss(output: Output, batch: Minibatch, hyper: Hyperparameters) -> tuple[torch.Tensor, Metrics]:
        result = function(output, batch, hyper)
        try:
            total, metrics = result
            total = total.reshape(())
            numbers = {str(key): torch.as_tensor(value).to(total).reshape(()) for key, value in metrics.items()}
        except (TypeError, ValueError, AttributeError, RuntimeError):
            raise BadInput(f"The loss {name} must be {_FORM}, but it returned {brief(result)}.") from None
        if output.logits.requires_grad and not total.requires_grad:
            raise BadInput(f"The loss {name} has no gradient. Work it out from `output`, without detach() or item().")
        if hyper.target_kl is not None and "approx_kl" not in numbers:
            raise BadInput(f"target_kl needs the metric approx_kl, which the loss {name} does not return.")
        return total, numbers

    return loss


def try_out(loss: Loss, game: Game, config: Config, device: torch.device) -> None:
    """Call a loss on the opening positions of a minibatch of games, so that it fails before a run folder is made."""
    rows = min(config.batch_size, config.n_envs * config.n_steps, 4096)
    tables = TableBatch(game, rows, seed=0, history=config.history, **config.table_options)
    inputs = np.pad(tables.observations, ((0, 0), (0, state_size(game, config.shape))))
    arrays = inputs, tables.secrets(range(rows), tables.to_act), tables.masks, tables.masks.argmax(axis=1)
    observations, secrets, masks, actions = (torch.as_tensor(each, device=device) for each in arrays)

    def made_up(*shape: int) -> torch.Tensor:
        return torch.rand(shape, device=device, generator=torch.Generator(device).manual_seed(0))

    logits, values, beliefs = (made_up(*shape).requires_grad_() for shape in (masks.shape, (rows,), secrets.shape))
    players = torch.as_tensor(tables.num_players, device=device)
    reference = made_up(*masks.shape) if config.has_reference else None
    batch = Minibatch(
        observations,
        secrets,
        masks,
        actions,
        -made_up(rows),
        made_up(rows),
        made_up(rows),
        players,
        reference,
        players == 2,
    )
    loss(Output(logits, values, beliefs if config.belief_coef else None), batch, Hyperparameters.at(0, config, {}))


def try_out_rewards(rewards: Rewards, game: Game, config: Config) -> None:
    """The same for a reward function, with one move at each of a few tables."""
    if config.reward_fn is not None:
        tables, rows = TableBatch(game, 16, seed=0, **config.table_options), np.arange(16)
        earned = rewards.watch(tables.states, rows, actions := tables.masks.argmax(axis=1))
        tables.play(rows, actions)
        earned()
