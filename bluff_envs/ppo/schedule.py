"""How far a run has got, and the hyperparameters at that point."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, NonNegativeFloat, NonNegativeInt

from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.ppo.config import Config, validate


class Progress(BaseModel):
    steps: NonNegativeInt = 0
    seconds: NonNegativeFloat = 0.0
    updates: NonNegativeInt = 0
    iterations: NonNegativeInt = Field(default=0, validation_alias=AliasChoices("iterations", "stages"))
    exploiters: NonNegativeInt = Field(default=0, validation_alias=AliasChoices("exploiters", "attackers"))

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
    endgame_ent_coef: float
    barrier_coef: float
    vf_coef: float
    belief_coef: float
    gamma: float
    gae_lambda: float
    normalize_advantage: bool
    max_grad_norm: float
    target_kl: float | None
    kl_coef: float
    endgame_kl_coef: float
    reference_rate: float
    reference_every: int
    by_players: Mapping[int, Mapping[str, float]]
    """The table sizes that have their own coefficients."""

    @classmethod
    def at(cls, share: float, config: Config, overrides: Mapping[str, Any]) -> "Hyperparameters":
        """An override's name is a key, or `<table size>.<key>`."""
        settings = {0: {name: getattr(config, name) for name in HYPERPARAMETERS}}
        settings |= {size: own.model_dump(include=set(HYPERPARAMETERS)) for size, own in config.by_players.items()}
        for path, setting in overrides.items():
            size, _, name = path.rpartition(".")
            settings.setdefault(int(size or 0), {})[name] = setting
        values = {size: {name: value_at(share, name, x) for name, x in own.items()} for size, own in settings.items()}
        return cls(**values.pop(0), by_players=values)

    def by_size(self, name: str) -> list[float]:
        """A hyperparameter's value at each table size, to be indexed by it."""
        return [self.by_players.get(size, {}).get(name, getattr(self, name)) for size in range(MAX_SEATS + 1)]

    def uses(self, name: str, sizes: Iterable[int]) -> bool:
        return any(self.by_size(name)[size] for size in sizes)

    def has_endgame(self) -> list[bool]:
        """For each table size, whether its decisions count as an endgame's once two players are left."""
        extras = zip(self.by_size("endgame_ent_coef"), self.by_size("endgame_kl_coef"), strict=True)
        return [size == 2 or any(own) for size, own in enumerate(extras)]

    def logged(self, sizes: Iterable[int]) -> dict[str, float]:
        values = {"learning_rate": self.learning_rate, "ent_coef": self.ent_coef}
        return values | ({"duel_ent_coef": self.duel_ent_coef} if any(self.has_endgame()[n] for n in sizes) else {})

    # The released names.
    duel_ent_coef = property(lambda self: self.by_size("endgame_ent_coef")[2])
    duel_kl_coef = property(lambda self: self.by_size("endgame_kl_coef")[2])


HYPERPARAMETERS = tuple(each.name for each in fields(Hyperparameters) if each.name != "by_players")


def value_at(share: float, name: str, setting: Any) -> Any:
    """A setting is a value, `[start, end]` of a straight line, or as in SB3 a function of the share that remains."""
    if callable(setting):
        setting = checked(name, setting(1 - share))
    return setting[0] + share * (setting[1] - setting[0]) if isinstance(setting, list) else setting


def checked(path: str, value: Any) -> Any:
    """An override in the form that the config gives that key."""
    name = path.rpartition(".")[2]
    return getattr(validate({name: value}, {name: " in a callback"}), name)
