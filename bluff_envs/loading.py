"""`load_agent`: from whatever names an agent to the agent."""

import copy
import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bluff_envs.agents.agent import Agent, wrong_game
from bluff_envs.agents.bots import STYLE, is_bot, ladder, load_bot
from bluff_envs.agents.custom import is_sb3_model, wrap
from bluff_envs.agents.own_games import load_game
from bluff_envs.agents.shipped import CHAMPION, PRETRAINED, shipped_files, shipped_name
from bluff_envs.engine.game import Game, registered_games
from bluff_envs.engine.options import OptionValue
from bluff_envs.errors import BadInput, brief, switch, unknown
from bluff_envs.files import user_path
from bluff_envs.importing import Origin, code_hint, import_named, names_code
from bluff_envs.networks.checkpoint import agent_file, checkpoint_game
from bluff_envs.search.agent import SearchAgent
from bluff_envs.search.name import Budget, budget_in, without_search

AGENT_SUFFIXES = (".zip", ".safetensors", ".py")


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
    MaskablePPO zip, then as `module:name` or `file.py:name`. It may also be an SB3 model, which is copied, or an
    object with `act` or `choose`, or its class.
    `network` is the features extractor of a checkpoint that was trained with one. With `deterministic`, a network
    plays its likeliest move, and any other agent plays as usual.
    A network's name with "+search" after it searches. `worlds` sets that budget, and makes any network search.
    """
    switch("deterministic", deterministic)
    if not isinstance(network, str | type | None):
        raise BadInput(f"network must be the class of a features extractor, or its name, not {brief(network)}.")
    budget = budget_in(agent)
    loaded = _load(without_search(agent), game_for(game, [agent]), seed, network)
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


def _load(agent: Any, described: Game, seed: int | None, network: Any) -> Agent:
    if not isinstance(agent, str | os.PathLike):
        return wrap(agent, described, agent_name(agent), seed)

    text = os.fspath(agent)
    if isinstance(agent, str) and is_bot(described, text):
        return load_bot(described, text, seed)
    if (name := shipped_name(agent)) is not None:
        return _load_shipped(name, described, seed)
    if _is_path(agent):
        return _load_file(_weights_file(text), text, described, seed, network)
    if names_code(text):
        return _from_code(text, wrap(import_named(text), described, text, seed))
    for suffix in AGENT_SUFFIXES:
        if _is_path(text + suffix):
            meant = code_hint(user_path(text + suffix)) if suffix == ".py" else text + suffix
            raise BadInput(f"There is no agent {text}. Did you mean {meant}?")
    if os.sep in text or "/" in text or "." in text:
        raise BadInput(f"There is no checkpoint, run folder or zip at {text}. Check the path.")
    known = [*ladder(described), *([STYLE] if described.traits else []), PRETRAINED, CHAMPION]
    raise BadInput(f"{unknown('agent', text, known)} Or give a checkpoint, a run folder, a zip or file.py:name.")


def agent_name(agent: Any) -> str:
    """What reports call an agent."""
    if (budget := budget_in(agent)) is not None:
        return agent_name(without_search(agent)) + budget.suffix
    if isinstance(agent, str | os.PathLike):
        return shipped_name(agent) or str(os.fspath(agent))
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else str(getattr(agent, "__name__", type(agent).__name__))


def game_for(game: Any, agents: list[Any]) -> Game:
    """The game that an argument or a flag names, or for None the agents' own."""
    return game_of(agents) if game is None else load_game(game)


def game_of(agents: list[Any]) -> Game:
    """The game of the first agent that belongs to one, or else the first game."""
    default = registered_games()[0]
    for agent in map(without_search, agents):
        if isinstance(agent, Agent):
            return agent.game
        if is_sb3_model(agent):
            from bluff_envs.agents.sb3_model import sb3_game

            return sb3_game(agent)
        if _is_path(agent) and not is_name(default, agent):
            file = _weights_file(agent)
            if _is_zip(file):
                from bluff_envs.networks.sb3_zip import zip_game

                return zip_game(file)
            return checkpoint_game(file)
    return default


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


def runs_code(agent: Any, game: Game) -> bool:
    """Whether loading this agent would import or run a user's code."""
    if not isinstance(agent, str | os.PathLike):
        return True
    agent = without_search(agent)
    return not is_name(game, agent) and not _is_path(agent) and names_code(os.fspath(agent))


def is_name(game: Game, agent: Any) -> bool:
    """Whether this names a bot or an agent that ships with the package, with or without search."""
    agent = without_search(agent)
    return isinstance(agent, str) and (is_bot(game, agent) or shipped_name(agent) is not None)


def _is_path(agent: Any) -> bool:
    text = os.fspath(agent) if isinstance(agent, str | os.PathLike) else ""
    return bool(text) and "\0" not in str(text) and os.path.exists(user_path(text))  # noqa: PTH110


def _weights_file(given: Any) -> Path:
    path = user_path(given)
    if path.suffix.lower() == ".py" and path.is_file():
        raise BadInput(f"{path} is Python code, so name the agent in it: {code_hint(path)}")
    return agent_file(path)


def _is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def _load_shipped(name: str, game: Game, seed: int | None) -> Agent:
    from bluff_envs.agents.duel_network import WithDuelNetwork
    from bluff_envs.agents.network import load_checkpoint

    usual, *duel = (load_checkpoint(file, name, seed, None) for file in shipped_files(name, game))
    return WithDuelNetwork(usual, duel[0], seed) if duel else usual


def _load_file(file: Path, name: str, game: Game, seed: int | None, network: Any) -> Agent:
    # Imported here because they need torch.
    from bluff_envs.agents.network import load_checkpoint
    from bluff_envs.networks.sb3_zip import load_zip

    if _is_zip(file):
        agent = load_zip(file, game, name, seed, network)
    elif (its_game := checkpoint_game(file)).id != game.id:
        raise wrong_game(str(file), its_game.short_id, game)
    else:
        agent = load_checkpoint(file, name, seed, network)
    return _from_code(network, agent) if isinstance(network, str) and agent.shape.extractor else agent


def _from_code(text: str, agent: Agent) -> Agent:
    agent.__dict__ = {"_origin": Origin(text)} | vars(agent)  # first, since attributes are unpickled in order
    return agent
