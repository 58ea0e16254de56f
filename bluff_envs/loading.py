"""`load_agent`: from whatever names an agent to the agent."""

import copy
import dataclasses
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from bluff_envs.agents.agent import Agent, wrong_game
from bluff_envs.agents.bots import STYLE, is_bot, ladder, load_bot
from bluff_envs.agents.custom import is_sb3_model, wrap
from bluff_envs.agents.language_model import PREFIX, LanguageModel
from bluff_envs.agents.own_games import load_game
from bluff_envs.agents.shipped import (
    ANY_SIZE,
    CHAMPION,
    CHAMPIONS,
    PRETRAINED,
    critic_file,
    is_shipped,
    shipped_files,
    shipped_name,
)
from bluff_envs.agents.text import TextAgent
from bluff_envs.engine.game import Game, registered_games
from bluff_envs.engine.options import OptionValue
from bluff_envs.errors import BadInput, brief, switch, unknown
from bluff_envs.files import user_path
from bluff_envs.importing import Origin, code_hint, import_named, names_code, source_file
from bluff_envs.networks.checkpoint import agent_file, checkpoint_game
from bluff_envs.search.agent import SearchAgent
from bluff_envs.search.name import Budget, budget_in, without_search

AGENT_SUFFIXES = (".zip", ".safetensors", ".py")


@dataclasses.dataclass(frozen=True)
class Spec:
    """What an argument says about an agent. Parsing it opens no file and runs no code."""

    given: Any
    kind: Literal["bot", "shipped", "file", "llm", "code", "object", "unknown"]
    source: Any
    """The text without "@GAME" and "+search", or the object. A shipped agent has its pinned name."""
    origin: Game | None = None
    """For `NAME@GAME`: the game whose network this is, wherever it is entered."""

    @property
    def budget(self) -> Budget | None:
        """None if the name asks for no search."""
        return budget_in(self.given)

    @property
    def name(self) -> str:
        """What reports call the agent."""
        if self.kind != "object":
            origin = f"@{self.origin.short_id}" if self.origin else ""
            return f"{self.source}{origin}" + (budget.suffix if (budget := self.budget) else "")
        name = getattr(self.source, "name", None)
        return name if isinstance(name, str) else str(getattr(self.source, "__name__", type(self.source).__name__))

    @property
    def is_built_in(self) -> bool:
        return self.kind in ("bot", "shipped")

    @property
    def runs_code(self) -> bool:
        """Whether loading the agent runs a user's code, or spends their money. No stored file may ask for either."""
        return self.kind in ("code", "object", "llm")

    @property
    def is_run_folder(self) -> bool:
        return self.kind == "file" and not (self.budget or self.origin) and user_path(self.source).is_dir()

    def files(self, game: Game) -> list[Path]:
        """Those that hold the agent's weights or its code. Code is imported to find its file."""
        if self.kind == "shipped":
            return list(shipped_files(self.source, self.origin or game).values())
        if self.kind == "code":
            return list(filter(None, [source_file(self.source)]))
        return [_weights_file(self.source)] if self.kind == "file" else []


def parse_agent(given: Any, game: Game | None = None) -> Spec:
    """The one place that reads an agent's name. The bots are those of `game`, by default the first game."""
    if not isinstance(given, str | os.PathLike):
        return Spec(given, "object", given)
    base = without_search(given)
    text = str(os.fspath(base))
    if isinstance(base, str) and _names_a_model(text.strip()):
        return Spec(given, "llm", PREFIX + text.strip()[len(PREFIX) :].strip())
    name, _, ending = text.rpartition("@")
    origin = next((each for each in registered_games() if ending.strip().lower() in (each.short_id, each.id)), None)
    if name and origin and not _exists(text) and (own := parse_agent(name, origin)).kind in ("shipped", "file"):
        return Spec(given, own.kind, own.source, origin)
    if isinstance(base, str) and is_bot(game or registered_games()[0], text):
        return Spec(given, "bot", text)
    if (pinned := shipped_name(base)) is not None:
        return Spec(given, "shipped", pinned)
    return Spec(given, "file" if _exists(text) else "code" if names_code(text) else "unknown", text)


