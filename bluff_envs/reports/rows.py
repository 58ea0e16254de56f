"""The rows of the reports. Their fields are the keys of the JSON, and `docs/reference/evaluation.md` describes them."""

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple

COUNTS = ("claims", "bluffs", "caught", "chances", "challenges", "right")
WIN_RATE, GIVES_AWAY = "win_rate", "gives_away"


class Rate(NamedTuple):
    """One count as a share of another."""

    part: str
    whole: str
    label: str


RATES = {
    "bluff_rate": Rate("bluffs", "claims", "bluffs, of claims"),
    "caught_rate": Rate("caught", "bluffs", "caught, of bluffs"),
    "challenge_rate": Rate("challenges", "chances", "challenges, of opportunities"),
    "right_rate": Rate("right", "challenges", "right, of challenges"),
}


@dataclass(frozen=True)
class Row:
    """Fields can be read as attributes or by key, and `dict(row)` has them all."""

    def keys(self) -> list[str]:
        return [field.name for field in dataclasses.fields(self)]

    def __getitem__(self, key: str) -> Any:
        if key not in self.keys():
            raise KeyError(key)
        return getattr(self, key)

    def __contains__(self, key: object) -> bool:
        return key in self.keys()


@dataclass(frozen=True)
class CardClaims(Row):
    claims: int
    bluffs: int
    bluff_rate: float | None
    bluff_rate_low: float | None
    bluff_rate_high: float | None


@dataclass(frozen=True)
class Behaviour(Row):
    """How an agent played. A rate is None where there was nothing to count it over, or the game does not mark it."""

    claims: int
    bluffs: int
    caught: int
    chances: int
    challenges: int
    right: int
    bluff_rate: float | None
    """Of its claims."""
    caught_rate: float | None
    """Of its bluffs."""
    challenge_rate: float | None
    """Of its opportunities to challenge, which `chances` counts."""
    right_rate: float | None
    """Of its challenges."""
    by_card: dict[str, CardClaims]
    gives_away: float | None = None
    """The share of `counting_error` that knowing its policy removes: a Brier skill score."""
    informed_error: float | None = None
    """The squared errors in guessing its hand, summed, of an onlooker who knows its policy."""
    counting_error: float | None = None
    """The same for one who only counts cards."""
    bluff_rate_low: float | None = None
    bluff_rate_high: float | None = None
    caught_rate_low: float | None = None
    caught_rate_high: float | None = None
    challenge_rate_low: float | None = None
    challenge_rate_high: float | None = None
    right_rate_low: float | None = None
    right_rate_high: float | None = None
    gives_away_low: float | None = None
    gives_away_high: float | None = None


@dataclass(frozen=True)
class PooledBehaviour(Row):
    """Over all of an agent's games in a report."""

    agent: str
    behaviour: Behaviour


@dataclass(frozen=True)
class Place(Row):
    """The games at one place in a match, from 1."""

    game: int
    win_rate: float
    low: float
    high: float


@dataclass(frozen=True)
class Adaptation(Row):
    """The win rate in the later half of a match's games, less that in its first game."""

    gain: float
    low: float
    high: float


@dataclass(frozen=True)
class Usage(Row):
    """What a language model was asked. A refused reply is the model's fault, and a failed request the server's."""

    requests: int
    refused: int
    failed: int
    prompt_tokens: int
    completion_tokens: int


@dataclass(frozen=True)
class Result(Row):
    """One agent in one seat, with copies of one opponent in the others."""

    agent: str
    against: str
    players: int
    variant: str
    games: int
    deals: int
    wins: int
    truncated: int
    win_rate: float
    low: float
    high: float
    par: float
    payout: float
    payout_low: float
    payout_high: float
    replaced: int
    opponent_replaced: int
    behaviour: Behaviour
    by_game: list[Place] = dataclasses.field(default_factory=list)
    adaptation: Adaptation | None = None
    """These two are only for matches."""
    usage: Usage | None = None
    opponent_usage: Usage | None = None
    """These two are only for language models."""


@dataclass(frozen=True)
class SuiteResult(Result):
    """At one table of the benchmark."""

    game: str = ""


@dataclass(frozen=True)
class Score(Row):
    """The benchmark's mean over tables of 100 times the win rate over par."""

    agent: str
    game: str
    """Or "all", for the mean over the games that the agent played."""
    games: int
    score: float
    low: float
    high: float
    plain_score: float
    """Without the control variate."""
    replaced: int
    usage: Usage | None


@dataclass(frozen=True)
class Difference(Row):
    """The win rate of `agent` less that of `baseline`, on the same deals."""

    agent: str
    baseline: str
    against: str
    players: int
    variant: str
    difference: float
    low: float
    high: float


@dataclass(frozen=True)
class SeedMean(Row):
    """The mean win rate of runs that differ only by seed."""

    agents: list[str]
    seeds: list[int]
    against: str
    players: int
    variant: str
    win_rate: float
    low: float
    high: float
    par: float


@dataclass(frozen=True)
class Rating(Row):
    """An agent at mixed tables of one size and variant."""

    agent: str
    players: int
    variant: str
    rating: float
    low: float
    high: float
    seats: int
    wins: int
    truncated: int
    win_rate: float
    par: float
    payout: float
    replaced: int
    behaviour: Behaviour
    usage: Usage | None = None


def measured(result: Any, metric: str) -> tuple[Any, Any, Any]:
    """A result's value of a metric, and its interval. The result may be a row, or the same as plain data."""
    if metric == WIN_RATE:
        return result["win_rate"], result["low"], result["high"]
    own, key = result["behaviour"], metric
    if metric not in own:
        own, key = own["by_card"].get(metric.removeprefix("bluff_rate_")), "bluff_rate"
    return (None, None, None) if own is None else (own[key], own[f"{key}_low"], own[f"{key}_high"])


def metric_name(metric: str) -> str:
    return "share given away" if metric == GIVES_AWAY else metric.replace("rate_", "rate for ").replace("_", " ")
