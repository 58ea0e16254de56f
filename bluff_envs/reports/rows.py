"""The rows of the reports. Their fields are the keys of the JSON, and `docs/reference/evaluation.md` describes them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

COUNTS = ("claims", "bluffs", "caught", "chances", "challenges", "right")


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


@dataclass(frozen=True)
class Behaviour(Row):
    """How an agent played. A rate is None where there was nothing to count it over."""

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


def pooled(parts: Sequence[Behaviour]) -> Behaviour:
    """The behaviour over all the games of these parts."""
    by_card: dict[str, tuple[int, int]] = {}
    for part in parts:
        for card, more in part.by_card.items():
            claims, bluffs = by_card.get(card, (0, 0))
            by_card[card] = claims + more.claims, bluffs + more.bluffs
    errors = [sum(part[name] or 0 for part in parts) for name in ("informed_error", "counting_error")]
    return behaviour_of({name: sum(part[name] for part in parts) for name in COUNTS}, by_card, errors)


def behaviour_of(counts: dict[str, int], by_card: dict[str, tuple[int, int]], errors: Sequence[float]) -> Behaviour:
    informed, counting = (round(error, 2) for error in errors)
    return Behaviour(
        **counts,
        bluff_rate=_rate(counts["bluffs"], counts["claims"]),
        caught_rate=_rate(counts["caught"], counts["bluffs"]),
        challenge_rate=_rate(counts["challenges"], counts["chances"]),
        right_rate=_rate(counts["right"], counts["challenges"]),
        by_card={card: CardClaims(claims, lies, _rate(lies, claims)) for card, (claims, lies) in by_card.items()},
        gives_away=1 - informed / counting if counting else None,
        informed_error=informed if counting else None,
        counting_error=counting or None,
    )


def _rate(part: int, whole: int) -> float | None:
    return part / whole if whole else None
