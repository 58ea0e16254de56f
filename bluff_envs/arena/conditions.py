"""What is to be played: the checked settings of a report, and the record that reproduces it."""

import contextlib
import platform
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from bluff_envs.agents.loading import options_of
from bluff_envs.arena.entrants import Entrant, listed
from bluff_envs.engine.game import Game
from bluff_envs.engine.options import OptionValue
from bluff_envs.engine.randomness import check_seed
from bluff_envs.errors import BadInput, brief, whole_number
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

    @property
    def tables(self) -> list[tuple[int, str]]:
        """Each table size in each variant."""
        return [(players, variant) for variant in self.variants for players in self.players]

    def deals(self, players: int) -> int:
        return -(-self.games // players)

    def record(self, name: str, agents: Sequence[Entrant], against: Sequence[Entrant], network: Any) -> dict[str, Any]:
        """All that is needed to play the same games again with the subcommand `name`."""
        if network is not None and not isinstance(network, str):
            network = f"{network.__module__}:{getattr(network, '__qualname__', type(network).__qualname__)}"
        return {
            "versions": _versions(),
            "game": self.game.name,
            "game_version": self.game.version,
            "players": self.players,
            "variants": self.variants,
            "options": self.options,
            "games": self.games,
            "seed": self.seed,
            "network": network,
            "command": self._command(name, agents, against, network),
            "agents": [each.record() for each in agents],
        } | ({"against": [each.record() for each in against]} if against else {})

    def _command(self, name: str, agents: Sequence[Entrant], against: Sequence[Entrant], network: Any) -> str | None:
        if any(each.source is None for each in (*agents, *against)):
            return None
        flags: dict[str, Sequence[Any]] = {
            "game": [self.game.short_id],
            "against": [each.source for each in against],
            "players": self.players,
            "variant": self.variants if len(self.game.variants) > 1 else [],
            "option": [f"{key}={str(value).lower()}" for key, value in self.options.items()],
            "network": [network] if network else [],
            "games": [self.games],
            "seed": [self.seed],
        }
        words = ["bluff-envs", name, *(str(each.source) for each in agents)]
        for flag, values in flags.items():
            for value in values:
                words += [f"--{flag}", str(value)]
        return shlex.join(words)


def check_conditions(
    game: Game, players: Any, variant: Any, options: Any, games: Any, seed: Any, *, everywhere: bool
) -> Conditions:
    """Table sizes and variants that are not given are all of them if `everywhere`, and else the game's defaults."""
    if options is not None and not isinstance(options, Mapping):
        raise BadInput(f"options must be a dict of the game's options, not {brief(options)}.")
    others = dict(options or {})

    def axis(option: str, keyword: str, given: Any, every: Sequence[Any]) -> list[Any]:
        among_options = others.pop(option, None)
        if given is not None and among_options is not None:
            raise BadInput(f"Both {keyword} and the option {option} are given. Keep one.")
        given = among_options if given is None else given
        values = list(every) if given is None and everywhere else listed(keyword, given)
        return list(dict.fromkeys(options_of(game, {option: each}).get(option, every[0]) for each in values))

    sizes = axis("num_players", "players", players, game.players)
    variants = axis("variant", "variant", variant, game.variants)
    rest = {key: value for key, value in options_of(game, others).items() if key not in ("num_players", "variant")}
    return Conditions(game, sizes, variants, rest, whole_number("games", games, 1, MAX_GAMES), check_seed(seed))


def _versions() -> dict[str, str]:
    versions = {"bluff_envs": __version__, "python": platform.python_version()}
    for name in ("numpy", "numba", "scipy", "torch", "choix"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
