"""The runs of a sweep: each one's settings, number and folder, checked before any trains."""

import dataclasses
import hashlib
import itertools
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bluff_envs.arena.entrants import listed
from bluff_envs.engine.randomness import MAX_SEED
from bluff_envs.errors import BadInput, brief, is_sequence, whole_number
from bluff_envs.experiments.labels import BASELINE, value_text
from bluff_envs.networks.checkpoint import STATE
from bluff_envs.networks.tensors import torch_defaults
from bluff_envs.ppo.config import Config, validate
from bluff_envs.ppo.ranks import Ranks
from bluff_envs.training.config_file import key_name, parse_yaml
from bluff_envs.training.evaluator import Evaluator
from bluff_envs.training.folder import RunFolder
from bluff_envs.training.released import released_values
from bluff_envs.training.request import MAY_CHANGE, Request
from bluff_envs.training.rl_zoo import SAME_KEYS
from bluff_envs.training.start import build_learner, first_state

MAX_RUNS = 1000
_LONGEST_NAME = 100
_SOURCE = " in --vary"


class _MemberRequest(Request):
    """Goes on only with a run of the very same settings. Training asks this again once it holds the run's lock."""

    planned: Config

    def resolve(self, saved: Config | None = None) -> Config:
        try:
            config = super().resolve(saved)
        except BadInput as error:
            raise self._other_settings(str(error).partition(" Leave that out")[0]) if saved else error from None
        # `train` would keep what the command leaves out, and extend a budget. Then the runs would not be alike.
        for key in Config.model_fields if saved else ():
            then, now = getattr(saved, key), getattr(self.planned, key)
            given = key in self.settings and key not in ("steps", "minutes")
            if then != now and not given and key not in MAY_CHANGE:
                raise self._other_settings(f"It has {key} = {value_text(key, then)}, not {value_text(key, now)}.")
        return config

    def _other_settings(self, how: str) -> BadInput:
        return BadInput(f"{self.out} holds a run with other settings. {how} Repeat its command, or give another --out.")


@dataclasses.dataclass(frozen=True)
class Member:
    """One run of a sweep."""

    number: int
    label: str
    seed: int
    path: Path
    request: Request
    config: Config

    @property
    def name(self) -> str:
        return f"{self.label}, seed {self.seed}"


def parse_vary(flags: Iterable[str]) -> dict[str, list[Any]]:
    """`KEY=A,B` flags as a dict of lists. The values are YAML, so one may itself be a list in brackets."""
    vary: dict[str, list[Any]] = {}
    for flag in flags:
        key, equals, text = (part.strip() for part in flag.partition("="))
        if not (key and equals and text):
            raise BadInput(f"--vary takes KEY=A,B, such as learning_rate=1e-3,3e-3, not {brief(flag)}.")
        if re.search(r"\d,0\d", text):
            raise BadInput(
                f"--vary {brief(flag)} seems to have a comma inside a number, but commas separate the values. "
                "Write a decimal point, as in 0.003, and no commas between thousands."
            )
        vary.setdefault(key, []).extend(parse_yaml(f"[{text}]", f"The values of --vary {brief(key)}"))
    return vary


def plan(base: Request, vary: Any, seeds: Any, out: Path) -> list[Member]:
    """A sweep that an earlier release began goes on with what its settings meant then."""
    members = _members(base, vary, seeds, out)
    if base.version > 2 and not _fit_their_folders(members):
        released = _members(dataclasses.replace(base, version=2), vary, seeds, out)
        return released if _fit_their_folders(released) else members
    return members


def _fit_their_folders(members: list[Member]) -> bool:
    try:
        for member in members:
            if not damage(member):
                share_done(member)
    except BadInput:
        return False
    return True


