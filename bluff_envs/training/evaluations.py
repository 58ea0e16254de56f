"""A run's evaluations as data: their rows, their score, and `evaluations.csv`."""

import csv
import io
from collections.abc import Iterator, Sequence
from statistics import fmean

from pydantic import BaseModel, Field

from bluff_envs.errors import csv_cell

FORMAT_VERSION = 1


class Outcome(BaseModel, frozen=True):
    """Against tables of one opponent. The fields mean what they do in a result of `evaluate`."""

    against: str
    players: int
    variant: str
    games: int
    win_rate: float
    low: float
    high: float
    par: float
    payout: float


class RunEvaluation(BaseModel, frozen=True):
    """One evaluation during a run."""

    steps: int
    """When it was due: a multiple of `eval_every`, or the end of the budget."""
    trained_steps: int
    """When it was made: at the end of the first update after that."""
    minutes: float
    results: list[Outcome] = Field(min_length=1)

    @property
    def score(self) -> float:
        """The mean win rate of its results, by which the best agent is chosen."""
        return fmean(each.win_rate for each in self.results)

    @property
    def tables(self) -> set[tuple[str, int, str]]:
        return {(each.against, each.players, each.variant) for each in self.results}

    def scalars(self) -> Iterator[tuple[str, float]]:
        """By their names in TensorBoard."""
        yield "eval/score", self.score
        for each in self.results:
            variant = "" if each.variant == "base" else f"_{each.variant}"
            yield f"eval/{each.against}/{each.players}_players{variant}", each.win_rate


def evaluations_csv(evaluations: Sequence[RunEvaluation]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["steps", "trained_steps", "minutes", *Outcome.model_fields, "score", "format_version"])
    for each in evaluations:
        for result in each.results:
            own = map(csv_cell, result.model_dump().values())
            writer.writerow([each.steps, each.trained_steps, each.minutes, *own, each.score, FORMAT_VERSION])
    return text.getvalue()
