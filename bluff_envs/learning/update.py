"""One PPO update on a rollout's samples."""

from collections.abc import Iterator

import numpy as np
import torch

from bluff_envs.engine.batch import Ints
from bluff_envs.engine.layout import Floats
from bluff_envs.learning.advantage import advantages_by_owner
from bluff_envs.learning.config import Config
from bluff_envs.learning.policy import Arithmetic, SelfPlayPolicy
from bluff_envs.learning.ranks import Ranks
from bluff_envs.learning.rollout import Samples

_ILLEGAL = -1e9  # added to the logit of an illegal action
_FIGURES = ("policy_gradient_loss", "value_loss", "belief_loss", "entropy_loss", "approx_kl", "clip_fraction")


class Diverged(RuntimeError):
    """The loss or its gradient is not finite."""


def update(
    policy: SelfPlayPolicy,
    samples: Samples,
    config: Config,
    clip_range: float,
    ent_coefs: Floats,
    arithmetic: Arithmetic,
    ranks: Ranks,
    rng: np.random.Generator,
) -> dict[str, float]:
    """Train on the samples whose outcome is known, each with its own entropy bonus, and return SB3's figures."""
    advantages, known = advantages_by_owner(
        samples.owners, samples.values, samples.rewards, samples.final, config.gamma, config.gae_lambda
    )
    usable = np.flatnonzero(known)
    counts = ranks.gather(len(usable))
    if counts.min() < 2:
        return {}
    returns = advantages + samples.values
    explained = 1 - advantages[usable].var() / (returns[usable].var() + 1e-8)
    if config.normalize_advantage:
        advantages = (advantages - advantages[usable].mean()) / (advantages[usable].std() + 1e-8)
    masks, actions, old_log_probs, gains, targets, bonuses = (
        torch.from_numpy(column).to(arithmetic.device)
        for column in (samples.masks, samples.actions, samples.log_probs, advantages, returns, ent_coefs)
    )

    policy.set_training_mode(True)
    parameters = list(policy.parameters())
    figures = []
    for order in _minibatches(usable, int(counts.min()), config, rng):
        rows = torch.from_numpy(order).to(arithmetic.device)
        observations, secrets = samples.observations.index_select(0, rows), samples.secrets.index_select(0, rows)
        with arithmetic.active():
            logits, values, features = policy.judge(observations, secrets)
            belief_loss = policy.belief_loss(features, secrets)
        value_loss = (values - targets[rows]).square().mean()
        logits = logits.add(1 - masks.index_select(0, rows), alpha=_ILLEGAL)
        all_log_probs = logits.log_softmax(1)
        entropy = -(logits.softmax(1) * all_log_probs).sum(1)
        log_ratio = all_log_probs.gather(1, actions[rows, None]).squeeze(1) - old_log_probs[rows]
        ratio, gain = log_ratio.exp(), gains[rows]
        policy_loss = -torch.min(gain * ratio, gain * ratio.clamp(1 - clip_range, 1 + clip_range)).mean()
        bonus = (bonuses[rows] * entropy).mean()
        loss = policy_loss + config.vf_coef * value_loss + config.belief_coef * belief_loss - bonus
        with torch.no_grad():
            kl, clipped = (ratio - 1 - log_ratio).mean(), ((ratio - 1).abs() > clip_range).float().mean()
            figures.append(torch.stack([policy_loss, value_loss, belief_loss, -entropy.mean(), kl, clipped]))
        if config.target_kl is not None and ranks.gather(kl.item()).mean() > 1.5 * config.target_kl:
            break

        policy.zero_grad()
        loss.backward()
        ranks.average_gradients(parameters)
        if not torch.nn.utils.clip_grad_norm_(parameters, config.max_grad_norm, foreach=True).isfinite():
            raise Diverged
        for optimizer in policy.optimizers:
            optimizer.step()
    policy.set_training_mode(False)
    ranks.follow_leader(parameters)
    means = torch.stack(figures).mean(0).tolist()
    if not (np.isfinite(ranks.gather(sum(means))).all() and all(each.isfinite().all() for each in parameters)):
        raise Diverged
    return dict(zip(_FIGURES, means, strict=True)) | {"explained_variance": float(explained)}


def _minibatches(usable: Ints, count: int, config: Config, rng: np.random.Generator) -> Iterator[Ints]:
    """Shuffled minibatches of one size, about `count` samples an epoch. The last may borrow from the first."""
    size = config.batch_size if count >= config.batch_size else count
    for _ in range(config.n_epochs):
        yield from np.resize(rng.permutation(usable), (round(count / size), size))
