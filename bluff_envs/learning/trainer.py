"""The training loop: stages of rollouts and updates, and what is saved between them."""

import dataclasses
import time
from collections.abc import Sequence

from stable_baselines3.common.callbacks import BaseCallback, CallbackList

from bluff_envs.agents.checkpoint import CURVE, FINAL_AGENT, METRICS, steps_of
from bluff_envs.files import write_whole
from bluff_envs.learning.curve import draw_curve
from bluff_envs.learning.display import Display, WinRates
from bluff_envs.learning.metrics import PAR, SECONDS, SPEED, STEPS, WIN_RATE
from bluff_envs.learning.ppo import SelfPlayPPO
from bluff_envs.learning.run_folder import RunFolder
from bluff_envs.learning.signals import StopRequest
from bluff_envs.learning.trainer_state import TrainerState

SECONDS_BETWEEN_SAVES = 5.0
SECONDS_TO_FINISH_A_STAGE = 10.0
"""After a signal, a run with `steps` may take this long to reach a point that it can resume from exactly."""


class _Watch(BaseCallback):
    """Cuts a rollout short, which matters when a slow opponent makes it long."""

    def __init__(self, stop: StopRequest, grace: float, deadline: float | None, display: Display) -> None:
        super().__init__()
        self._stop, self._grace, self._deadline, self._display = stop, grace, deadline, display
        self._told = not grace

    def _on_step(self) -> bool:
        if self._stop.signal is not None and not self._told:
            self._told = True
            self._display.say("Finishing the stage, to resume from it exactly. Ctrl-C again stops sooner.")
        late = self._deadline is not None and time.perf_counter() > self._deadline
        return not (late or self._stop.older_than(self._grace))


class Trainer:
    """Runs a model to the end of its budget. `folder` is None at every rank but the first."""

    def __init__(
        self, model: SelfPlayPPO, state: TrainerState, folder: RunFolder | None, display: Display, stop: StopRequest
    ) -> None:
        self._model, self._state, self._folder, self._display, self._stop = model, state, folder, display, stop
        self._config, self._progress = model.config, model.progress
        self._rates: WinRates = {}
        self._stopping = False
        state.progress = model.progress
        self.resume_point = self._snapshot()
        """The latest state that the run can go on from."""

    def run(self, callbacks: Sequence[BaseCallback]) -> None:
        """Train until the budget is spent, a signal comes or a callback returns False, and then save."""
        model, config = self._model, self._config
        self._zero = self._saved_at = time.perf_counter()
        self._zero -= self._progress.seconds
        grace = SECONDS_TO_FINISH_A_STAGE if config.steps else 0
        deadline = self._zero + 60 * config.minutes + 1 if config.minutes else None
        callback = CallbackList([_Watch(self._stop, grace, deadline, self._display), *callbacks])
        callback.init_callback(model)
        callback.on_training_start({"total_timesteps": config.steps, "self": model}, {})
        with self._display.bar():
            while not (self._state.finished or self._stopping):
                if self._run_stage(callback):
                    self.resume_point = self._snapshot()
                if not self._state.finished and time.perf_counter() - self._saved_at >= SECONDS_BETWEEN_SAVES:
                    self.save()
        callback.on_training_end()
        self._save_everything()

    def _run_stage(self, callback: BaseCallback) -> bool:
        """Returns whether the run can go on from here. By the clock no two runs agree, so any point will do."""
        model, progress = self._model, self._progress
        model.start_stage()
        for number in range(1, model.updates_a_stage + 1):
            whole = model.collect_rollouts(None, callback, None, model.n_steps)
            news = [model.num_timesteps - progress.steps, not whole, self._stop.signal is not None]
            steps, cut, signalled = model.ranks.gather(news).sum(axis=0)
            self._stopping = bool(cut or signalled)
            if cut and self._config.steps:
                return False
            model.train()
            before = progress.share(self._config)
            model.num_timesteps = progress.steps = progress.steps + int(steps)
            progress.seconds = float(model.ranks.gather(time.perf_counter() - self._zero)[0])
            last = number == model.updates_a_stage or self._state.finished or bool(cut)
            early = progress.stages == 1 and number & (number - 1) == 0  # so that a short run has a curve
            if last or early:
                # A stage cut short has finished only its shortest games: they would end the curve on a false dip.
                self._log(with_wins=progress.stages == 1 or 2 * number >= model.updates_a_stage)
            self._checkpoint(before)
            self._display.show(progress.share(self._config), progress.steps, progress.seconds, self._rates)
            if last:
                break
        return True

    def _log(self, with_wins: bool) -> None:
        logger, progress = self._model.logger, self._progress
        logger.record(STEPS, progress.steps)
        logger.record(SECONDS, round(progress.seconds, 3))
        logger.record(SPEED, round(progress.steps / progress.seconds))
        if with_wins and (rates := self._model.win_rates()):
            self._rates = rates
            for name, (rate, _) in rates.items():
                logger.record(WIN_RATE + name, round(rate, 4))
            logger.record(PAR, round(sum(par for _, par in rates.values()) / len(rates), 4))
        logger.dump(progress.steps)

    def _checkpoint(self, share_before: float) -> None:
        count = self._config.checkpoints
        if self._folder and int(count * self._progress.share(self._config)) > int(count * share_before):
            self._folder.write_checkpoint(self._state, self._model.average)

    def _snapshot(self) -> TrainerState:
        state = self._state
        opponents = {name: each for name, each in state.groups.items() if name.startswith("opponent.")}
        groups = opponents | self._model.export()
        return dataclasses.replace(state, progress=state.progress.model_copy(), groups=groups, metrics=[*state.metrics])

    def save(self) -> None:
        if self._folder:
            self._folder.write_state(self.resume_point)
            self._folder.write_metrics(self._state.metrics)
        self._saved_at = time.perf_counter()

    def _save_everything(self) -> None:
        """The state goes last, so that a run whose state is finished has all its files."""
        if self._folder is None:
            return
        if self._state.finished:
            self._folder.drop_checkpoints_after(self._progress.steps)
        if self._state.finished or self._progress.steps > steps_of(self._folder.path / FINAL_AGENT):
            self._folder.write_agent(self._state, self._model.average)
        try:
            write_whole(self._folder.path / CURVE, draw_curve(self._state.metrics, self._config))
        except PermissionError:
            self._display.say(f"{CURVE} is open in another program, so it was not drawn anew.")
        written = self._folder.write_metrics(self._state.metrics)
        if written.name != METRICS:
            self._display.say(f"{METRICS} is open in another program, so the latest metrics are in {written}.")
        self._folder.write_state(self.resume_point)
