"""A report's figures as tables of text, which the terminal and the page both show."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from bluff_envs.reports.rows import (
    GIVES_AWAY,
    RATES,
    WIN_RATE,
    Difference,
    PooledBehaviour,
    Rating,
    Result,
    SeedMean,
    measured,
    metric_name,
)

_VERDICTS = {1: "clearly higher", -1: "clearly lower", 0: "no clear difference"}
_PHONE = 42  # characters that fit across one
_MOST_PAIRS = 3  # past this many, only the differences from the first agent are shown


class Cell(NamedTuple):
    text: str
    side: int = 0
    """1 or -1 where the whole interval is above or below what it is compared with."""


@dataclass(frozen=True)
class TextTable:
    topic: str
    title: str
    columns: list[str]
    blocks: list[list[list[Cell]]]
    """Groups of rows."""
    note: str = ""

    def is_name(self, column: int) -> bool:
        words = "agent", "attacker", "against", "variant", "players", "start", "setting", "verdict", "game"
        return self.columns[column] in words

    @property
    def fits_a_phone(self) -> bool:
        """Whether it does with its cells wrapped between words."""
        rows = [self.columns, *([cell.text for cell in row] for block in self.blocks for row in block)]
        columns = (" ".join(texts).split() for texts in zip(*rows, strict=True))
        return sum(1 + max(map(len, words), default=0) for words in columns) <= _PHONE


def win_rates(results: Sequence[Result], title: str = "") -> list[TextTable]:
    made = []
    for agent, rows in grouped(results, lambda row: row.agent).items():
        columns: dict[str, Callable[[Result], Any]] = {
            "games": lambda row: f"{row.games:,}",
            **RATE,
            "payout": lambda row: signed(row.payout, 3),
        }
        if any(map(_has_stakes, rows)):
            columns["its interval"] = lambda row: f"{signed(row.payout_low, 3)} to {signed(row.payout_high, 3)}"
        note = ""
        if any(row.truncated for row in rows):
            columns["truncated"] = lambda row: f"{row.truncated:,}"
            note += "A truncated game reached the turn limit, and counts as not won. "
        if any(row.replaced or row.opponent_replaced for row in rows):
            columns["replaced"] = lambda row: f"{row.replaced:,} / {row.opponent_replaced:,}"
            note += "Replaced: the agent's / its opponents' moves that were drawn at random. "
        asked, about = requests(rows)
        made.append(by_table("win_rates", title or agent, rows, columns | asked, (note + about).strip()))
    return made


def requests(rows: Sequence[Any]) -> tuple[dict[str, Callable[[Any], Any]], str]:
    """Columns and a note for the rows in which a language model played."""
    sides = [key for key in ("usage", "opponent_usage") if any(getattr(row, key, None) for row in rows)]
    if not sides:
        return {}, ""

    def column(name: str) -> Callable[[Any], str]:
        return lambda row: " / ".join(f"{row[side][name] if row[side] else 0:,}" for side in sides)

    def total(name: str) -> str:
        return f"{sum(row[side][name] for row in rows for side in sides if row[side]):,}"

    whose = {"usage": "the agent's", "opponent_usage": "its opponents'"}
    note = (
        f"Of {' / '.join(map(whose.__getitem__, sides))} requests, the refused ones had a reply with no legal move, "
        f"and the failed ones no reply. In all: {total('requests')} requests, {total('prompt_tokens')} prompt tokens "
        f"and {total('completion_tokens')} completion tokens."
    )
    return {name: column(name) for name in ("requests", "refused", "failed")}, note


def curves(
    runs: Mapping[str, Mapping[str, int]], results: Sequence[Result], means: Sequence[SeedMean], metric: str
) -> list[TextTable]:
    """For each run, and each set of runs that differ only by seed: a block an opponent, and a row a checkpoint."""
    steps = {name: count for own in runs.values() for name, count in own.items()}
    run_of = {name: run for run, own in runs.items() for name in own}
    made = [
        _over_steps(run, [(steps[row.agent], row) for row in results if row.agent in own], metric)
        for run, own in runs.items()
    ]
    for names, rows in grouped(means, lambda row: tuple(run_of.get(name, name) for name in row.agents)).items():
        points = [(round(fmean(steps[name] for name in row.agents if name in steps)), row) for row in rows]
        made.append(_over_steps(f"Mean over {len(names)} seeds: {', '.join(names)}", points))
    return made


def _over_steps(title: str, points: Sequence[tuple[int, Any]], metric: str = WIN_RATE) -> TextTable:
    own = {
        metric_name(metric): lambda row: percent(measured(row, metric)[0]),
        "95% interval": lambda row: span(*measured(row, metric)[1:]),
    }
    asked, note = requests([row for _, row in points])
    figures = (RATE if metric == WIN_RATE else own) | asked
    places = ["variant"] * any(row.variant != "base" for _, row in points) + ["players", "against"]
    blocks = [
        [
            cells(*("" if line else str(row[key]) for key in places), f"{steps:,}", *(x(row) for x in figures.values()))
            for line, (steps, row) in enumerate(sorted(block, key=lambda point: point[0]))
        ]
        for block in grouped(points, lambda point: tuple(point[1][key] for key in places)).values()
    ]
    return TextTable("curves", title, [*places, "steps", *figures], blocks, note)


def matches(results: Sequence[Result]) -> list[TextTable]:
    """For each result of matches: a row for each place in the match."""
    made = []
    for row in results:
        if (gain := row.adaptation) is not None:
            lines = [
                cells(str(x.game), Cell(percent(x.win_rate), side_of(x, row.par)), span(x.low, x.high))
                for x in row.by_game
            ]
            note = (
                f"The later half against the first game: {signed(100 * gain.gain)} points "
                f"({signed(100 * gain.low)} to {signed(100 * gain.high)}), {_VERDICTS[side_of(gain, 0)]}."
            )
            title = f"{row.agent} against {row.against} at {table_name(row.players, row.variant)}, through a match"
            made.append(TextTable("matches", title, ["game", "win rate", "95% interval"], [lines], note))
    return made


def over_seeds(means: Sequence[SeedMean]) -> list[TextTable]:
    return [
        by_table("over_seeds", f"Mean over {len(agents)} seeds: {', '.join(agents)}", rows, RATE)
        for agents, rows in grouped(means, lambda row: tuple(row.agents)).items()
    ]


def differences(found: Sequence[Difference]) -> list[TextTable]:
    pairs = grouped(found, lambda row: (row.agent, row.baseline))
    columns: dict[str, Callable[[Difference], Any]] = {
        "points": lambda row: Cell(signed(100 * row.difference), side_of(row, 0)),
        "95% interval": lambda row: f"{signed(100 * row.low)} to {signed(100 * row.high)}",
        "verdict": lambda row: _VERDICTS[side_of(row, 0)],
    }
    return [
        by_table("differences", f"{agent} minus {baseline}, on the same deals", rows, columns)
        for (agent, baseline), rows in pairs.items()
        if len(pairs) <= _MOST_PAIRS or baseline == found[0].baseline
    ]


def attacker_of(attack: dict[str, Any]) -> str:
    return str(attack.get("attacker", "ppo"))  # a released report may not name it


def attack_name(attack: dict[str, Any]) -> str:
    return f"{attacker_of(attack)} from {attack['start']}"


def behaviour(rows: Sequence[PooledBehaviour], title: str) -> list[TextTable]:
    if not any(row.behaviour.claims or row.behaviour.challenges for row in rows):
        return []

    def block(row: PooledBehaviour, metrics: Iterable[str], *counts: str) -> list[list[Cell]]:
        found = [measured(row, metric) for metric in metrics]
        return [
            cells(row.agent, *counts, *(percent(each[0]) for each in found)),
            cells("", *[""] * len(counts), *(span(*each[1:]) for each in found)),
        ]

    rates = {rate.part: name for name, rate in RATES.items()}
    note = (
        "Each is a share, above its 95% interval: bluffs of claims, caught of bluffs, challenges of opportunities to "
        "challenge, right of challenges. A dash means nothing to count, or a game that does not mark it."
    )
    if any(row.behaviour.gives_away is not None for row in rows):
        rates["gives away"] = GIVES_AWAY
        note += (
            " Gives away: at 0% its moves tell nothing of its hand, and at 100% everything. "
            "It is measured for bots, and for networks without a memory."
        )
    blocks = [block(row, rates.values(), f"{row.behaviour.claims:,}") for row in rows]
    made = [TextTable("behaviour", title, ["agent", "claims", *rates], blocks, note)]
    if cards := sorted({card for row in rows for card in row.behaviour.by_card}):
        blocks = [block(row, [f"bluff_rate_{card}" for card in cards]) for row in rows]
        made.append(TextTable("behaviour", "Bluffs, as a share of the claims to each card", ["agent", *cards], blocks))
    return made


def standings(ratings: Sequence[Rating], cross_play: Sequence[Result]) -> list[TextTable]:
    """For each kind of table: the ratings, best first, and the matrix in the same order."""
    found = {(row.agent, row.against, row.players, row.variant): row for row in cross_play}
    made, matrices = [], []
    for place, rows in grouped(ratings, lambda row: (row.players, row.variant)).items():
        where = table_name(*place)
        columns: dict[str, Callable[[Rating], Any]] = {
            "agent": lambda row: row.agent,
            "rating": lambda row: f"{round(row.rating):+}",
            "95% interval": lambda row: f"{round(row.low):+} to {round(row.high):+}",
            "seats": lambda row: f"{row.seats:,}",
            "win rate": lambda row: percent(row.win_rate),
            "payout": lambda row: signed(row.payout, 3),
        }
        asked, about = requests(rows)
        columns |= _counts_above_zero(rows) | asked
        lines = [cells(str(rank), *(read(row) for read in columns.values())) for rank, row in enumerate(rows, 1)]
        note = f"400 points more is ten times the probability of winning at the same table. {about}".strip()
        made.append(TextTable("ratings", f"Ratings at mixed tables of {where}", ["#", *columns], [lines], note))

        matrix = [[found[row.agent, other.agent, row.players, row.variant] for other in rows] for row in rows]
        lines = [
            cells(str(rank), line[0].agent, *(Cell(f"{100 * x.win_rate:.1f}", side_of(x, x.par)) for x in line))
            for rank, line in enumerate(matrix, 1)
        ]
        note = (
            f"The row's win rate in % against a table of the column, over {matrix[0][0].games:,} games. "
            f"Par is {percent(rows[0].par)}."
        )
        if truncated := sum(cell.truncated for line in matrix for cell in line):
            note += f" {truncated:,} games in all were truncated, and count as not won."
        if replaced := sum(cell.replaced + cell.opponent_replaced for line in matrix for cell in line):
            note += f" A random move stood in for {replaced:,} illegal replies."
        heads = ["#", "agent", *(f"#{rank}" for rank in range(1, len(rows) + 1))]
        matrices.append(TextTable("cross_play", f"Cross-play at {where}", heads, [lines], note))
        if touched := [cell for line in matrix for cell in line if cell.usage or cell.opponent_usage]:
            asked, about = requests(touched)
            asked = {"win rate": RATE["win rate"]} | asked
            lines = [cells(x.agent, x.against, *(read(x) for read in asked.values())) for x in touched]
            title = f"Requests in cross-play at {where}"
            matrices.append(TextTable("cross_play", title, ["agent", "against", *asked], [lines], about))
    return [*made, *matrices]


def table_name(players: int, variant: str) -> str:
    return f"{players} players" + ("" if variant == "base" else f", {variant}")


def grouped(rows: Iterable[Any], key: Callable[[Any], Hashable]) -> dict[Any, list[Any]]:
    groups: dict[Hashable, list[Any]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def _has_stakes(row: Result) -> bool:
    """Whether the payout says something that the win rate does not."""
    return not row.truncated and abs(row.payout - (row.win_rate - row.par) / (1 - row.par)) > 1e-9


def _counts_above_zero(rows: Sequence[Rating]) -> dict[str, Callable[[Rating], Any]]:
    def column(name: str) -> Callable[[Rating], str]:
        return lambda row: f"{row[name]:,}"

    return {name: column(name) for name in ("truncated", "replaced") if any(row[name] for row in rows)}


def by_table(topic: str, title: str, rows: Sequence[Any], figures: dict[str, Any], note: str = "") -> TextTable:
    """One block for each table size and variant, and in it one row an opponent."""
    places = ["variant", "players"] if any(row.variant != "base" for row in rows) else ["players"]
    blocks = [
        [
            cells(*("" if line else str(row[key]) for key in places), row.against, *(x(row) for x in figures.values()))
            for line, row in enumerate(block)
        ]
        for block in grouped(rows, lambda row: (row.variant, row.players)).values()
    ]
    return TextTable(topic, title, [*places, "against", *figures], blocks, note)


def cells(*values: str | Cell) -> list[Cell]:
    return [value if isinstance(value, Cell) else Cell(value) for value in values]


def signed(number: float, places: int = 1) -> str:
    """With its sign, but never as a negative zero."""
    return f"{number:+z.{places}f}"


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:z.1%}"


def span(low: float | None, high: float | None) -> str:
    return "-" if low is None or high is None else f"{100 * low:z.1f} to {100 * high:z.1f}"


def side_of(row: Any, mark: float) -> int:
    return int(row.low > mark) - int(row.high < mark)


RATE: dict[str, Callable[[Any], Any]] = {
    "win rate": lambda row: Cell(percent(row.win_rate), side_of(row, row.par)),
    "95% interval": lambda row: span(row.low, row.high),
    "par": lambda row: percent(row.par),
}
