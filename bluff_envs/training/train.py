"""`bluff_envs.train`: the entry point, and all that surrounds the learner's loop."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.compiling import announce_compiling
from bluff_envs.errors import BadInput, TrainingFailed, truth
from bluff_envs.files import PathLike
from bluff_envs.loading import load_agent
from bluff_envs.networks.tensors import torch_defaults
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.learner import Diverged, Learner
from bluff_envs.ppo.ranks import RankLost, Ranks, launched_ranks
from bluff_envs.ppo.schedule import Progress
from bluff_envs.ppo.workers import WorkersFailed, count_workers, started_workers
from bluff_envs.processes import can_start_workers
from bluff_envs.reports.report import Evaluation
from bluff_envs.reports.rows import Result
from bluff_envs.training import messages
from bluff_envs.training.callbacks import Callbacks, as_callbacks, listeners, sb3_callbacks
from bluff_envs.training.evaluator import Evaluator, final_evaluation
from bluff_envs.training.folder import RunFolder
from bluff_envs.training.metrics import open_logger
from bluff_envs.training.progress import Display
from bluff_envs.training.recorder import Recorder
from bluff_envs.training.released import RunConfig
from bluff_envs.training.request import Request
from bluff_envs.training.signals import StopRequest
from bluff_envs.training.start import build_learner, first_state
from bluff_envs.training.state import TrainerState

_training = threading.RLock()


@dataclass(frozen=True)
class Run:
    """A trained run. It can be given wherever an agent or a path is taken."""

    path: Path
    config: dict[str, Any] = field(repr=False, hash=False)
    steps: int
    seconds: float
    finished: bool
    """False if it was stopped before its budget was spent."""
    _request: Request = field(default_factory=Request, repr=False, compare=False)

    def __fspath__(self) -> str:
        return str(self.path)

    @functools.cached_property
    def agent(self) -> Agent:
        return load_agent(self.path, network=self._request.trusted.get(self.config["network"]))

    @functools.cached_property
    def evaluation(self) -> Evaluation | None:
        """The final agent's, as the end of training shows it. It is played on first use, and None without games."""
        config = Config.model_validate(self.config)
        return final_evaluation(self.path, config, self._request) if config.eval_games else None

    @property
    def results(self) -> list[Result]:
        """The rows of `evaluation`."""
        return [] if self.evaluation is None else self.evaluation.results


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
    agent objects, `network` a class, and `loss` and `reward_fn` a function.
    `callback` is an SB3 callback, an object with `on_evaluation`, or a list of them.
    """
    return run_request(Request.of(config, (), settings), resume=resume, callback=callback, quiet=quiet)


def run_request(
    request: Request,
    *,
    resume: bool,
    callback: Any = None,
    quiet: bool = False,
    label: str = "",
    display: Display | None = None,
) -> Run:
    """`label` marks a run that is a part of other work: it goes in the folder's name, and no results are shown."""
    resume, quiet = truth("resume", resume), truth("quiet", quiet)
    callbacks, stop = as_callbacks(callback), StopRequest()
    with _one_at_a_time(), torch_defaults():
        ranks = launched_ranks()
        display = display or Display(quiet or not ranks.leads)
        try:
            with announce_compiling(display.compiling), contextlib.ExitStack() as locks:
                job = _Job(request, resume, label, ranks, display, locks)
                state, progress = job.run(callbacks, stop)
                path = ranks.from_leader(lambda: job.path)  # this also holds the other ranks until the files are there
        except Diverged:
            raise TrainingFailed(
                f"The loss is no longer finite, so training stopped. {job.path} keeps the last good checkpoint. "
                "Try a new run with a lower learning_rate or less shaping."
            ) from None
        except RankLost as lost:
            raise TrainingFailed(f"{lost} Run the same command with --resume to go on.") from None
    stop.pass_on()
    run = Run(path, RunConfig.of(state.config), progress.steps, progress.seconds, state.finished, request)
    if state.finished and not (display.quiet or label):
        if run.evaluation is not None:
            display.say()
            run.evaluation.show(behaviour=False)
        messages.next_commands(display, path, state.config)
    return run


