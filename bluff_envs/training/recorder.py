"""What a run writes and shows as it goes: its metrics, evaluations, checkpoints and its saved state."""

import dataclasses
import time

from stable_baselines3.common.logger import Logger

from bluff_envs.networks.checkpoint import CONFIG, CURVE, EVALUATIONS, FINAL_AGENT, METRICS, steps_of
from bluff_envs.ppo.learner import Learner
from bluff_envs.ppo.ranks import Ranks
from bluff_envs.training.evaluations import RunEvaluation
from bluff_envs.training.evaluator import Evaluator, due_points
from bluff_envs.training.folder import RunFolder
from bluff_envs.training.metrics import log_evaluations
from bluff_envs.training.progress import Display
from bluff_envs.training.state import PAR, SECONDS, SPEED, STEPS, WIN_RATE, TrainerState

SECONDS_BETWEEN_SAVES = 5.0


class Recorder:
    """`ranks` are those of `torchrun`. `folder` and `evaluator` are None at all but the first."""

    logger: Logger

    def __init__(
        self,
        learner: Learner,
        state: TrainerState,
        folder: RunFolder | None,
        display: Display,
        evaluator: Evaluator | None,
        ranks: Ranks,
    ) -> None:
        self._ranks = ranks
        self._learner, self._config, self._folder, self._display = learner, learner.config, folder, display
        self._opponents = {name: each for name, each in state.groups.items() if name.startswith("opponent.")}
        self._share = learner.progress.share(self._config)
        self._times_lost = 0
        self._saved_at = time.perf_counter()
        self.rows = [*state.metrics]
        self.evaluations = [*state.evaluations]
        self._evaluator, self._best, self._best_weights = evaluator, state.best, state.groups.get("best", {})
        self._evaluated_until = learner.progress.steps
        if self.evaluations and self.evaluations[-1].trained_steps == learner.progress.steps:
            self._evaluated_until = self.evaluations[-1].steps  # a run that is extended has overshot its last point
        self.resume_point = state
        """The latest state that the run can go on from."""
        self.mark_resume_point()

    def start(self) -> None:
        if self._folder:
            self._folder.drop_partial_files()
            if not self._learner.finished:  # a finished state is written last
                self._folder.write_state(self.resume_point)
                self._folder.write_metrics(self.rows)
                self._write_evaluations(self._folder)
            self._folder.write_config(self._config)

    def log(self, metrics: dict[str, float]) -> None:
        """Take an update's metrics. A row holds their means since the last one."""
        learner, progress = self._learner, self._learner.progress
        for name, value in metrics.items():
            (self.logger.record if name.endswith(("_coef", "learning_rate")) else self.logger.record_mean)(
                f"train/{name}", value
            )
        early = progress.iterations == 1 and progress.updates.bit_count() == 1  # so that a short run has a curve
        if learner.between_iterations or early:
            self.write_row(progress.steps, progress.seconds)
        self._display.show(progress.share(self._config), progress.steps, progress.seconds, learner.recent_win_rates)

    def write_row(self, steps: int, seconds: float) -> None:
        learner, logger = self._learner, self.logger
        logger.record(STEPS, steps)
        logger.record(SECONDS, round(seconds, 3))
        logger.record(SPEED, round(steps / max(seconds, 1e-9)))
        if learner.measurable and (rates := learner.win_rates):
            for name, (rate, _) in rates.items():
                logger.record(WIN_RATE + name, round(rate, 4))
            logger.record(PAR, round(sum(par for _, par in rates.values()) / len(rates), 4))
        logger.dump(steps)

    def checkpoint_if_due(self) -> None:
        count, before, self._share = self._config.checkpoints, self._share, self._learner.progress.share(self._config)
        if self._folder and int(count * self._share) > int(count * before):
            self._folder.write_checkpoint(self._config, self._learner.progress, self._learner.average)

    def evaluate_if_due(self) -> list[RunEvaluation]:
        """Returns the new evaluations, at every rank."""
        learner, evaluator = self._learner, self._evaluator
        before, self._evaluated_until = self._evaluated_until, learner.progress.steps
        points = due_points(self._config, before, learner.progress.steps, learner.finished)
        if self.evaluations:  # a run may be resumed with a budget that its evaluations have passed
            points = [each for each in points if each > self.evaluations[-1].steps]
        if not points:
            return []
        learner.stop_clock()
        made = self._ranks.from_leader(lambda: evaluator.play(learner, points) if evaluator else [])
        self.evaluations += made
        latest, best = made[-1], self._best
        if best is not None and latest.tables != best.tables:
            self._display.say("The evaluations have other opponents or tables now, so the best agent is chosen anew.")
        if best is None or latest.tables != best.tables or latest.score > best.score:
            self._best, self._best_weights = latest, learner.average
        self._display.show_evaluation(latest, self._best or latest)
        log_evaluations(self.logger, made)
        if self._folder:
            self._write_evaluations(self._folder, with_best=self._best is latest)
        return made

    def _write_evaluations(self, folder: RunFolder, with_best: bool = True) -> str:
        """Returns the name of where the rows went."""
        if not (self.evaluations or self._config.eval_every):
            return EVALUATIONS
        if with_best:
            folder.write_best(self._config, self._best, self._best_weights)
        return folder.write_evaluations(self.evaluations)

    def mark_resume_point(self) -> None:
        state = self._learner.state_dict()
        state["groups"] |= self._opponents | ({"best": self._best_weights} if self._best else {})
        state |= {"metrics": [*self.rows], "evaluations": [*self.evaluations], "best": self._best}
        self.resume_point = dataclasses.replace(self.resume_point, **state)

    def save_if_due(self) -> None:
        if not self._learner.finished and time.perf_counter() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        if self._folder:
            self._folder.write_state(self.resume_point)
            self._folder.write_metrics(self.rows)
            self._mend(self._folder)
        self._saved_at = time.perf_counter()

    def finish(self) -> None:
        """The state goes last, so that a run whose state is finished has all its files."""
        folder, learner = self._folder, self._learner
        if folder is None:
            return
        folder.reclaim()
        if learner.finished:
            folder.drop_checkpoints_after(learner.progress.steps)
            self.resume_point.metrics = [*self.rows]  # with what callbacks logged at the end
        if learner.finished or learner.progress.steps > steps_of(folder.path / FINAL_AGENT):
            folder.write_agent(self._config, learner.progress, learner.average)
        try:
            folder.write_curve(self.rows, self.evaluations, self._config)
        except PermissionError:
            self._display.say(f"{CURVE} is open in another program, so it was not drawn anew.")
        written = {METRICS: folder.write_metrics(self.rows), EVALUATIONS: self._write_evaluations(folder)}
        for usual, name in written.items():
            if name != usual:
                what = usual.removesuffix(".csv")
                self._display.say(
                    f"{usual} is open in another program, so the latest {what} are in {folder.shown / name}."
                )
        self._mend(folder)
        folder.write_state(self.resume_point)

    def _mend(self, folder: RunFolder) -> None:
        if not (folder.path / CONFIG).exists():
            folder.write_config(self._config.model_copy(update={"out": str(folder.shown)}))
        if folder.times_lost > self._times_lost:
            self._times_lost = folder.times_lost
            self._display.say(f"The run folder was deleted or moved. The run goes on in {folder.shown}")
