"""Resolving a config: the defaults, then the game's recipe, then the user's settings, checked against the game."""

import itertools
from collections.abc import Collection

from bluff_envs.agents.bots import is_bot, load_bot
from bluff_envs.engine.game import Game
from bluff_envs.engine.rewards import Rewards
from bluff_envs.errors import BadInput, unknown
from bluff_envs.loading import options_of
from bluff_envs.ppo.config import (
    DEFAULT_BOTS,
    DEFAULT_BY_PLAYERS,
    DEFAULT_MINUTES,
    DEFAULT_SAMPLE_SHARE,
    MAX_EVALUATIONS,
    Config,
    PartialConfig,
    TableConfig,
    check_rollout_size,
    validate,
)
from bluff_envs.ppo.shaping import shaping_weights
from bluff_envs.training.released import COEFFICIENTS, OFF, Settings, released_values, translated

_ENDGAME_EXTRAS = {"ent_coef": "endgame_ent_coef", "kl_coef": "endgame_kl_coef"}
_BY_SIZE = frozenset(TableConfig.model_fields)


def resolved(given: Settings, game: Game, version: int, saved: Config | None) -> Config:
    """The config of a new run with these validated settings, or of one that goes on from `saved`.

    An older `version` of the format keeps its recipe. Version 1 knew no recipes of a game's own. Up to version 2,
    setting `ent_coef` or `self_play` left the defaults for two players in place, and `kl_coef` for one table
    size switched off the default `endgame_kl_coef` at all.
    """
    if saved is not None:
        settings = _laid_over(saved.model_dump(), given, ())
    else:
        recipe = validate(dict(game.recipe) if version > 1 else {}, {}).model_dump(exclude_unset=True)
        recipe = (_since_version_3(given) if version > 2 else {}) | recipe
        defaults = _laid_over(PartialConfig(by_players=DEFAULT_BY_PLAYERS).model_dump(), recipe, _BY_SIZE)  # type: ignore[call-arg, arg-type]
        if version > 2:
            settings = _laid_over(defaults, _without_extras_by_size(given), _BY_SIZE)
        else:
            has_kl = any("kl_coef" in own for own in given.get("by_players", {}).values())
            given = ({"endgame_kl_coef": OFF} if has_kl else {}) | given
            settings = _laid_over(defaults, given, _BY_SIZE - {"ent_coef", "self_play"})
    if 2 not in game.players and 2 not in given.get("by_players", {}):
        settings["by_players"].pop(2, None)
    bots = {name: weight for name, weight in DEFAULT_BOTS.items() if is_bot(game, name)}
    filled = {
        "game": game.short_id,
        "players": settings["players"] or game.sizes_for(options_of(game, settings["options"])),
        "variant": settings["variant"] or list(game.variants),
        "minutes": settings["minutes"] or (None if settings["steps"] else DEFAULT_MINUTES),
        "bots": bots if settings["bots"] is None else settings["bots"],
    }
    config = Config.model_validate(settings | filled)
    _check_against(game, config)
    return config


def _since_version_3(given: Settings) -> Settings:
    """A run against the clock trades samples for speed, and turns more cores into larger batches.

    An iteration drops the episodes in progress, so it grows with a match.
    """
    return {
        "sample_share": 1.0
        if any(given.get(key) for key in ("steps", "beliefs", "memory", "loss"))
        else DEFAULT_SAMPLE_SHARE,
        "stage_length": min(PartialConfig.model_fields["stage_length"].default * given.get("match", 1), 2**20),
        "per_process": not any(given.get(key) for key in ("steps", "n_envs", "batch_size")),
    }


def _without_extras_by_size(given: Settings) -> Settings:
    """A coefficient for one table size switches off its default extra in endgames at that size alone."""
    named = {COEFFICIENTS.get(key, key) for key in given}
    tables = {
        size: {extra: OFF for key, extra in _ENDGAME_EXTRAS.items() if key in own and not {key, extra} & named} | own
        for size, own in given.get("by_players", {}).items()
    }
    return given | {"by_players": tables}


def _laid_over(base: Settings, given: Settings, at_every_size: Collection[str]) -> Settings:
    """A given key of `at_every_size` also replaces what `base` has for single sizes, and its extra in endgames."""
    given_tables = given.get("by_players", {})
    top = {extra: OFF for key, extra in _ENDGAME_EXTRAS.items() if key in given and key in at_every_size} | given
    tables = {
        size: {key: value for key, value in own.items() if not (key in top and key in at_every_size)}
        for size, own in base["by_players"].items()
    }
    tables |= {size: tables.get(size, {}) | own for size, own in given_tables.items()}
    if "self_play" in given_tables.get(2, {}):
        top.pop("duel_self_play", None)
    return translated(base | top | {"by_players": tables}, released_values(base)["duel_endgames"])


def _check_against(game: Game, config: Config) -> None:
    for key, setting in (("num_players", "players"), ("variant", "variant")):
        if key in config.options:
            raise BadInput(f"options cannot hold {key}. Set the top-level key {setting}.")
    for key in ("players", "eval_players", "by_players"):
        for size in getattr(config, key):
            if size not in game.players:
                raise BadInput(f"{key} cannot be {size}: {game.name} is for {game.players[0]} to {game.players[-1]}.")
    for size, variant in itertools.product([*config.players, *config.eval_players], config.variant):
        options_of(game, {"num_players": size, "variant": variant, **config.options})
    if config.eval_every and config.steps and config.steps > MAX_EVALUATIONS * config.eval_every:
        raise BadInput(
            f"eval_every = {config.eval_every:,} would make over {MAX_EVALUATIONS:,} evaluations. It counts steps: "
            f"try {max(config.steps // 10, 1):,}."
        )
    for name in [*config.bots, *(name for own in config.by_players.values() for name in own.bots or {})]:
        if not is_bot(game, name):
            raise unknown("bot in bots:", name, ["random", *game.bots, *(["style"] if game.traits else [])])
        load_bot(game, name, 0)
    if config.beliefs == "opponent" and len(config.opponent) != 1:
        raise BadInput("beliefs: opponent takes every seat to play as one agent. Give exactly one opponent.")
    if config.memory == "own" and config.network is None:
        raise BadInput("memory: own needs the class of your cell. Give it with --network or network=.")
    shaping_weights(game, config.shaping)
    Rewards(game, config.event_rewards)
    for size in config.players:
        weights = [config.at(size, "self_play"), config.at(size, "past"), *config.at(size, "bots").values()]
        if not any(weights) and not (config.opponent and config.opponent_weight):
            raise BadInput("The league is empty. Give self_play, past, a bot or an opponent a weight above 0.")
    check_rollout_size(game, config, config.n_steps)
