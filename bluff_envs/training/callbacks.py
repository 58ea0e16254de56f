"""The learner's hooks during a run: recording, the user's callbacks, and stopping at a signal or on time."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback, ProgressBarCallback

from bluff_envs.errors import BadInput, as_list, brief, is_sequence
from bluff_envs.ppo.learner import Hooks, Learner
from bluff_envs.training.progress import Display
from bluff_envs.training.recorder import Recorder
from bluff_envs.training.sb3 import LearnerAsMaskablePPO
from bluff_envs.training.signals import StopRequest

SECONDS_TO_FINISH_AN_ITERATION = 10.0
"""After a signal, a run with `steps` may take this long to reach a point that it can resume from exactly."""


def as_callbacks(callback: Any) -> list[Any]:
    """Each is an SB3 callback, or has only `on_evaluation`."""
    given = [] if callback is None else as_list("callback", callback) if is_sequence(callback) else [callback]
    for each in given:
        if isinstance(each, type) or not (isinstance(each, BaseCallback) or callable(each) or _listens(each)):
            raise BadInput(
                f"callback must be an SB3 callback object, an object with on_evaluation, or a list of them, "
                f"not {brief(each)}."
            )
    return [each if isinstance(each, BaseCallback) or _listens(each) else ConvertCallback(each) for each in given]


def _listens(callback: Any) -> bool:
    return callable(getattr(callback, "on_evaluation", None))


def sb3_callbacks(callbacks: Sequence[Any]) -> list[BaseCallback]:
    """Those that are called at every step."""
    return [each for each in callbacks if isinstance(each, BaseCallback)]


def listeners(callbacks: Sequence[Any]) -> list[Any]:
    """Those that have `on_evaluation`."""
    return [each for each in _flattened(callbacks) if _listens(each)]


class Callbacks(Hooks):
    def __init__(
        self, given: Sequence[Any], learner: Learner, recorder: Recorder, stop: StopRequest, display: Display
    ) -> None:
        self._learner, self._recorder, self._stop, self._display = learner, recorder, stop, display
        self._grace = SECONDS_TO_FINISH_AN_ITERATION if learner.config.steps else 0
        self._told = not self._grace
        self._listeners = listeners(given)
        given = sb3_callbacks(given)
        self._users = CallbackList(given)
        self._bars = [each for each in _flattened(given) if isinstance(each, ProgressBarCallback)]
        self._infos: list[dict[str, Any]] = [{} for _ in range(learner.config.n_envs if given else 0)]
        self._model = LearnerAsMaskablePPO(learner, recorder.logger, recorder.write_row) if given else None

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        if self._model is None:
            return True
        with self._model.watching_optimizers():
            return method(*arguments)

    def on_training_start(self) -> None:
        total = self._learner.config.steps or math.inf
        self._call(self._users.init_callback, self._model)
        self._call(self._users.on_training_start, {"total_timesteps": total, "self": self._model}, {})
        if self._learner.finished:  # a budget that was already spent still gets its last evaluation
            self._evaluate()

    def on_rollout_start(self) -> None:
        self._call(self._users.on_rollout_start)

    def on_step(self) -> bool:
        batch, before = self._learner.rollout.batch, self._users.num_timesteps
        if self._model is not None:
            shown = {"rewards": batch.rewards.copy(), "dones": batch.done.copy()}
            self._users.update_locals({"batch": batch, "infos": self._infos, **shown})
        go_on = self._call(self._users.on_step)
        self._refuse_edits()
        for bar in self._bars:  # it counts every table's move, but only the learner's are steps
            bar.pbar.update(self._users.num_timesteps - before - len(batch))
        return go_on and not self._must_stop()

    def on_rollout_end(self) -> None:
        self._call(self._users.on_rollout_end)
        self._refuse_edits()

    def _refuse_edits(self) -> None:
        """A seat is paid as soon as it is out, so its samples may be gone when `rewards` shows its payout."""
        batch = self._learner.rollout.batch
        for each in _flattened(self._users.callbacks):
            for key, values in (("rewards", batch.rewards), ("dones", batch.done)):
                if not np.array_equal(each.locals.get(key, values), values):
                    raise BadInput(
                        f"A callback changed locals[{key!r}], which training does not read back. "
                        "To change the rewards, give train event_rewards or a reward_fn."
                    )

    def on_update(self, metrics: dict[str, float]) -> bool:
        self._recorder.log(metrics)
        self._recorder.checkpoint_if_due()
        go_on = self._evaluate()
        if not self._learner.between_iterations:
            return go_on
        self._recorder.mark_resume_point()
        self._recorder.save_if_due()
        return go_on and self._stop.signal is None

    def on_exploiter_update(self, share: float) -> bool:
        self._display.show_exploiter(share)
        return self._stop.signal is None and not self._must_stop()

    def _evaluate(self) -> bool:
        """False stops the run. A method that returns nothing lets it go on."""
        for evaluation in self._recorder.evaluate_if_due():
            for each in self._listeners:
                with self._model.watching_optimizers() if self._model else contextlib.nullcontext():
                    reply = each.on_evaluation(evaluation)
                if reply is not None and not reply:
                    return False
        return True

    def on_training_end(self) -> None:
        if self._learner.between_iterations:  # the minutes may have run out during an exploiter's training
            self._recorder.mark_resume_point()
        self._call(self._users.on_training_end)
        self._recorder.finish()

    def _must_stop(self) -> bool:
        """Cutting a rollout short matters when a slow opponent makes it long."""
        if self._stop.signal is not None and not self._told:
            self._told = True
            self._display.say("Finishing the iteration, to resume from it exactly. Ctrl-C again stops sooner.")
        minutes = self._learner.config.minutes
        return self._stop.older_than(self._grace) or (minutes is not None and self._learner.seconds > 60 * minutes + 1)


def _flattened(callbacks: Sequence[Any]) -> Iterator[Any]:
    for each in callbacks:
        yield each
        if isinstance(each, CallbackList):
            yield from _flattened(each.callbacks)
