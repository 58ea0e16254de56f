"""The report of `benchmark`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from rich.console import Console

from bluff_envs.errors import BadInput
from bluff_envs.reports import tables
from bluff_envs.reports.report import FORMAT_VERSION, Report, csv_text, flat_row
from bluff_envs.reports.rows import Score, SuiteResult
from bluff_envs.reports.tables import Cell, TextTable, cells, grouped, side_of

ALL = "all"
PAR = 100
_SCALE = "100 is winning one's share of the games, 200 twice that, and 0 none."


@dataclass(frozen=True, repr=False)
class Benchmark(Report):
    """`score`, `low` and `high` are those of the first agent, over all the games that it played."""

    kind: ClassVar[str] = "benchmark"
    scores: list[Score]
    results: list[SuiteResult]

    @property
    def score(self) -> float:
        return self.scores[0].score

    @property
    def low(self) -> float:
        return self.scores[0].low

    @property
    def high(self) -> float:
        return self.scores[0].high

    def show(self, console: Console | None = None, *, behaviour: bool = False) -> None:
        """Print the scores, and with `behaviour` the win rate at each table too."""
        super().show(console, behaviour=behaviour)

    def _summary(self) -> str:
        return f"bluff_envs benchmark, suite {self.record['suite_version']}"

    def _tables(self) -> list[TextTable]:
        entries = list(grouped(self.scores, lambda row: row.agent).values())
        made = [_of_one(*rows) for rows in entries if len(entries) == 1 or rows[0].usage or rows[0].replaced]
        return made if len(entries) == 1 else [_leaderboard(entries), *made]

    def _behaviour_tables(self) -> list[TextTable]:
        by_game = grouped(self.results, lambda row: (row.agent, row.game))
        return [table for place, rows in by_game.items() for table in tables.win_rates(rows, ", ".join(place))]

    def _csv(self) -> str:
        shared = {"format_version": FORMAT_VERSION} | {x: self.record[x] for x in ("suite_version", "seed", "command")}
        return csv_text([flat_row(row) for row in self.scores], shared)

    def _picture(self, form: str) -> bytes:
        raise BadInput("A benchmark has no curve to plot. Save it with html for its tables.")


def _of_one(whole: Score, *rows: Score) -> TextTable:
    asked, note = tables.requests(rows)
    columns: dict[str, Any] = {"game": lambda row: row.game, "score": _score, "95% interval": _span}
    columns |= {"games": lambda row: f"{row.games:,}"} | asked
    if whole.replaced:
        columns["replaced"] = lambda row: f"{row.replaced:,}"
    blocks = [[cells(*(read(row) for read in columns.values())) for row in block] for block in (rows, [whole])]
    title = f"{whole.agent} scores {whole.score:z.0f} ({_span(whole)})"
    title += f" in {whole.games:,} games" if len(rows) > 1 else f" in {rows[0].game}"
    title += f", with {whole.replaced:,} of its moves replaced by random ones" * bool(whole.replaced)
    if whole.score != whole.plain_score:
        note = f"Luck is taken out: by wins alone it scores {whole.plain_score:.0f}. {note}"
    return TextTable("scores", title, list(columns), blocks[: min(len(rows), 2)], f"{_SCALE} {note}".strip())


def _leaderboard(entries: list[list[Score]]) -> TextTable:
    """Only the scores for the same games compare, so each set of games has a block."""
    entries = sorted(entries, key=lambda rows: (-len(rows), -rows[0].score))
    games = list(dict.fromkeys(row.game for rows in entries for row in rows[1:]))

    def line(whole: Score, *rows: Score) -> list[Cell]:
        own = {row.game: _score(row) for row in rows}
        return cells(
            whole.agent, _score(whole), _span(whole), f"{whole.games:,}", *(own.get(game, "-") for game in games)
        )

    blocks = grouped(entries, lambda rows: frozenset(row.game for row in rows)).values()
    note = f"{_SCALE} A score is the mean over the games played, so compare only those of the same games."
    columns = ["agent", "score", "95% interval", "games", *games]
    return TextTable("scores", "Scores", columns, [[line(*rows) for rows in block] for block in blocks], note)


def _score(row: Score) -> Cell:
    return Cell(f"{row.score:z.0f}", side_of(row, PAR))


def _span(row: Score) -> str:
    return f"{row.low:z.0f} to {row.high:z.0f}"
