"""Finding the runs to compare, and grouping those that differ only in seed."""

import dataclasses
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bluff_envs.arena.seeds import NOT_THE_RECIPE
from bluff_envs.engine.game import Game, game_id, get_game
from bluff_envs.errors import BadInput, brief
from bluff_envs.experiments.labels import labels_of, what_differs
from bluff_envs.experiments.plan import MAX_RUNS
from bluff_envs.files import user_path
from bluff_envs.networks.checkpoint import CHECKPOINTS, FINAL_AGENT, STATE, agent_file, read_header
from bluff_envs.ppo.config import Config
from bluff_envs.training.released import stored_config

_DEEPEST = 4


@dataclass(frozen=True)
class FinishedRun:
    path: Path
    config: Config
    """Keys that are newer than the run have the values that turn them off."""


@dataclass(frozen=True)
class Setting:
    label: str
    values: dict[str, Any]
    """Of the keys in which the settings differ."""
    runs: list[FinishedRun]

    @property
    def config(self) -> Config:
        return self.runs[0].config


def find_runs(given: Sequence[Any], game: Game | None) -> tuple[list[FinishedRun], list[str]]:
    """The finished runs in these folders, and a note on each that is left out."""
    folders: dict[Path, Path] = {}
    for each in given:
        if not isinstance(each, str | os.PathLike) or not os.fspath(each):
            raise BadInput(f"runs must be the paths of run folders or sweeps, not {brief(each)}.")
        if not os.path.isdir(path := user_path(each, "Each of runs")):  # noqa: PTH112
            raise BadInput(f"{path} is not a folder. Give run folders or sweeps; evaluate takes files and bots.")
        inside = False
        for folder in _run_folders(path, _DEEPEST):
            inside = True
            folders.setdefault(folder.resolve(), folder)
            if len(folders) > MAX_RUNS:
                raise BadInput(f"That is over {MAX_RUNS:,} runs, the limit. Give fewer folders.")
        if not inside:
            raise BadInput(f"{path} holds no run. Give a folder that train or sweep wrote.")
    found = [_read(folder, game) for folder in folders.values()]
    runs, notes = [x for x in found if isinstance(x, FinishedRun)], [x for x in found if isinstance(x, str)]
    if not runs:
        raise BadInput(f"There is no finished run to compare. {notes[0]}")
    if len(games := dict.fromkeys(run.config.game for run in runs)) > 1:
        raise BadInput(f"These runs are of {' and '.join(games)}. Pick one with --game.")
    return runs, notes


def _run_folders(folder: Path, depth: int) -> Iterator[Path]:
    if any((folder / name).exists() for name in (FINAL_AGENT, STATE)) or any(folder.glob(f"{CHECKPOINTS}/step_*")):
        yield folder
    elif depth:
        for each in sorted(folder.iterdir(), key=_in_numeric_order):
            if each.is_dir() and not each.name.startswith((".", "__MACOSX")):
                yield from _run_folders(each, depth - 1)


def _in_numeric_order(path: Path) -> list[Any]:
    parts = re.split(r"(\d+(?:\.\d+)?(?:e-\d+)?)", path.name, flags=re.ASCII)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def _read(folder: Path, game: Game | None) -> FinishedRun | str:
    unfinished = f"{folder} is left out: it failed or has not finished."
    if not (folder / FINAL_AGENT).is_file():
        return unfinished
    try:
        header = read_header(agent_file(folder))
    except BadInput as error:
        raise BadInput(f"{error} If the run is finished, this restores it: train --resume --out {folder}") from None
    if game is not None and game_id(header.game, header.game_version) != game.id:
        return f"{folder} is left out: it is a run of {header.game}."
    try:
        own = get_game(game_id(header.game, header.game_version))
        config = stored_config(header.training["config"] | {"game": own.short_id})
        key = "steps" if config.steps else "minutes"
        finished = header.training[key] + 5e-4 >= getattr(config, key)  # minutes are stored to three places
    except BadInput as error:
        raise BadInput(f"The run {folder} cannot be played. {error}") from None
    except (ValidationError, KeyError, TypeError):
        raise BadInput(
            f"The agent in {folder} has no config that this release reads. Upgrade, or leave it out."
        ) from None
    return FinishedRun(folder, config) if finished else unfinished


def group_runs(runs: Sequence[FinishedRun]) -> tuple[list[Setting], list[str]]:
    """The settings, and a note on each run that only repeats another's seed."""
    recipes = [_recipe(run.config) for run in runs]
    for key in ("threads", "device"):  # these tell settings apart only where one seed ran with several values
        seen: dict[str, Any] = {}
        own = [getattr(run.config, key) for run in runs]
        if any(
            seen.setdefault(repr((x, run.config.seed)), v) != v for x, run, v in zip(recipes, runs, own, strict=True)
        ):
            recipes = [recipe | {key: value} for recipe, value in zip(recipes, own, strict=True)]

    distinct: list[dict[str, Any]] = []
    members: list[dict[int, FinishedRun]] = []
    notes = []
    for recipe, run in zip(recipes, runs, strict=True):
        if recipe not in distinct:
            distinct.append(recipe)
            members.append({})
        first = members[distinct.index(recipe)].setdefault(run.config.seed, run)
        if first is not run:
            notes.append(f"{run.path} is left out: it has the same settings and seed as {first.path}.")
    values = what_differs(distinct)
    settings = [
        Setting(label, own_values, [by_seed[seed] for seed in sorted(by_seed)])
        for label, own_values, by_seed in zip(labels_of(values), values, members, strict=True)
    ]
    if len(settings) == 1:
        notes.append("These runs all have one setting, so there is no difference to measure.")
        folders = {run.path.resolve().parent.name for run in runs}
        if len(folders) == 1 and "=" in (name := folders.pop()):  # a sweep's, whose other settings are missing
            settings = [dataclasses.replace(settings[0], label=name)]
    return sorted(settings, key=lambda each: "=" in each.label), notes  # a baseline comes first


def _recipe(config: Config) -> dict[str, Any]:
    recipe = config.model_dump(mode="json", exclude={*NOT_THE_RECIPE, "device"})
    options = get_game(config.game).option_values(config.options)
    return recipe | {"options": {key: value for key, value in options.items() if key not in ("num_players", "variant")}}
