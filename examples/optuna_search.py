"""Tune two settings with Optuna, and stop the trials that fall behind. It needs `pip install optuna`."""

import argparse
import time
from pathlib import Path

import optuna

import bluff_envs


class Prune:
    """Tells Optuna each evaluation's score. Returning False stops the run."""

    def __init__(self, trial: optuna.Trial) -> None:
        self.trial = trial

    def on_evaluation(self, evaluation: bluff_envs.RunEvaluation) -> bool:
        self.score = evaluation.score
        self.trial.report(self.score, evaluation.steps)
        return not self.trial.should_prune()


def objective(trial: optuna.Trial, out: Path, steps: int) -> float:
    callback = Prune(trial)
    run = bluff_envs.train(
        out=out / f"trial-{trial.number}",
        players=4,
        steps=steps,
        n_envs=256,
        batch_size=1024,
        learning_rate=[trial.suggest_float("learning_rate", 1e-5, 2e-2, log=True), 0],
        ent_coef=trial.suggest_float("ent_coef", 1e-3, 0.1, log=True),
        eval_every=steps // 4,
        callback=callback,
        quiet=True,
    )
    if not run.finished:
        raise optuna.TrialPruned
    return callback.score


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--out", type=Path, default=Path(time.strftime("runs/optuna-%Y%m%d-%H%M%S")))
    args = parser.parse_args()
    pruner = optuna.pruners.MedianPruner(n_startup_trials=2)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0), pruner=pruner)
    study.optimize(lambda trial: objective(trial, args.out, args.steps), n_trials=args.trials)
    pruned = sum(trial.state == optuna.trial.TrialState.PRUNED for trial in study.trials)
    print(f"Pruned {pruned} of {args.trials} trials. The best is trial-{study.best_trial.number}: {study.best_params}")
