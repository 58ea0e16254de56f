"""`sweep`: train every combination of some settings over several seeds."""

import functools
import itertools
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from bluff_envs.engine.compiling import announce_compiling
from bluff_envs.errors import BadInput, truth, whole_number
from bluff_envs.experiments.plan import MAX_RUNS, Member, damage, plan, share_done
from bluff_envs.experiments.pool import pickled, run_side_by_side, train_member
from bluff_envs.experiments.progress import SweepDisplay
from bluff_envs.files import PathLike, check_writable, user_path
from bluff_envs.processes import can_start_workers
from bluff_envs.training.folder import RunFolder
from bluff_envs.training.messages import command_line, own_code
from bluff_envs.training.progress import Display
from bluff_envs.training.released import RunConfig
from bluff_envs.training.request import Request
from bluff_envs.training.signals import StopRequest
from bluff_envs.training.train import Run, run_request


@dataclass(frozen=True)
class Sweep:
    """It can be given to `compare`, or wherever a path is taken."""

    path: Path
    runs: list[Run]
    """The finished runs, in the order of their numbers."""
    failed: dict[Path, str]
    """The error of each run that failed, by its folder."""

    def __fspath__(self) -> str:
        return str(self.path)


def sweep(
    config: PathLike | Mapping[str, Any] | None = None,
    *,
    out: PathLike | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 3,
    jobs: int | None = None,
    member: int | None = None,
    resume: bool = True,
    quiet: bool = False,
    overrides: Sequence[str] = (),
    **settings: Any,
) -> Sweep:
    """Train each combination of the values in `vary` with each seed, in a run folder of its own under `out`.

    `seeds` is a count or a list. `config` and `settings` are as for `train`. `jobs` runs train at once, by default one
    a core, and `member` trains only the run with that number. The same call goes on with what `out` holds.
    """
    resume, quiet = truth("resume", resume), truth("quiet", quiet)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1, MAX_RUNS)
    folder, members = members_of(config, out, vary, seeds, overrides, settings, Display(quiet))
    if not resume and any(RunFolder(each.path).has_state for each in members):
        raise BadInput(f"{folder} already holds runs of this sweep. Leave out resume=False, or give another out.")
    if member is not None:
        one = members[whole_number("member", member, 0, len(members) - 1)]
        if cause := damage(one):
            raise BadInput(cause)
        share_done(one)
        run = run_request(one.request, resume=True, quiet=quiet, label="member")
        return Sweep(folder, [run] if run.finished else [], {})
    if int(os.environ.get("WORLD_SIZE", 1)) > 1 and "RANK" in os.environ:
        raise BadInput(
            "A sweep starts its own processes. Run it without torchrun, or add --member for one of its runs."
        )
    threads = max(each.config.threads or 1 for each in members)
    jobs = jobs or max(joblib.cpu_count() // threads, 1)
    damaged = {each.number: cause for each in members if (cause := damage(each))}
    shares = {each.number: 0.0 if each.number in damaged else share_done(each) for each in members}
    check_writable(folder / "sweep", "sweep folder")
    display = SweepDisplay(quiet, members, shares)
    ended = {each.number: _ended_before(each, display) for each in members if shares[each.number] >= 1}
    for number, cause in damaged.items():
        ended[number] = {"error": cause}
        display.note(members[number], {"ended": ended[number]})
    _train([each for each in members if each.number not in ended], jobs, display, ended, len(members), folder)

    runs = [
        Run(each.path, RunConfig.of(each.config), result["steps"], result["seconds"], True, each.request)
        for each in members
        if (result := ended.get(each.number, {})).get("finished")
    ]
    failed = {each.path: result["error"] for each in members if "error" in (result := ended.get(each.number, {}))}
    display.say(f"{len(runs)} of {len(members)} runs are finished, in {folder}")
    if runs:
        flags = [own_code(each.config) for each in members]
        pairs = dict.fromkeys(pair for own in flags for pair in zip(own[::2], own[1::2], strict=True))
        display.say(f"Next: {command_line('compare', folder, *itertools.chain(*pairs), '--plot', 'curves.png')}")
    if quiet:
        for path, error in failed.items():
            warnings.warn(f"The run {path} failed: {error}", stacklevel=2)
    return Sweep(folder, runs, failed)


def members_of(
    config: Any, out: Any, vary: Any, seeds: Any, overrides: Sequence[str], settings: dict[str, Any], display: Display
) -> tuple[Path, list[Member]]:
    if settings.pop("callback", None) is not None:
        raise BadInput("A sweep's runs are in other processes, so it takes no callback. Call train in a loop for that.")
    base = Request.of(config, overrides, settings | {"out": out})
    if base.out is None:
        raise BadInput("A sweep needs a folder, in which the same command can go on. Add --out <folder>.")
    folder = user_path(base.out, "out")
    with announce_compiling(display.compiling):
        return folder, plan(base, vary, seeds, folder)


def _ended_before(member: Member, display: Display) -> dict[str, Any]:
    folder = RunFolder(member.path)
    state = folder.read_state()
    folder.restore(state)
    if member.config.eval_every and not state.evaluations:
        display.say(f"{member.path} finished without eval_every, so it has no evaluations. compare needs none.")
    progress = state.progress
    return {"steps": progress.steps, "seconds": progress.seconds, "finished": True}


def _train(
    waiting: list[Member], jobs: int, display: SweepDisplay, ended: dict[int, Any], count: int, folder: Path
) -> None:
    """Adds each run's outcome to `ended`."""

    def note(member: Member, message: dict[str, Any]) -> None:
        display.note(member, message)
        if "ended" in message:
            ended[member.number] = message["ended"]

    if not waiting:
        return
    can_be_sent = can_start_workers() and all(map(pickled, {each.label: each for each in waiting}.values()))
    pace = f"{min(jobs, len(waiting)) if can_be_sent else 1} at a time"
    display.say(f"Training {len(waiting)} of {count} runs, {pace}, in {folder}")
    if not can_be_sent:
        display.say("Your game or agent cannot be sent to another process. To use more cores, put it in a module.")
        with display.bar():
            for member in waiting:
                note(member, {"ended": train_member(lambda: member.request, functools.partial(note, member))})  # noqa: B023
                if ended[member.number].get("finished") is False:
                    return  # a signal, which the caller's own handler has had
        return
    stop = StopRequest()
    with stop.listening(), display.bar():
        for member, message in run_side_by_side(waiting, jobs, stop):
            note(member, message)
    if stop.signal is not None:
        display.say("Stopped. The same command goes on from here.")
    stop.pass_on()
