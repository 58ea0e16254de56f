"""Learning curves with bands, drawn from the JSON of a comparison or of an evaluation of checkpoints."""

import math
import os
import textwrap
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator

from bluff_envs.errors import BadInput
from bluff_envs.reports.plot_style import MARKERS, NARROW, label, line_style, picture
from bluff_envs.reports.rows import GIVES_AWAY, WIN_RATE, measured, metric_name
from bluff_envs.reports.tables import grouped, table_name

_COLUMNS = 3
_PAR: dict[str, Any] = {"color": "#777777", "linestyle": "--", "linewidth": 0.9, "zorder": 1}
_CHARACTERS_AN_INCH = 14


class Line(NamedTuple):
    name: str
    points: list[dict[str, Any]]
    """Each has `against`, `players`, `variant`, `steps`, `win_rate`, `low` and `high`, and perhaps `minutes`.

    `win_rate` holds whichever metric is drawn.
    """


def curves_picture(report: dict[str, Any], form: str) -> bytes:
    if not (lines := lines_of(report)):
        if report.get("curves"):
            raise BadInput(f"These games have no {report['metric']} to draw. Choose another metric.")
        how = "compare(..., curves=True)" if "groups" in report else "evaluate(..., checkpoints=True)"
        raise BadInput(f"This report has no curves to draw. Make one with {how}.")
    return picture(lambda: curve_figure(lines, report.get("x", "steps"), metric=report.get("metric", WIN_RATE)), form)


def lines_of(report: dict[str, Any]) -> list[Line]:
    """A line for each setting of a comparison. For an evaluation, one for each run, or for its mean over seeds."""
    if "groups" in report:
        return [
            Line(f"{name} ({_seeds(points[0]['seeds'])})", points)
            for name, points in grouped(report["curves"], lambda point: point["label"]).items()
        ]
    runs, metric = report.get("curves", {}), report.get("metric", WIN_RATE)
    steps = {name: count for own in runs.values() for name, count in own.items()}
    run_of = {name: run for run, own in runs.items() for name in own}
    means = [row for row in report.get("over_seeds", []) if all(name in steps for name in row["agents"])]
    means = means if metric == WIN_RATE else []
    lines, drawn = [], set[str]()
    by_runs = grouped(means, lambda row: tuple(run_of[name] for name in row["agents"]))
    for names in sorted(by_runs, key=len, reverse=True):
        if drawn.isdisjoint(names):
            drawn.update(names)
            points = [row | {"steps": fmean(steps[name] for name in row["agents"])} for row in by_runs[names]]
            start = os.path.commonprefix(names) or names[0]  # noqa: RUF071  (as text, so "seed-" stays)
            lines.append(Line(f"{start}… ({_seeds(len(names))})", points))
    for run, own in runs.items():
        if run not in drawn:
            rows = [row | {"steps": own[row["agent"]]} for row in report["results"] if row["agent"] in own]
            points = [row | dict(zip(("win_rate", "low", "high"), measured(row, metric), strict=True)) for row in rows]
            lines.append(Line(run, [point for point in points if point["win_rate"] is not None]))
    return [line for line in lines if line.points]


def lines_through_matches(results: Sequence[dict[str, Any]]) -> list[Line]:
    return [
        Line(agent, [row | place for row in rows for place in row["by_game"]])
        for agent, rows in grouped(results, lambda row: row["agent"]).items()
    ]


def _seeds(count: int) -> str:
    return "1 seed" if count == 1 else f"{count} seeds"


def curve_figure(lines: Sequence[Line], x: str = "steps", narrow: bool = False, metric: str = WIN_RATE) -> Figure:
    """A panel for each opponent and table."""
    cells = list(grouped([point for line in lines for point in line.points], _cell))
    columns = 1 if narrow else 2 if len(cells) == 4 else min(len(cells), _COLUMNS)
    rows, width = math.ceil(len(cells) / columns), NARROW if narrow else (5.5, 7.5, 9.0)[columns - 1]
    names = [textwrap.fill(label(line.name, 160), int(width * _CHARACTERS_AN_INCH)) for line in lines]
    names += ["95% interval"] + ["par"] * (metric == WIN_RATE)
    across = max(1, min(math.ceil(len(names) / 2), int(width * _CHARACTERS_AN_INCH) // (max(map(len, names)) + 6)))
    legend = 0.19 * sum(name.count("\n") + 1 for name in names) / across
    figure = Figure((width, (3.3 if columns == 1 and not narrow else 2.7) * rows + legend + 0.2), layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for panel in panels[len(cells) :]:
        panel.remove()
    for number, (panel, cell) in enumerate(zip(panels, cells, strict=False)):
        handles = [
            draw_line(panel, [point for point in line.points if _cell(point) == cell], index, x)
            for index, line in enumerate(lines)
        ]
        against, players, variant = cell
        pars = [panel.axhline(1 / players, **_PAR)] if metric == WIN_RATE else []
        panel.set(title=f"against {label(against, 26)}, {table_name(players, variant)}", xlim=(0, None))
        panel.set(xlabel=f"training {x}", ylabel="" if number % columns else metric_name(metric))
        if x == "game":
            panel.set(xlabel="game of the match", xlim=(0.5, None))
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.set_ylim(max(panel.get_ylim()[0], -1 if metric == GIVES_AWAY else 0), min(panel.get_ylim()[1], 1.01))
        panel.yaxis.set_major_formatter(FuncFormatter(lambda rate, _: f"{round(100 * rate, 2):g}%"))
        if x == "steps":
            panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.grid()
    band = Patch(color="#777777", alpha=0.25, linewidth=0)
    figure.legend([*handles, band, *pars], names, loc="outside lower center", ncols=across)
    return figure


def draw_line(panel: Axes, points: Sequence[dict[str, Any]], index: int, x: str) -> Any:
    """The line `index` of a panel, with its band. A single seed's interval is everything, and is left out."""
    ordered = sorted(points, key=lambda point: point[x])
    places, rates, lows, highs = ([point[key] for point in ordered] for key in (x, "win_rate", "low", "high"))
    colour = line_style(index)["color"]
    if all(point.get("seeds") != 1 for point in ordered):
        panel.fill_between(places, lows, highs, color=colour, alpha=0.16, linewidth=0)
        if len(ordered) == 1:
            panel.vlines(places, lows, highs, color=colour, linewidth=1)
    marker = MARKERS[index % len(MARKERS)] if len(ordered) <= 25 else ""
    return panel.plot(places, rates, marker=marker, markersize=3.5, linewidth=1.4, **line_style(index))[0]


def _cell(point: dict[str, Any]) -> tuple[str, int, str]:
    return point["against"], point["players"], point["variant"]