def _names_a_model(text: str) -> bool:
    """`module:name` is the older form, so a name that the user's own llm.py defines comes first."""
    if not text.lower().startswith(PREFIX):
        return False
    own = [file.read_bytes() for file in map(Path, ("llm.py", "llm/__init__.py")) if file.is_file()]
    defines = rf"^(class |def |from .* import .*)?\b{re.escape(text[len(PREFIX) :])}\b".encode()
    return not (names_code(text) and any(re.search(defines, code, re.MULTILINE) for code in own))


def load_agent(
    agent: Any,
    game: str | Game | None = None,
    seed: int | None = None,
    *,
    network: Any = None,
    deterministic: bool = False,
    worlds: int | None = None,
) -> Agent:
    """An agent for `game`, which by default is a checkpoint's own or else the first game.

    `agent` is tried as a bot's name, "pretrained" or "champion", then as the path of a checkpoint, a run folder or a
    MaskablePPO zip, then as `module:name` or `file.py:name`. `llm:MODEL` is a language model at OPENAI_BASE_URL.
    It may also be an SB3 model, which is copied, or an object with `act` or `choose`, or its class.
    `network` is the features extractor of a checkpoint that was trained with one. With `deterministic`, a network
    plays its likeliest move, and any other agent plays as usual.
    A network's name with "+search" after it searches. `worlds` sets that budget, and makes any network search.
    `NAME@GAME` enters a network of GAME in another game with the same spaces.
    """
    switch("deterministic", deterministic)
    if not isinstance(network, str | type | None):
        raise BadInput(f"network must be the class of a features extractor, or its name, not {brief(network)}.")
    described = game_for(game, [agent])
    spec = parse_agent(agent, described)
    budget, loaded = spec.budget, _load(spec, described, seed, network)
    if isinstance(loaded, SearchAgent) and worlds is not None:
        budget, loaded = loaded.budget, loaded.network
    if worlds is not None:
        budget = dataclasses.replace(budget or Budget(), worlds=worlds)
    if budget is not None:
        loaded = SearchAgent(loaded, loaded.name + budget.suffix, budget, seed)
    if deterministic:
        loaded = copy.copy(loaded)
        loaded.deterministic = True
    return loaded


def _load(spec: Spec, game: Game, seed: int | None, network: Any) -> Agent:
    source = spec.source
    if spec.origin is not None and spec.origin is not game:
        return _entered(spec, game, seed, network)
    match spec.kind:
        case "object":
            return wrap(source, game, spec.name, seed)
        case "bot":
            return load_bot(game, source, seed)
        case "shipped":
            return _load_shipped(source, game, seed)
        case "file":
            return _load_file(_weights_file(source), source, game, seed, network)
        case "llm":
            return wrap(TextAgent(LanguageModel(source.removeprefix(PREFIX))), game, source, seed)
        case "code":
            return _from_code(source, wrap(import_named(source), game, source, seed))
    raise _no_such_agent(source, game)


def _entered(spec: Spec, game: Game, seed: int | None, network: Any) -> Agent:
    assert spec.origin is not None
    if not _same_spaces(spec.origin, game):
        raise BadInput(f"{spec.name} cannot play {game.short_id}, whose observations or actions are of another shape.")
    own: Any = _load(spec, spec.origin, seed, network)
    agent: Agent = own.entered_in(game)
    agent.name = f"{spec.source}@{spec.origin.short_id}"
    agent.seed(seed)
    return agent


def _same_spaces(one: Game, other: Game) -> bool:
    return one.observation_space() == other.observation_space() and one.action_space() == other.action_space()


def _no_such_agent(text: str, game: Game) -> BadInput:
    for suffix in AGENT_SUFFIXES:
        if _exists(text + suffix):
            meant = code_hint(user_path(text + suffix)) if suffix == ".py" else text + suffix
            return BadInput(f"There is no agent {text}. Did you mean {meant}?")
    if os.sep in text or "/" in text or "." in text:
        return BadInput(f"There is no checkpoint, run folder or zip at {text}. Check the path.")
    known = [*ladder(game), *([STYLE] if game.traits else []), PRETRAINED, CHAMPION]
    others = "a checkpoint, a run folder, a zip, llm:MODEL or file.py:name"
    return BadInput(f"{unknown('agent', text, known)} Or give {others}.")


