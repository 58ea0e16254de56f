"""A run's evaluations as data: their rows, their score, and `evaluations.csv`."""

import csv
import io
from collections.abc import Iterator, Sequence
from statistics import fmean

from pydantic import BaseModel, Field

from bluff_envs.errors import csv_cell
from bluff_envs.reports.rows import RATES, Result

FORMAT_VERSION = 1
_BEHAVIOUR = [rate + end for rate in RATES for end in ("", "_low", "_high")]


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
    behaviour: dict[str, float] = {}
    """Each rate that was seen, and its interval: `bluff_rate`, `bluff_rate_low`, `bluff_rate_high` and so on."""

    @classmethod
    def of(cls, result: Result) -> "Outcome":
        seen = {key: result.behaviour[key] for key in _BEHAVIOUR if result.behaviour[key] is not None}
        return cls(**{key: result[key] for key in _COLUMNS}, behaviour=seen)


_COLUMNS = [key for key in Outcome.model_fields if key != "behaviour"]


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
            table = f"{each.against}/{each.players}_players{variant}"
            yield f"eval/{table}", each.win_rate
            yield from ((f"{rate}/{table}", each.behaviour[rate]) for rate in RATES if rate in each.behaviour)


def evaluations_csv(evaluations: Sequence[RunEvaluation]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["steps", "trained_steps", "minutes", *_COLUMNS, "score", "format_version", *_BEHAVIOUR])
    for each in evaluations:
        for result in each.results:
            own, rates = (csv_cell(getattr(result, key)) for key in _COLUMNS), map(result.behaviour.get, _BEHAVIOUR)
            writer.writerow([each.steps, each.trained_steps, each.minutes, *own, each.score, FORMAT_VERSION, *rates])
    return text.getvalue()
