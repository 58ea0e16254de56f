"""The agents of a report: loaded, named apart, and traced to their files."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.game import Game
from bluff_envs.errors import BadInput, as_list, is_sequence
from bluff_envs.files import user_path
from bluff_envs.loading import load_agent, parse_agent
from bluff_envs.networks.checkpoint import FINAL_AGENT, run_checkpoints, steps_of

MAX_AGENTS = 200


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: Agent
    source: str | None
    """What to type to load it again, unless it was given as an object."""
    file: Path | None
    sha256: str | None
    run: str | None = None
    """The name of its run, if it is entered as one of that run's checkpoints."""

    @property
    def saved_name(self) -> str:
        """Its name in a replay. A network keeps the one that loads it, from which a page gets its probabilities."""
        return self.agent.name if self.agent.is_network else self.name

    def record(self) -> dict[str, Any]:
        training = None if self.agent.training is None else _plain(self.agent.training)
        return {"name": self.name, "source": self.source, "sha256": self.sha256, "training": training}


def listed(what: str, given: Any) -> list[Any]:
    """One value, or several, as a list that is not empty."""
    values = as_list(what, given) if is_sequence(given) else [given]
    if not values:
        raise BadInput(f"{what} is an empty list. Give at least one.")
    return values


def check_count(given: Sequence[Any]) -> None:
    if len(given) > MAX_AGENTS:
        raise BadInput(f"{len(given):,} agents are over the limit of {MAX_AGENTS}. Give fewer.")


def load_entrants(given: Sequence[Any], game: Game, network: Any, deterministic: bool = False) -> list[Entrant]:
    check_count(given)
    entrants = []
    for each in given:
        agent, spec = load_agent(each, game, network=network, deterministic=deterministic), parse_agent(each, game)
        source, files = None if spec.kind == "object" else spec.name, spec.files(game)
        entrants.append(Entrant(agent.name, agent, source, *((files[0], _sha256(files)) if files else (None, None))))
    return named_apart(entrants)


def load_checkpoints(given: Sequence[Any], game: Game, network: Any, deterministic: bool = False) -> list[Entrant]:
    """As `load_entrants`, but a run folder stands for all of its checkpoints, oldest first."""
    folders = {index: user_path(each) for index, each in enumerate(given) if parse_agent(each, game).is_run_folder}
    short = [folder.resolve().name for folder in folders.values()]
    found: list[tuple[Any, str | None, str | None]] = []
    for index, each in enumerate(given):
        if (folder := folders.get(index)) is None:
            found.append((each, None, None))
            continue
        run = folder.resolve().name if len(set(short)) == len(short) else str(folder)
        for file in checkpoints_of(folder):
            label = "final" if file.name == FINAL_AGENT else f"step {file.stem.removeprefix('step_').lstrip('0') or 0}"
            found.append((file, f"{run} {label}", run))
    loaded = load_entrants([each for each, _, _ in found], game, network, deterministic)
    renamed = zip(loaded, found, strict=True)
    return named_apart([replace(each, name=name or each.agent.name, run=run) for each, (_, name, run) in renamed])


def checkpoints_of(folder: Path) -> list[Path]:
    """A run's checkpoints and its final agent, in the order of training."""
    files, final = run_checkpoints(folder), folder / FINAL_AGENT
    if not final.is_file():
        return files
    steps = steps_of(final)
    if steps < 0:
        return [*files, final]
    return sorted([*(file for file in files if steps_of(file) != steps), final], key=steps_of)


def named_apart(entrants: Sequence[Entrant]) -> list[Entrant]:
    """The same entrants, with a number after each name that comes again."""
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        name, copies = entrant.name, 1
        while name in named:
            copies += 1
            name = f"{entrant.name} ({copies})"
        named[name] = replace(entrant, name=name)
    return list(named.values())


def lineup_name(lineup: Sequence[Entrant]) -> str:
    return lineup[0].name if len(lineup) == 1 else " + ".join(each.agent.name for each in lineup)


def _sha256(files: list[Path]) -> str:
    """Of the files one after the other."""
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()


def _plain(training: Mapping[str, Any]) -> Any:
    """A copy that strict JSON can hold."""
    text = json.dumps(dict(training), default=lambda x: x.item() if isinstance(x, np.generic) else str(x))
    return json.loads(text, parse_constant=lambda _: None)
