"""`bluff_envs.train`."""

import contextlib
import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.logger import Logger

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.checkpoint import TENSORBOARD
from bluff_envs.agents.loading import load_agent
from bluff_envs.agents.network import own_generators
from bluff_envs.engine.compiling import announce_compiling
from bluff_envs.errors import BadInput, TrainingFailed, brief
from bluff_envs.files import PathLike
from bluff_envs.learning import summary
from bluff_envs.learning.display import Display
from bluff_envs.learning.metrics import open_logger
from bluff_envs.learning.ranks import RankLost, Ranks
from bluff_envs.learning.run_folder import RunFolder
from bluff_envs.learning.settings import Request
from bluff_envs.learning.setup import build_model, plan
from bluff_envs.learning.signals import StopRequest
from bluff_envs.learning.trainer import Trainer
from bluff_envs.learning.trainer_state import TrainerState
from bluff_envs.learning.update import Diverged


@dataclass(frozen=True)
class Run:
    """A trained run. It can be given wherever an agent or a path is taken."""

    path: Path
    config: dict[str, Any] = field(repr=False)
    steps: int
    seconds: float
    finished: bool
    """False if a callback stopped it before its budget was spent."""
    _network: Any = field(default=None, repr=False)

    def __fspath__(self) -> str:
        return str(self.path)

    @functools.cached_property
    def agent(self) -> Agent:
        return load_agent(self.path, network=self._network)


def train(
    config: PathLike | Mapping[str, Any] | None = None,
    *,
    resume: bool = False,
    callback: Any = None,
    quiet: bool = False,
    **settings: Any,
) -> Run:
    """Train an agent by PPO self-play, and write it to a run folder.

    `config` is a YAML file or a dict, and `settings` override it with the same keys. `opponent` and `init` also take
    agent objects, and `network` a class. `callback` is an SB3 callback or a list of them.
    """
    return run_request(Request.of(config, (), settings), resume=resume, callback=callback, quiet=quiet)


def run_request(request: Request, *, resume: bool, callback: Any = None, quiet: bool = False, label: str = "") -> Run:
    """`label` marks a run that is a part of other work: it goes in the folder's name, and no results are shown."""
    callbacks, ranks, stop = _callbacks(callback), Ranks(), StopRequest()
    display = Display(quiet or not ranks.leads)
    with contextlib.ExitStack() as stack:
        for context in (own_generators(), announce_compiling(display.compiling), ranks.joined()):
            stack.enter_context(context)
        try:
            state, path, left_alone = ranks.from_leader(lambda: _open(request, resume, label, ranks, stack))
            if left_alone:
                display.say(summary.already_finished(path, state))
            else:
                stack.enter_context(_threads(state.config.threads or max(1, _cores() // ranks.local_size)))
                resume_point = _train(request, state, RunFolder(path), ranks, callbacks, display, stop)
                summary.ended(display, path, state, resume_point, whole_command=not label)
        except Diverged:
            raise TrainingFailed(
                f"The loss is no longer finite, so training stopped. {path} keeps the last good checkpoint. "
                "Try a new run with a lower learning_rate or less shaping."
            ) from None
        except RankLost:
            raise TrainingFailed("Another rank was lost. Run the same command with --resume to go on.") from None
        stop.pass_on()
        network = request.trusted.get(state.config.network or "")
        if state.finished and not (display.quiet or label):
            summary.results(display, path, state, network)
    settings = state.config.model_dump(mode="json")
    return Run(path, settings, state.progress.steps, state.progress.seconds, state.finished, network)


def _open(
    request: Request, resume: bool, label: str, ranks: Ranks, stack: contextlib.ExitStack
) -> tuple[TrainerState, Path, bool]:
    """Check everything, and only then make and lock the run folder. The flag says that there is nothing to do."""
    if request.out is None and resume:
        raise BadInput("--resume needs the run folder. Add --out <folder>.")
    folder = None if request.out is None else RunFolder(request.out)
    saved = None
    if folder is not None:
        folder.check(resume)
        saved = folder.saved_state()
    state = plan(request, saved)
    build_model(request, state, ranks)  # only for its errors: each rank builds its own
    folder = folder or RunFolder.new(f"{state.config.game}{label}")
    stack.enter_context(folder.locked())
    folder.check(resume)  # another process may have written there before we had the lock
    had_finished = False
    if (latest := folder.saved_state()) is not None:
        had_finished = latest.finished  # else a budget that is already spent still has to write the run's files
        state = plan(request, latest)
    state.config = state.config.model_copy(update={"out": str(folder.path)})
    return state, folder.path, had_finished and state.finished


def _train(
    request: Request,
    state: TrainerState,
    folder: RunFolder,
    ranks: Ranks,
    callbacks: Sequence[BaseCallback],
    display: Display,
    stop: StopRequest,
) -> TrainerState:
    """Returns the state that was saved last."""
    model = build_model(request, state, ranks)
    trainer = Trainer(model, state, folder if ranks.leads else None, display, stop)
    display.say(summary.starting(folder.path, state, model.arithmetic, ranks))
    if ranks.leads:
        folder.drop_partial_files()
        if not state.finished:  # a finished state is written last
            trainer.save()
        folder.write_config(state)
    model.warm_up()
    nowhere = contextlib.nullcontext(Logger(None, []))
    with open_logger(folder.path / TENSORBOARD, state.metrics) if ranks.leads else nowhere as logger, stop.listening():
        model.set_logger(logger)
        trainer.run(callbacks)
    return trainer.resume_point


def _callbacks(callback: Any) -> list[BaseCallback]:
    given = [] if callback is None else list(callback) if isinstance(callback, list | tuple) else [callback]
    for each in given:
        if not isinstance(each, BaseCallback) and (isinstance(each, type) or not callable(each)):
            raise BadInput(f"callback must be an SB3 callback object or a list of them, not {brief(each)}.")
    return [each if isinstance(each, BaseCallback) else ConvertCallback(each) for each in given]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