@dataclass
class _Job:
    """One call of `train`, from the request to the last file. Only the first rank has a folder."""

    request: Request
    resume: bool
    label: str
    ranks: Ranks
    display: Display
    locks: contextlib.ExitStack
    folder: RunFolder | None = None
    evaluator: Evaluator | None = None

    @property
    def path(self) -> Path:
        return Path("The run folder") if self.folder is None else self.folder.shown

    def run(self, callbacks: Sequence[Any], stop: StopRequest) -> tuple[TrainerState, Progress]:
        """Returns the state that was saved last, and how far the agent got."""
        state, is_new, nothing_to_do = self.ranks.from_leader(self._read_or_plan)
        if not (is_new or self.ranks.leads):
            self.request.resolve(state.config)  # to find this rank's own copy of the user's code
        if nothing_to_do:
            if self.folder is not None:
                self.display.say(messages.already_finished(self.path, state, self.folder.restore(state)))
            return state, state.progress

        learner = build_learner(state, self.request, self.ranks)  # a mistake shows before a folder is made
        if listeners(callbacks) and not state.config.eval_every:
            raise BadInput("A callback has on_evaluation, but the run makes none. Set eval_every.")
        self.ranks.from_leader(lambda: self._make_evaluator(state.config))
        out = self.ranks.from_leader(lambda: self._claim_folder(state, is_new))
        learner.config = state.config = state.config.model_copy(update={"out": out})
        recorder = Recorder(learner, state, self.folder, self.display, self.evaluator, self.ranks)
        recorder.start()
        learner.warm_up()
        with self._workers(learner, recorder.resume_point, callbacks), stop.listening():
            self.display.say(messages.starting(self.path, state, learner))
            with open_logger(self.folder, recorder.rows, recorder.evaluations) as recorder.logger, self.display.bar():
                hooks = Callbacks(callbacks, learner, recorder, stop, self.display)
                hooks.on_training_start()
                learner.learn(hooks)
                hooks.on_training_end()
        messages.ended(self.display, self.path, learner.progress, recorder.resume_point, whole_command=not self.label)
        return recorder.resume_point, learner.progress

    @contextlib.contextmanager
    def _workers(self, learner: Learner, state: TrainerState, callbacks: Sequence[Any]) -> Iterator[None]:
        """SB3's callbacks may read and change every table and weight at each step, so they get a single process.

        `state` holds the learner's weights. A worker's own first weights could differ from those in the last bit.
        """
        alone = sb3_callbacks(callbacks) or self.ranks.size > 1 or learner.hardware.device.type != "cpu"
        count = 1 if alone or not can_start_workers() else count_workers(learner.config, learner.hardware.threads)
        with contextlib.ExitStack() as stack:
            if count > 1:
                build = functools.partial(build_learner, state, self.request)
                try:
                    stack.enter_context(started_workers(count, learner, build))
                except WorkersFailed as error:
                    self.display.say(f"The run stays in one process, since it cannot be sent to others: {error}.")
                    count = 1
            with learner.hardware.in_use(count):
                yield

    def _read_or_plan(self) -> tuple[TrainerState, bool, bool]:
        """The state to start from, whether it is new, and whether the run is finished and has all its files."""
        if self.request.out is not None:
            self.folder = RunFolder(self.request.out)
            self.folder.check(self.resume)
        elif self.resume:
            raise BadInput("--resume needs the run folder. Add --out <folder>.")
        if self.folder is None or not self.folder.has_state:
            return first_state(self.request), True, False
        self.locks.enter_context(self.folder.locked())
        state = self.folder.read_state()
        had_finished = state.finished  # else a budget that is already spent still has to write the run's files
        state.config = self.request.resolve(state.config)
        return state, False, had_finished and state.finished

    def _make_evaluator(self, config: Config) -> None:
        self.evaluator = Evaluator(config, self.request) if config.eval_every or config.eval_against else None

    def _claim_folder(self, state: TrainerState, is_new: bool) -> str:
        self.folder = self.folder or RunFolder.new(f"{state.config.game}{self.label}")
        if is_new:
            self.locks.enter_context(self.folder.locked())
            self.folder.check(resume=False)  # another process may have written there before we had the lock
        return str(self.path)


@contextlib.contextmanager
def _one_at_a_time() -> Iterator[None]:
    if not _training.acquire(blocking=False):
        raise BadInput(
            "Another thread is training. Torch's seed and settings belong to the whole process, so neither run would "
            "repeat. Train one after the other, or each in its own process."
        )
    try:
        yield
    finally:
        _training.release()