def _members(base: Request, vary: Any, seeds: Any, out: Path) -> list[Member]:
    """Every combination at the first seed, then every one at the next: more seeds leave the numbers as they are."""
    axes, numbers = _axes(vary, base), _seeds(seeds, base)
    count = len(numbers) * math.prod(map(len, axes.values()))
    if count > MAX_RUNS:
        raise BadInput(f"That is {count:,} runs, over the limit of {MAX_RUNS:,}. Vary less, or split the sweep.")
    if out.exists() and (not out.is_dir() or (out / STATE).exists()):
        raise BadInput(
            f"{out} is {'a run' if out.is_dir() else 'a file'}, so it cannot hold a sweep. Give another --out."
        )

    settings: dict[str, tuple[Request, Config]] = {}
    for values in itertools.product(*axes.values()):
        changes = dict(zip(axes, values, strict=True))
        request = base.changed(changes, _SOURCE)
        request.settings["threads"] = request.settings.get("threads") or 1  # so a run is the same on any machine
        try:
            config = _checked(request)
        except BadInput as error:
            where = ", ".join(f"{key}={value_text(key, value)}" for key, value in changes.items())
            raise BadInput(f"With {where}: {error}" if where else str(error)) from None
        label = ", ".join(f"{key}={value_text(key, _at(config, key))}" for key in sorted(axes)) or BASELINE
        if label in settings:
            raise BadInput(
                f"The setting {label} comes twice{_SOURCE}. Give each value once, and put a list in brackets."
            )
        settings[label] = request, config

    members = []
    for number, (seed, label) in enumerate(itertools.product(numbers, settings)):
        request, config = settings[label]
        own = {"seed": seed, "out": str(out / _folder_name(label) / f"seed-{seed}")}
        config = config.model_copy(update=own)
        request = _strict(request.changed(own, ""), config)
        members.append(Member(number, label, seed, Path(str(own["out"])), request, config))
    return members


def _strict(request: Request, planned: Config) -> Request:
    strict = _MemberRequest(**vars(request.changed({}, "")))
    strict.planned = planned
    return strict


def damage(member: Member) -> str | None:
    """Why the member's folder can be neither trained in nor resumed, if that is so."""
    folder, advice = RunFolder(member.path), f"To train this run again, move or delete {member.path}."
    try:
        folder.check(resume=True)
    except BadInput:
        return f"{member.path} is not empty, but has no {STATE} to go on from. {advice}"
    try:
        folder.saved_state()
    except BadInput as error:
        return f"{error} {advice}"
    return None


def share_done(member: Member) -> float:
    """How much of its budget the member's folder holds already. A run of other settings there is refused."""
    if (state := RunFolder(member.path).saved_state()) is None:
        return 0.0
    _strict(member.request, member.config).resolve(state.config)  # a copy, since resolving changes a request
    return state.progress.share(state.config)


def _axes(vary: Any, base: Request) -> dict[str, list[Any]]:
    if not isinstance(vary, Mapping | None):
        raise BadInput(f'vary must be a dict such as {{"learning_rate": [1e-3, 3e-3]}}, not {brief(vary)}.')
    axes: dict[str, list[Any]] = {}
    for given, values in (vary or {}).items():
        key = SAME_KEYS.get(key_name(given), key_name(given))
        if key in ("seed", "out"):
            raise BadInput(f"A sweep sets each run's {key} itself. Use --{'seeds' if key == 'seed' else 'out'}.")
        if key in axes:
            raise BadInput(f"{key} is varied twice. Give all its values in one list.")
        for other in ("steps", "minutes") if key in ("steps", "minutes") else (key,):
            if base.sources.get(other) in ("", " in --set") and base.settings.get(other, True) is not None:
                raise BadInput(f"{other} is both set and varied. Keep one.")
        axes[key] = listed(f"vary[{brief(given)}]", values)
    return axes


def _seeds(seeds: Any, base: Request) -> list[int]:
    """A count starts from the config's seed."""
    if not is_sequence(seeds):
        first, count = validate(base.settings, base.sources).seed, whole_number("seeds", seeds, 1, MAX_RUNS)
        seeds = range(first, first + count)
    numbers = listed("seeds", list(itertools.islice(seeds, MAX_RUNS + 1)))
    return list(dict.fromkeys(whole_number("A seed in seeds", each, 0, MAX_SEED) for each in numbers))


def _checked(request: Request) -> Config:
    """Make all that a run makes before its folder."""
    with torch_defaults():
        state = first_state(request)
        build_learner(state, request, Ranks())
        Evaluator(state.config, request)
    return state.config


def _at(config: Config, path: str) -> Any:
    value: Any = config.model_dump(mode="json") | released_values(config.model_dump())
    for part in path.split(".", 2 if path.startswith("by_players.") else 1):
        value = {key_name(name): each for name, each in value.items()}.get(part)
    return value


def _folder_name(label: str) -> str:
    """One that every file system takes, and that no other label has."""
    plain = label.replace(", ", ",").replace("[", "").replace("]", "")
    safe = re.sub(r"[^a-z0-9_.,=+-]+", "_", plain.lower())
    if safe == plain and len(safe) <= _LONGEST_NAME and not safe.endswith((".", "=")):
        return safe
    return f"{safe[: _LONGEST_NAME - 9]}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}"
