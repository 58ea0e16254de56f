"""How far a run has got, and the hyperparameters at that point."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt

from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.ppo.config import Config, validate


class Progress(BaseModel):
    steps: NonNegativeInt = 0
    seconds: NonNegativeFloat = 0.0
    updates: NonNegativeInt = 0
    stages: NonNegativeInt = 0
    attackers: NonNegativeInt = 0

    def share(self, config: Config) -> float:
        """How much of the budget is spent, from 0 to 1."""
        spent = self.steps / config.steps if config.steps else self.seconds / (60 * (config.minutes or 1))
        return min(spent, 1.0)


@dataclass(frozen=True)
class Hyperparameters:
    """The values for one rollout and update. Each is a key of the config, and a callback may override it."""

    n_steps: int
    n_epochs: int
    batch_size: int
    learning_rate: float
    clip_range: float
    ent_coef: float
    duel_ent_coef: float
    barrier_coef: float
    vf_coef: float
    belief_coef: float
    gamma: float
    gae_lambda: float
    normalize_advantage: bool
    max_grad_norm: float
    target_kl: float | None
    kl_coef: float
    duel_kl_coef: float
    reference_rate: float
    reference_every: int
    by_players: Mapping[int, Mapping[str, float]]
    """The table sizes that have their own coefficients. Only the config sets this."""

    def by_size(self, name: str) -> list[float]:
        """A hyperparameter's value at each table size, to be indexed by it."""
        return [self.by_players.get(size, {}).get(name, getattr(self, name)) for size in range(MAX_SEATS + 1)]

    @classmethod
    def at(cls, share: float, config: Config, overrides: Mapping[str, Any]) -> "Hyperparameters":
        settings = {name: overrides.get(name, getattr(config, name)) for name in HYPERPARAMETERS}
        tables = {size: own.model_dump(include=set(HYPERPARAMETERS)) for size, own in config.by_players.items()}
        return cls(**_values_at(share, settings), by_players={n: _values_at(share, own) for n, own in tables.items()})


HYPERPARAMETERS = tuple(each.name for each in fields(Hyperparameters) if each.name != "by_players")


def _values_at(share: float, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value_at(share, name, setting) for name, setting in settings.items()}


def value_at(share: float, name: str, setting: Any) -> Any:
    """A setting is a value, `[start, end]` of a straight line, or as in SB3 a function of the share that remains."""
    if callable(setting):
        setting = checked(name, setting(1 - share))
    return setting[0] + share * (setting[1] - setting[0]) if isinstance(setting, list) else setting


def checked(name: str, value: Any) -> Any:
    """An override in the form that the config gives that key."""
    return getattr(validate({name: value}, {name: " in a callback"}), name)
