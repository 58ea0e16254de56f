"""From what a user asked for to a full config: a file, then `--set`, then flags or keywords."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bluff_envs.agents.own_games import load_game
from bluff_envs.agents.shipped import CHAMPIONS
from bluff_envs.engine.game import Game, get_game, registered_id
from bluff_envs.errors import BadInput, as_list, brief, is_sequence, unknown
from bluff_envs.files import PathLike, user_path
from bluff_envs.importing import names_code
from bluff_envs.loading import game_of, parse_agent
from bluff_envs.networks.checkpoint import agent_file, last_name
from bluff_envs.ppo.config import (
    DEFAULT_BOTS,
    FORMAT_VERSION,
    Config,
    validate,
)
from bluff_envs.training.config_file import check_version, key_name, parse_yaml, read_config
from bluff_envs.training.resolving import resolved
from bluff_envs.training.rl_zoo import in_our_words

_CODE = {"network": "--network ", "loss": "--set loss=", "reward_fn": "--set reward_fn="}
"""The keys that always name code, and how a command gives each."""
_BUDGET = ("steps", "minutes")
_AGENTS = {"opponent": "--opponent ", "init": "--set init=", "eval_against": "--set eval_against="}
"""The keys that name agents, which may be code."""
_EVALUATION = ("eval_every", "eval_against", "eval_players", "curve_games", "eval_games")
MAY_CHANGE = ("out", "threads", "device", "precision", "checkpoints", *_EVALUATION)
"""On resume, besides the budget."""


@dataclass
class Request:
    """The settings that were given. Agents and classes appear by name, and `trusted` holds the things themselves."""

    settings: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    trusted: dict[str, Any] = field(default_factory=dict)
    """By name, what came from an argument or a flag. Only these may run code."""
    by_game: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By a game's id, settings that override the others for that game."""
    version: int = FORMAT_VERSION
    """Of the config's format. An older one keeps the defaults of its release."""
    unpinned: set[str] = field(default_factory=set)
    """The names that `champion` stood for. On resume it means the run's own, which may be older."""

    @classmethod
    def of(
        cls, config: PathLike | Mapping[str, Any] | None, overrides: Sequence[str], keywords: Mapping[str, Any]
    ) -> "Request":
        request = cls()
        if isinstance(keywords.get("game"), str) and names_code(keywords["game"]):
            load_game(keywords["game"])  # first, since the config's by_game may name it
        if isinstance(config, Mapping):  # it may have been loaded from a file, so it is trusted no more than one
            settings, request.version = check_version(dict(config), "The config")
            request._add(settings, " in the config", trusted=False)
        elif isinstance(config, str | os.PathLike):
            settings, request.version = read_config(config)
            request._add(settings, f" in {user_path(config)}", trusted=False)
        elif config is not None:
            raise BadInput(f"config must be the path of a YAML file or a dict, not {brief(config)}.")
        request.add(overrides, keywords)
        return request

    def add(self, overrides: Sequence[str], keywords: Mapping[str, Any]) -> None:
        """Lay `--set` texts, and then the flags or keywords that are not None, over the settings so far."""
        self._add(self._parse_overrides(overrides), " in --set", trusted=True)
        self._add({key: value for key, value in keywords.items() if value is not None}, "", trusted=True)
        validate(self.settings, self.sources)

    def _add(self, layer: dict[str, Any], source: str, trusted: bool) -> None:
        layer = in_our_words(self._without_by_game(layer, source, trusted), source)
        if all(layer.get(key) is not None for key in _BUDGET):
            raise BadInput(f"Both steps and minutes are set{source}. Give only one of them.")
        if any(layer.get(key) is not None for key in _BUDGET):
            layer = dict.fromkeys(_BUDGET) | layer
        for key, value in layer.items():
            if value is None and key in Config.model_fields and Config.model_fields[key].default in ([], {}):
                value = Config.model_fields[key].default
            self.settings[key] = self._by_name(key, value, trusted)
            self.sources[key] = source

    def _without_by_game(self, layer: dict[str, Any], source: str, trusted: bool) -> dict[str, Any]:
        """A config's `by_game` waits until the game is known. What is given after that config overrides it."""
        replaced = {*layer, *(_BUDGET if any(layer.get(key) is not None for key in _BUDGET) else ())}
        self.by_game = {
            name: {key: value for key, value in own.items() if key not in replaced}
            for name, own in self.by_game.items()
        }
        if "by_game" in layer and trusted:
            raise BadInput("by_game belongs in a config, which may serve several games. Give the key itself.")
        given = layer.get("by_game") or {}
        if not isinstance(given, dict) or not all(isinstance(own, dict) for own in given.values()):
            raise BadInput(f"by_game{source} must hold settings under each game's name, not {brief(given)}.")
        for name, own in given.items():
            part = Request()
            part._add(
                {key_name(key): value for key, value in own.items()}, f" for {brief(name)}{source}", trusted=False
            )
            if part.by_game or {"game", "out"} & part.settings.keys():
                raise BadInput(f"by_game{source} cannot set game, out or by_game. Give those at the top.")
            validate(part.settings, part.sources)
            self.by_game[get_game(name).id] = part.settings
        return {key: value for key, value in layer.items() if key != "by_game"}

    def _by_name(self, key: str, value: Any, trusted: bool) -> Any:
        if isinstance(value, Game):
            return get_game(registered_id(value)).short_id
        if key == "game" and isinstance(value, str) and (names_code(value) or value.lower().endswith(".py")):
            if not trusted:
                raise _needs_flag(value, "--game ")
            return load_game(value).short_id
        if is_sequence(value):
            value = as_list(key, value)  # once, since a generator cannot be read again
        if key in ("opponent", "eval_against") and isinstance(value, list):
            return [self._by_name(key, each, trusted) for each in value]
        if key in _AGENTS and (spec := parse_agent(value)).kind == "shipped":
            if spec.source not in value.lower():
                self.unpinned.add(spec.name)
            return spec.name
        if key not in (*_AGENTS, *_CODE) or value is None or not trusted or isinstance(value, dict | list):
            return os.fspath(value) if isinstance(value, os.PathLike) else value
        name = f"{value.__module__}:{value.__qualname__}" if key in _CODE and hasattr(value, "__qualname__") else None
        name = name or parse_agent(value).name
        while not isinstance(value, str | os.PathLike) and self.trusted.get(name, value) is not value:
            name += "'"  # two objects of one class
        self.trusted[name] = value
        return name

    def _parse_overrides(self, overrides: Sequence[str]) -> dict[str, Any]:
        entries, texts = [], as_list("overrides", overrides) if is_sequence(overrides) else None
        if texts is None or not all(isinstance(each, str) for each in texts):
            raise BadInput(f"overrides must be a list of KEY=VALUE texts, not {brief(overrides)}.")
        for override in texts:
            path, equals, text = override.partition("=")
            if not equals:
                raise BadInput(f"--set takes KEY=VALUE, such as learning_rate=3e-4, not {brief(override)}.")
            entries.append((path, parse_yaml(text, f"The value of --set {brief(path)}")))
        return self._layer(entries, " in --set")

    def changed(self, entries: Mapping[str, Any], source: str) -> "Request":
        """A copy with these values, which come from an argument or a flag. A key may be a path, as for `--set`."""
        twin = Request(dict(self.settings), dict(self.sources), dict(self.trusted), dict(self.by_game), self.version)
        twin._add(twin._layer(list(entries.items()), source), source, trusted=True)
        validate(twin.settings, twin.sources)
        return twin

    def _layer(self, entries: Sequence[tuple[str, Any]], source: str) -> dict[str, Any]:
        """Values by key. A path such as `bots.honest` changes one entry of a mapping, and keeps its others."""
        layer: dict[str, Any] = {}
        for path, value in entries:
            key, dot, entry = path.partition(".")
            key = key_name(key)
            if dot and key != "by_game":  # which `_add` refuses
                if key not in ("bots", "options", "shaping", "event_rewards", "by_players"):
                    raise unknown(f"config key{source}:", path, Config.model_fields)
                current = layer.get(key, self.settings.get(key))
                if current is None and key == "bots":
                    current = DEFAULT_BOTS
                own = {str(name): each for name, each in current.items()} if isinstance(current, dict) else {}
                if key == "by_players" and "." in entry:
                    entry, _, inner = entry.partition(".")
                    value = _table_with(own.get(entry), inner, value, layer.get("bots", self.settings.get("bots")))
                value = own | {entry: value}
                self.sources[key_name(path)] = source
            layer[key] = value
        return layer

    @property
    def out(self) -> str | None:
        return validate(self.settings, self.sources).out

    def resolve(self, saved: Config | None = None) -> Config:
        """The full config of a new run, or of one that goes on from `saved`."""
        if saved is not None:
            self._match_names(saved)
        given = validate(self.settings, self.sources)
        named = [self.trusted.get(name, name) for name in (given.init, *given.opponent) if name is not None]
        game = get_game(name) if (name := given.game or (saved and saved.game)) else game_of(named)
        if own := self.by_game.pop(game.id, None):
            self.settings |= own | {"game": game.short_id}
            return self.resolve(saved)
        config = resolved(given.model_dump(exclude_unset=True), game, self.version, saved)
        if saved is not None:
            _check_unchanged(saved.model_dump(), config.model_dump())
        for key, flag in _CODE.items():
            if (name := getattr(config, key)) is not None and name not in self.trusted:
                raise _needs_flag(name, flag)
        return config

    def _match_names(self, saved: Config) -> None:
        """On resume, take the run's own names for the same things. Only code must be given again."""
        given = validate(self.settings, self.sources)
        for key in ("opponent", "init", *_CODE):
            names, kept = (getattr(each, key) if key == "opponent" else [getattr(each, key)] for each in (given, saved))
            waiting = [name for name in kept if name is not None and name not in names]
            for name in names:
                if name is None or name in kept:
                    continue
                meant = [name.replace(CHAMPIONS[-1], each) for each in CHAMPIONS] if name in self.unpinned else [name]
                old = next((old for old in waiting for x in meant if _same_thing(old, x, get_game(saved.game))), None)
                if old is None or (names_code(old) and name not in self.trusted):
                    break
                waiting.remove(old)
                if name in self.trusted:
                    self.trusted[old] = self.trusted[name]
            else:
                self.settings[key] = getattr(saved, key)

    def thing(self, name: str, game: Game, key: str = "opponent") -> Any:
        """What to load for an agent's name under this key of the config."""
        if name not in self.trusted and parse_agent(name, game).runs_code:
            raise _needs_flag(name, _AGENTS[key])
        return self.trusted.get(name, name)

    def own_agent(self, name: str) -> Any:
        """An opponent with its own code, which a run cannot keep a copy of."""
        if name not in self.trusted:
            raise _needs_flag(name, "--opponent ")
        return self.trusted[name]


