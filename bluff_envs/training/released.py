"""The released `duel_` keys, translated to `by_players` and the `endgame_` coefficients, and back for readers."""

import contextlib
from collections.abc import Mapping
from typing import Any

from bluff_envs.engine.game import get_game
from bluff_envs.errors import BadInput
from bluff_envs.ppo.config import Config, ReleasedKeys

Settings = dict[str, Any]

COEFFICIENTS = {"duel_ent_coef": "endgame_ent_coef", "duel_kl_coef": "endgame_kl_coef"}
KEYS = tuple(ReleasedKeys.model_fields)
OFF = [0.0, 0.0]


def released_values(settings: Mapping[str, Any]) -> Settings:
    """What the released keys would be for these full settings."""
    two = {**settings, **settings["by_players"].get(2, settings["by_players"].get("2", {}))}
    values = {"duel_self_play": two["self_play"]} | {old: two[new] for old, new in COEFFICIENTS.items()}
    return values | {"duel_endgames": any(settings[new] != OFF for new in COEFFICIENTS.values())}


def translated(settings: Settings, in_endgames: bool) -> Settings:
    """Full settings, with the released keys among them put into effect. `in_endgames` is `duel_endgames`'s default."""
    given = {key: settings[key] for key in KEYS if settings.get(key) is not None}
    rest = {key: value for key, value in settings.items() if key not in KEYS}
    values, two = released_values(rest) | {"duel_endgames": in_endgames} | given, dict(rest["by_players"].get(2, {}))
    if "duel_self_play" in given:
        two["self_play"] = given["duel_self_play"]
    for old, new in COEFFICIENTS.items():
        if given.keys() & {old, "duel_endgames"}:
            rest[new] = values[old] if values["duel_endgames"] else OFF
            two.pop(new, None)
            if values[old] != rest[new]:
                two[new] = values[old]
    return rest | {"by_players": {size: own for size, own in (rest["by_players"] | {2: two}).items() if own}}


def stored_config(stored: Mapping[str, Any]) -> Config:
    """The config in a trainer state or a checkpoint of any release."""
    old = ReleasedKeys.model_validate({key: stored[key] for key in KEYS if key in stored}).model_dump()
    settings = Config.model_validate({key: x for key, x in stored.items() if key not in KEYS}).model_dump()
    if "self_play" in settings["by_players"].get(2, {}):
        del old["duel_self_play"]
    settings = translated(settings | old, in_endgames=False)
    with contextlib.suppress(BadInput):  # resuming says that the game is not registered
        if 2 not in get_game(settings["game"]).players:
            settings["by_players"].pop(2, None)
    return Config.model_validate(settings)


def override_name(name: str, config: Config) -> str:
    """What the learner calls a hyperparameter that a callback sets."""
    if name not in COEFFICIENTS:
        return name
    return COEFFICIENTS[name] if released_values(config.model_dump())["duel_endgames"] else f"2.{COEFFICIENTS[name]}"


class RunConfig(dict[str, Any]):
    """A run's config as plain data, which also answers for the released keys."""

    @classmethod
    def of(cls, config: Config) -> "RunConfig":
        return cls(config.model_dump(mode="json"))

    def __missing__(self, key: str) -> Any:
        if key not in KEYS:
            raise KeyError(key)
        return released_values(self)[key]

    def __contains__(self, key: object) -> bool:
        return key in KEYS or super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401
