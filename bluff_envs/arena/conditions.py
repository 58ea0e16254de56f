"""What is to be played: the checked settings of a report, and the record that reproduces it."""

import contextlib
import functools
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from bluff_envs.agents.own_games import game_source
from bluff_envs.arena.entrants import Entrant, listed
from bluff_envs.engine.game import Game
from bluff_envs.engine.options import OptionValue
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.state import check_match
from bluff_envs.errors import BadInput, brief, switch, whole_number
from bluff_envs.loading import options_of
from bluff_envs.version import __version__

MAX_GAMES = 10_000_000


@dataclass(frozen=True)
class Conditions:
    game: Game
    players: list[int]
    variants: list[str]
    options: dict[str, OptionValue]
    """The game's other options."""
    games: int
    seed: int
    match: int = 1
    every_seat: bool = True
    """Whether a deal is played from every seat, or only from the first."""

    @property
    def tables(self) -> list[tuple[int, str]]:
        """Each table size in each variant."""
        return [(players, variant) for variant in self.variants for players in self.players]

    def rounds(self, players: int) -> int:
        """How often each deal is played."""
        return players if self.every_seat else 1

    def deals(self, players: int) -> int:
        """With `match`, each is so many games' cards."""
        return -(-self.games // (self.rounds(players) * self.match))

    @property
    def total_games(self) -> int:
        """Of one agent against one opponent, at all the tables."""
        return sum(self.deals(size) * self.rounds(size) * self.match for size, _ in self.tables)

    def record(
        self, name: str, agents: Sequence[Entrant], against: Sequence[Entrant], network: Any, **more: Any
    ) -> dict[str, Any]:
        """All that is needed to play the same games again with the subcommand `name`.

        `more` are its other flags, each a switch or a list of entrants. Those that are off or empty are left out.
        """
        network = None if network is None else network_name(network)
        more = {flag: value for flag, value in {"against": against, **more}.items() if value}
        own = {flag: value if value is True else [each.source for each in value] for flag, value in more.items()}
        return {
            "versions": dict(versions()),
            "game": self.game.name,
            "game_version": self.game.version,
            "players": self.players,
            "variants": self.variants,
            "options": self.options,
            "games": self.games,
            "seed": self.seed,
            **({"match": self.match} if self.match > 1 else {}),
            "network": network,
            "command": self.command(name, [each.source for each in agents], own, network),
            "agents": [each.record() for each in agents],
        } | {flag: value if value is True else [each.record() for each in value] for flag, value in more.items()}

    def command(self, name: str, sources: Sequence[str | None], own: Mapping[str, Any], network: Any) -> str | None:
        """None if an agent was given as an object, and so has no source."""
        flags: dict[str, Any] = {
            "game": [game_source(self.game) or self.game.short_id],
            **own,
            "players": self.players,
            "variant": self.variants if len(self.game.variants) > 1 else [],
            "option": [f"{key}={str(value).lower()}" for key, value in self.options.items()],
            **({"network": [network]} if network else {}),
            "match": [self.match] * (self.match > 1),
            "games": [self.games],
            "seed": [self.seed],
        }
        return command_line(name, sources, flags)


def command_line(name: str, sources: Sequence[str | None], flags: Mapping[str, Any]) -> str | None:
    """Each flag has a list of values, or True for a switch. None if a source or a value is None."""
    words: list[Any] = ["bluff-envs", name, *sources]
    for flag, values in flags.items():
        words += [f"--{flag}"] if values is True else [word for value in values for word in (f"--{flag}", value)]
    return None if None in words else shlex.join(map(str, words))


def network_name(network: Any) -> str:
    return f"{network.__module__}:{network.__qualname__}" if isinstance(network, type) else str(network)


def check_conditions(
    game: Game,
    players: Any,
    variant: Any,
    options: Any,
    games: Any,
    seed: Any,
    *,
    everywhere: bool,
    match: Any = 1,
    talk: Any = False,
) -> Conditions:
    """Table sizes and variants that are not given are all of them if `everywhere`, and else the game's defaults."""
    if options is not None and not isinstance(options, Mapping):
        raise BadInput(f"options must be a dict of the game's options, not {brief(options)}.")
    others = dict(options or {}) | ({"talk": True} if switch("talk", talk) else {})

    def axis(option: str, keyword: str, given: Any, every: Sequence[Any]) -> list[Any]:
        among_options = others.pop(option, None)
        if given is not None and among_options is not None:
            raise BadInput(f"Both {keyword} and the option {option} are given. Keep one.")
        given = among_options if given is None else given
        values = list(every) if given is None and everywhere else listed(keyword, given)
        return list(dict.fromkeys(options_of(game, {option: each}).get(option, every[0]) for each in values))

    rules = options_of(game, {key: value for key, value in others.items() if key not in ("variant", "num_players")})
    if players is None and others.get("num_players") is None and not everywhere:
        players = rules["num_players"]
    sizes = axis("num_players", "players", players, game.sizes_for(rules))
    variants = axis("variant", "variant", variant, game.variants)
    tables = [options_of(game, others | {"num_players": n, "variant": kind}) for n in sizes for kind in variants]
    rest = {key: value for key, value in tables[0].items() if key not in ("num_players", "variant")}
    count = whole_number("games", games, 1, MAX_GAMES)
    return Conditions(game, sizes, variants, rest, count, check_seed(seed), check_match(match))


@functools.cache
def versions() -> dict[str, str]:
    found = {"bluff_envs": __version__, "python": platform.python_version()}
    for name in ("numpy", "numba", "scipy", "torch", "choix"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found
