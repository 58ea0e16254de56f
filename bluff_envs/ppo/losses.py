"""The loss of one minibatch.

Each process of a run passes its own part of a minibatch through here, and their gradients are averaged. So write a
loss as a mean over samples.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch

from bluff_envs.networks.model import Output
from bluff_envs.ppo.schedule import Hyperparameters

ILLEGAL_LOGIT = -1e9


class Minibatch(NamedTuple):
    """One row a decision."""

    observations: torch.Tensor
    """With `beliefs` or `memory`, each is followed by the seat's state."""
    secrets: torch.Tensor
    """What was hidden from the seat, laid out as `game.secrets`."""
    masks: torch.Tensor
    actions: torch.Tensor
    log_probs: torch.Tensor
    """Of the actions, when they were chosen."""
    advantages: torch.Tensor
    returns: torch.Tensor
    """With a `sample_share` below 1, each is the critic's value plus the weighted advantage."""
    players: torch.Tensor
    """The size of the table."""
    reference_logits: torch.Tensor | None = None
    """The reference policy's, in a run with KL regularisation. Rows without it may hold the policy's own."""
    duels: torch.Tensor | None = None
    """Whether the `endgame_` coefficients are added for the decision. By default, at tables of two."""


Metrics = dict[str, torch.Tensor]
Loss = Callable[[Output, Minibatch, Hyperparameters], tuple[torch.Tensor, Metrics]]


def default_loss(output: Output, batch: Minibatch, hyper: Hyperparameters) -> tuple[torch.Tensor, Metrics]:
    """The loss, and the metrics to log under `train/`."""
    logits = masked(output.logits, batch.masks)
    log_probs, probs = logits.log_softmax(1), logits.softmax(1)

    # PPO's clipped objective
    logratio = log_probs.gather(1, batch.actions[:, None]).squeeze(1) - batch.log_probs
    ratio = logratio.exp()
    clipped_ratio = ratio.clamp(1 - hyper.clip_range, 1 + hyper.clip_range)
    pg_loss = torch.max(-batch.advantages * ratio, -batch.advantages * clipped_ratio).mean()

    v_loss = (output.values - batch.returns).square().mean()

    entropy = -(probs * log_probs).sum(1)
    entropy_bonus = (for_each_row(hyper, "ent_coef", batch) * entropy).mean()

    # The log barrier: unlike the entropy bonus, it pushes a move back up the harder the rarer that move is
    barrier = output.values.new_zeros(())
    if any(hyper.by_size("barrier_coef")):
        barrier = -(for_each_row(hyper, "barrier_coef", batch) * (log_probs * batch.masks).sum(1)).mean()

    # KL regularisation to the reference policy: KL(policy || reference), over all legal actions
    reference_kl = torch.zeros_like(entropy)
    if batch.reference_logits is not None:
        reference_kl = -entropy - (probs * masked(batch.reference_logits, batch.masks).log_softmax(1)).sum(1)
    kl_penalty = (for_each_row(hyper, "kl_coef", batch) * reference_kl).mean()

    aux_loss = belief_loss(output, batch)

    loss = pg_loss + hyper.vf_coef * v_loss - entropy_bonus + barrier + kl_penalty + hyper.belief_coef * aux_loss
    with torch.no_grad():
        metrics = {
            "policy_gradient_loss": pg_loss,
            "value_loss": v_loss,
            "belief_loss": aux_loss,
            "entropy_loss": -entropy.mean(),
            "approx_kl": (ratio - 1 - logratio).mean(),
            "clip_fraction": (ratio != clipped_ratio).float().mean(),
        }
        if batch.reference_logits is not None:
            metrics["reference_kl"] = reference_kl.mean()
    return loss, metrics


def masked(logits: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    """Logits whose softmax gives the illegal actions a probability of 0."""
    return logits.add(1 - masks, alpha=ILLEGAL_LOGIT)


def for_each_row(hyper: Hyperparameters, name: str, batch: Minibatch) -> torch.Tensor:
    """A coefficient that may differ by table size, with its `endgame_` part if it has one."""
    values = batch.advantages.new_tensor(hyper.by_size(name))[batch.players]
    if not hasattr(hyper, f"endgame_{name}"):
        return values
    in_endgame = batch.players == 2 if batch.duels is None else batch.duels
    return values + for_each_row(hyper, f"endgame_{name}", batch) * in_endgame


def belief_loss(output: Output, batch: Minibatch) -> torch.Tensor:
    """The auxiliary loss: the squared error of the guess at the hidden cards. It shapes the actor's hidden layers."""
    if output.beliefs is None:
        return output.values.new_zeros(())
    return torch.nn.functional.mse_loss(output.beliefs, batch.secrets.float(), reduction="sum") / len(batch.secrets)