def game_for(game: Any, agents: list[Any]) -> Game:
    """The game that an argument or a flag names, or for None the agents' own."""
    return game_of(agents) if game is None else load_game(game)


def game_of(agents: list[Any]) -> Game:
    """The game of the first agent that belongs to one, or else the first game."""
    for agent in agents:
        if isinstance(agent, Agent):
            return agent.game
        if is_sb3_model(agent):
            from bluff_envs.agents.sb3_model import sb3_game

            return sb3_game(agent)
        if (spec := parse_agent(agent)).origin is not None:
            continue
        if spec.kind == "file":
            file = _weights_file(spec.source)
            if _is_zip(file):
                from bluff_envs.networks.sb3_zip import read_zip

                return read_zip(file).only_game()
            return checkpoint_game(file)
    return registered_games()[0]


def options_of(game: Game, options: Mapping[str, Any]) -> dict[str, OptionValue]:
    """`game.check_options` where the game may be a default: a refusal names the game that has the variant or option."""
    try:
        return game.check_options(options)
    except BadInput as error:
        variant = str(options.get("variant")).strip().lower()
        for other in registered_games():
            found = [name for name in options if name in other.all_options and name not in game.all_options]
            found = [name for name in found if name != "variant"]
            if variant in other.variants and variant not in game.variants:
                found.insert(0, variant)
            if found:
                raise BadInput(
                    f"{error} {found[0]!r} belongs to {other.short_id}: use --game {other.short_id}."
                ) from None
        raise


def _exists(text: str) -> bool:
    return bool(text) and "\0" not in text and os.path.exists(user_path(text))  # noqa: PTH110  (it never raises)


def _weights_file(given: Any) -> Path:
    path = user_path(given)
    if path.suffix.lower() == ".py" and path.is_file():
        raise BadInput(f"{path} is Python code, so name the agent in it: {code_hint(path)}")
    try:
        return agent_file(path)
    except BadInput as error:
        if str(path).lower() != CHAMPION:
            raise
        raise BadInput(f"{error} For the shipped agent, write {CHAMPIONS[-1]}.") from None


def _is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _load_shipped(name: str, game: Game, seed: int | None) -> Agent:
    from bluff_envs.agents.by_players import ByPlayers
    from bluff_envs.agents.network import load_checkpoint

    if not is_shipped(name, game):
        for other in registered_games():
            if is_shipped(name, other) and _same_spaces(other, game):
                raise BadInput(
                    f"There is no {name} agent for {game.short_id}. "
                    f"To enter that of {other.short_id}, write {name}@{other.short_id}"
                )
    networks = {
        size: load_checkpoint(file, name, seed, None, critic_file(file) if critic_file(file).is_file() else None)
        for size, file in shipped_files(name, game).items()
    }
    usual = networks.pop(ANY_SIZE)
    return ByPlayers(usual, networks, seed) if networks else usual


def _load_file(file: Path, name: str, game: Game, seed: int | None, network: Any) -> Agent:
    # Imported here because they need torch.
    from bluff_envs.agents.network import NetworkAgent, load_checkpoint
    from bluff_envs.networks.sb3_zip import read_zip

    if _is_zip(file):
        saved = read_zip(file)
        if saved.history_in(game) is None:
            raise wrong_game(str(file), " or ".join(each.short_id for each in saved.games()), game)
        agent = NetworkAgent(game, name, saved.model(game, network), seed)
    elif (its_game := checkpoint_game(file)).id != game.id:
        hint = f" To enter it here all the same, write {name}@{its_game.short_id}" * _same_spaces(its_game, game)
        raise wrong_game(str(file), its_game.short_id, game, hint)
    else:
        agent = load_checkpoint(file, name, seed, network)
    return _from_code(network, agent) if isinstance(network, str) and agent.shape.extractor else agent


def _from_code(text: str, agent: Agent) -> Agent:
    agent.__dict__ = {"_origin": Origin(text)} | vars(agent)  # first, since attributes are unpickled in order
    return agent
