"""The report of `compare`. Its rows' fields are the keys of the JSON."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from bluff_envs.experiments.labels import value_text
from bluff_envs.reports import tables
from bluff_envs.reports.report import Report
from bluff_envs.reports.rows import WIN_RATE, Row, metric_name
from bluff_envs.reports.tables import Cell, TextTable, cells, grouped, percent, side_of, table_name

HIGHER, LOWER, TOO_FEW, UNCLEAR = "higher", "lower", "too few seeds to tell", "no clear difference"
ENOUGH_SEEDS = 5
"""With fewer, an interval that holds zero says more of the experiment than of the settings."""
_MOST_PAIRS = 6  # past this many, only the differences from the first setting are shown


@dataclass(frozen=True)
class Group(Row):
    """The runs of one setting, against tables of one opponent. `win_rate` holds the comparison's `metric`."""

    label: str
    against: str
    players: int
    variant: str
    seeds: list[int]
    win_rates: list[float]
    """Of each seed."""
    games: int
    """Of each seed."""
    win_rate: float
    low: float
    high: float
    par: float | None
    """Only a win rate has one."""
    metric: str = WIN_RATE


@dataclass(frozen=True)
class GroupDifference(Row):
    """The mean of the setting `label` less that of `baseline`."""

    label: str
    baseline: str
    against: str
    players: int
    variant: str
    difference: float
    low: float
    high: float
    verdict: str


@dataclass(frozen=True)
class CurvePoint(Row):
    """A setting's mean at one place in its runs."""

    label: str
    against: str
    players: int
    variant: str
    seeds: int
    steps: float
    minutes: float
    win_rate: float
    low: float
    high: float


def verdict(low: float, high: float, seeds: int) -> str:
    """`seeds` is of the setting that has fewer."""
    return HIGHER if low > 0 else LOWER if high < 0 else TOO_FEW if seeds < ENOUGH_SEEDS else UNCLEAR


@dataclass(frozen=True, repr=False)
class Comparison(Report):
    kind: ClassVar[str] = "comparison"
    groups: list[Group]
    differences: list[GroupDifference]
    curves: list[CurvePoint]

    def _tables(self) -> list[TextTable]:
        made = [self._groups(*each) for each in grouped(self.groups, _where).items()]
        return made + [self._differences(*each) for each in grouped(self.differences, _where).items()]

    def _groups(self, where: str, rows: list[Group]) -> TextTable:
        name, par = metric_name(rows[0].metric), rows[0].par
        columns: dict[str, Callable[[Group], Any]] = {
            "setting": lambda row: row.label,
            "seeds": lambda row: str(len(row.seeds)),
            name: lambda row: Cell(percent(row.win_rate), 0 if par is None else side_of(row, par)),
            "95% interval": lambda row: f"{100 * row.low:.1f} to {100 * row.high:.1f}" if row.seeds[1:] else "-",
            "lowest to highest" if par is None else "worst to best": lambda row: (
                f"{100 * min(row.win_rates):.1f} to {100 * max(row.win_rates):.1f}"
            ),
        }
        notes = [] if par is None else [f"Par is {percent(par)}."]
        if any(len(row.seeds) == 1 for row in rows):
            notes.append("One seed is too few to tell how much runs vary, so it has no interval.")
        lines = [cells(*(read(row) for read in columns.values())) for row in rows]
        return TextTable("groups", f"{name.capitalize()} {where}", list(columns), [lines], " ".join(notes))

    def _differences(self, where: str, rows: list[GroupDifference]) -> TextTable:
        shown = [row for row in rows if len(rows) <= _MOST_PAIRS or row.baseline == rows[0].baseline]
        columns: dict[str, Callable[[GroupDifference], Any]] = {
            "setting": lambda row: row.label,
            "points": lambda row: Cell(tables.signed(100 * row.difference), side_of(row, 0)),
            "95% interval": lambda row: (
                "-"
                if (row.low, row.high) == (-1, 1)
                else " to ".join(tables.signed(100 * x) for x in (row.low, row.high))
            ),
            "verdict": lambda row: row.verdict,
        }
        baselines = grouped(shown, lambda row: row.baseline)
        title = f"Difference from {shown[0].baseline}, {where}"
        if len(baselines) > 1:
            columns["setting"] = lambda row: f"{row.label} minus {row.baseline}"
            title = f"Differences {where}"
        blocks = [[cells(*(read(row) for read in columns.values())) for row in own] for own in baselines.values()]
        note = ""
        if any(row.verdict == TOO_FEW for row in shown):
            note = (
                "Too few seeds to tell does not mean that the settings are equal. Train more seeds, and compare again."
            )
        return TextTable("settings_apart", title, list(columns), blocks, note)

    def _behaviour_tables(self) -> list[TextTable]:
        return []

    def _csv_rows(self) -> list[dict[str, Any]]:
        """A line a group, with its difference from the first setting."""
        first = self.groups[0].label
        apart = {(row.label, _where(row)): row for row in self.differences if row.baseline == first}
        settings = {each["label"]: each for each in self.record["settings"]}
        lines = []
        for row in self.groups:
            line = dict(row) | {key: " ".join(map(str, row[key])) for key in ("seeds", "win_rates")}
            line = {key.replace(WIN_RATE, row.metric): value for key, value in line.items()}
            if (found := apart.get((row.label, _where(row)))) is not None:
                line |= {"baseline": first, "difference": found.difference, "verdict": found.verdict}
                line |= {"difference_low": found.low, "difference_high": found.high}
            own = settings[row.label]
            line |= {f"set.{key}": value_text(key, value) for key, value in own["values"].items()}
            lines.append(line | {"played_with": json.dumps(own["options"])})
        return lines


def _where(row: Group | GroupDifference) -> str:
    return f"against {row.against} at {table_name(row.players, row.variant)}"