def _check_unchanged(before: dict[str, Any], now: dict[str, Any]) -> None:
    for key, value in now.items():
        if value != before[key] and key not in (*_BUDGET, *MAY_CHANGE):
            raise BadInput(
                f"The run was started with {key} = {brief(before[key])}, so it cannot resume with "
                f"{brief(value)}. Leave that out, or start a new run from it with --set init=<run folder>."
            )


def _table_with(table: Any, path: str, value: Any, shared_bots: Any) -> dict[str, Any]:
    """One table size's settings, with one key changed, or one bot among those that it would meet."""
    own = table if isinstance(table, dict) else {}
    key, dot, bot = path.partition(".")
    if not dot or key_name(key) != "bots":
        return own | {key_name(path): value}
    bots = next(each for each in (own.get("bots"), shared_bots, DEFAULT_BOTS) if isinstance(each, dict))
    return own | {"bots": bots | {bot: value}}


def _needs_flag(name: str, flag: str) -> BadInput:
    what = "a language model" if parse_agent(name).kind == "llm" else "code"
    return BadInput(
        f"{name} is {what}, which a config or a run folder may not load. Give it with the flag: {flag}{name}"
    )


def _same_thing(old: str, new: str, game: Game) -> bool:
    """Whether two names are for one bot, one class or one file, however its path is written."""
    if parse_agent(old, game).is_built_in or parse_agent(new, game).is_built_in:
        return old.strip().lower() == new.strip().lower()
    if names_code(old) and names_code(new):
        return last_name(old) == last_name(new)
    paths = [user_path(name) for name in (old, new)]
    with contextlib.suppress(BadInput, OSError, ValueError):
        return paths[0].resolve() == paths[1].resolve() or agent_file(paths[0]).samefile(agent_file(paths[1]))
    return False
