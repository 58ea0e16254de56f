"""The plots of a report's page, drawn from its JSON as SVG."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from bluff_envs.reports.curves import curve_figure, lines_of, lines_through_matches
from bluff_envs.reports.plot_style import COLOURS, MARKERS, NARROW, STYLE, WIDTH, label, picture
from bluff_envs.reports.rows import RATES, WIN_RATE, measured, metric_name
from bluff_envs.reports.tables import attack_name, grouped, table_name

Rows = list[dict[str, Any]]
Planned = tuple[str, str, Callable[[bool], Figure]]
"""A topic, a caption, and what draws the figure, narrow or not."""

_MOST_LABELLED_CELLS = 24
_PAR = " The dashed line is par."


class Plot(NamedTuple):
    topic: str
    caption: str
    uri: str
    narrow_uri: str
    """The same plot, laid out for a phone."""


def draw(report: dict[str, Any]) -> list[Plot]:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        kind = _of_comparison if "groups" in report else _of_evaluation if "results" in report else _of_tournament
        return [
            Plot(topic, caption, _uri(figure(False)), _uri(figure(True))) for topic, caption, figure in kind(report)
        ]


def attack_picture(report: dict[str, Any], form: str) -> bytes:
    return picture(lambda: _attacks(report, False), form)


def _of_comparison(report: dict[str, Any]) -> Iterator[Planned]:
    if lines := lines_of(report):
        metric = report.get("metric", WIN_RATE)
        caption = f"Each setting's mean {metric_name(metric)} as it trained, with 95% intervals over seeds."
        yield "groups", caption + _PAR * (metric == WIN_RATE), partial(curve_figure, lines, report["x"], metric=metric)


def _of_evaluation(report: dict[str, Any]) -> Iterator[Planned]:
    earlier = {name for run in report.get("curves", {}).values() for name in list(run)[:-1]}
    results = [row for row in report["results"] if row["agent"] not in earlier]
    if lines := lines_of(report):
        metric = report.get("metric", WIN_RATE)
        caption = f"The {metric_name(metric)} over each run, with 95% intervals."
        yield "curves", caption + _PAR * (metric == WIN_RATE), partial(curve_figure, lines, "steps", metric=metric)
    for variant, rows in grouped(results, lambda row: row["variant"]).items():
        where = f", in the {variant} game" if report["variants"] != ["base"] else ""
        caption = f"Win rate of one seat against a table of each opponent{where}, with 95% intervals over deals."
        yield "win_rates", f"{caption} The dashed line is par.", partial(_win_rates, rows)
    if report.get("exploit", {}).get("attacks"):
        yield "attack", "Each attacker's win rate as it trained, with 95% intervals.", partial(_attacks, report)
    if in_matches := [row for row in results if row["by_game"]]:
        caption = "Win rate at each place in a match, with 95% intervals over matches." + _PAR
        yield "matches", caption, partial(curve_figure, lines_through_matches(in_matches), "game")
    yield from _of_behaviour([row for row in report["behaviour"] if row["agent"] not in earlier])


def _of_tournament(report: dict[str, Any]) -> Iterator[Planned]:
    def table(row: dict[str, Any]) -> str:
        return table_name(row["players"], row["variant"])

    cells = grouped(report["cross_play"], table)
    for where, rows in grouped(report["ratings"], table).items():
        yield "ratings", f"Ratings at {where}, with 95% intervals from resampled deals.", partial(_ratings, rows)
        caption = f"Win rate in % of the row's agent against a table of the column's, at {where}. White is par."
        yield "cross_play", caption, partial(_matrix, [row["agent"] for row in rows], cells[where])
    yield from _of_behaviour(report["behaviour"])


def _of_behaviour(rows: Rows) -> Iterator[Planned]:
    if any(row["behaviour"]["claims"] or row["behaviour"]["challenges"] for row in rows):
        yield "behaviour", "How each agent bluffed and challenged, with 95% intervals.", partial(_behaviour, rows)


def _win_rates(rows: Rows, narrow: bool) -> Figure:
    """A panel a table size, a line in it an opponent, and a colour an agent."""
    sizes = grouped(rows, lambda row: row["players"])
    agents, opponents = (list(grouped(rows, _key(name))) for name in ("agent", "against"))
    columns = len(agents) if len(agents) <= 4 and sum(len(label(each)) for each in agents) < 80 else 2
    height, legend = 0.8 + len(opponents) * min(0.22 + 0.11 * len(agents), 1.5), 1 if narrow else columns
    figure, panels = _panels(len(sizes), height, narrow, below=0.2 + 0.2 * -(-len(agents) // legend))
    for panel, (players, results) in zip(panels, sizes.items(), strict=True):
        panel.axvline(1 / players, color="#555555", linestyle="--", linewidth=0.9)
        handles = []
        for index, own in enumerate(grouped(results, _key("agent")).values()):
            places = np.arange(len(own)) + 0.7 * ((index + 0.5) / len(agents) - 0.5)
            handles.append(_intervals(panel, own, "win_rate", places, index))
        for line in range(0, len(opponents), 2):
            panel.axhspan(line - 0.5, line + 0.5, color="#f5f5f3", linewidth=0, zorder=0)
        panel.set(
            title=f"{players} players",
            xlim=(-0.04, 1.04),
            xticks=np.linspace(0, 1, 3 if len(sizes) > 2 and not narrow else 5),
        )
        panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        _name_lines(panel, opponents, narrow)
        panel.set_ylabel("against" if narrow or panel is panels[0] else "")
    figure.legend(handles, [label(each) for each in agents], loc="outside lower center", ncols=legend)
    return figure


def _attacks(report: dict[str, Any], narrow: bool) -> Figure:
    (figure, (panel,)), result = _panels(1, 3.6, narrow), report["results"][0]
    for attack, colour, marker in zip(report["exploit"]["attacks"], COLOURS, MARKERS, strict=False):
        steps, rate, low, high = (
            [point[key] for point in attack["curve"]] for key in ("steps", "win_rate", "low", "high")
        )
        panel.plot(steps, rate, color=colour, marker=marker, markersize=4, label=attack_name(attack), clip_on=False)
        panel.fill_between(steps, low, high, color=colour, alpha=0.15, linewidth=0)
    untrained = [each for each in report["exploit"].get("tried", []) if "steps" not in each]
    for attack, style in zip(untrained, (":", "-."), strict=False):
        panel.axhline(attack["win_rate"], color="#222222", linestyle=style, label=attack["attacker"])
        panel.axhspan(attack["low"], attack["high"], color="#222222", alpha=0.07, linewidth=0)
    panel.axhline(result["par"], color="#777777", linestyle="--", linewidth=1, label="par")
    panel.set(xlabel="the attacker's steps", ylabel="the attacker's win rate", xlim=(0, None))
    table = table_name(result["players"], result["variant"])
    panel.set_title(f"Attacks on {_labels([result['against']], narrow)[0]}\n{report['game']}, {table}")
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.grid()
    figure.legend(loc="outside lower center" if narrow else "outside right center", title="attacker")
    return figure


def _ratings(rows: Rows, narrow: bool) -> Figure:
    figure, (panel,) = _panels(1, 0.8 + 0.28 * len(rows), narrow)
    _intervals(panel, rows, "rating", np.arange(len(rows)), 0)
    _name_lines(panel, [row["agent"] for row in rows], narrow)
    panel.grid(axis="y")
    panel.set_xlabel("rating (400 points are a factor of ten)")
    return figure


def _matrix(agents: list[str], cells: Rows, narrow: bool) -> Figure:
    found = {(cell["agent"], cell["against"]): cell["win_rate"] for cell in cells}
    rates, count = np.array([[found[row, column] for column in agents] for row in agents]), len(agents)
    scale = TwoSlopeNorm(cells[0]["par"], 0, 1)
    figure, (panel,) = _panels(1, min(1.6 + (0.3 if narrow else 0.4) * count, 12), narrow)
    edges = np.arange(count + 1) - 0.5
    panel.pcolormesh(edges, edges, rates, cmap="RdBu", norm=scale, edgecolors="white", linewidth=1)
    if count <= _MOST_LABELLED_CELLS // (2 if narrow else 1):
        for (row, column), rate in np.ndenumerate(rates):
            colour = "white" if abs(float(scale(rate)) - 0.5) > 0.3 else "black"
            panel.text(column, row, f"{100 * rate:.0f}", ha="center", va="center", color=colour)
    labels = _labels(agents, narrow)
    slanted = count * max(map(len, labels)) > (26 if narrow else 80)
    panel.set_xticks(range(count), labels, rotation=45 * slanted, ha="right" if slanted else "center")
    panel.set(yticks=range(count), yticklabels=labels, ylim=(count - 0.5, -0.5), xlabel="against a table of")
    panel.tick_params(length=0)
    panel.spines[:].set_visible(False)
    return figure


def _behaviour(rows: Rows, narrow: bool) -> Figure:
    figure, panels = _panels(len(RATES), (0.4 if narrow else 0.7) + 0.3 * len(rows), narrow)
    for panel, (name, rate) in zip(panels, RATES.items(), strict=True):
        found, title = [measured(row, name) for row in rows], rate.label
        shares, low, high = np.nan_to_num(np.array(found, float)).T
        bars = panel.barh(range(len(rows)), shares, 0.6, xerr=(shares - low, high - shares), color=COLOURS[0])
        panel.bar_label(bars, ["-" if each[0] is None else f"{each[0]:.1%}" for each in found], padding=3)
        _name_lines(panel, [row["agent"] for row in rows], narrow)
        panel.set(xlim=(0, 1.35), xticks=[])
        panel.set_title(title, loc="left")
        panel.spines["bottom"].set_visible(False)
    return figure


def _intervals(panel: Axes, rows: Rows, value: str, places: Any, series: int) -> Any:
    middle, low, high = (np.array([row[key] for row in rows]) for key in (value, "low", "high"))
    errors = np.maximum([middle - low, high - middle], 0)
    colour, marker = COLOURS[series % len(COLOURS)], MARKERS[series % len(MARKERS)]
    return panel.errorbar(middle, places, xerr=errors, fmt=marker, color=colour, markersize=4, capsize=2, linewidth=1)


def _panels(count: int, height: float, narrow: bool, below: float = 0) -> tuple[Figure, list[Axes]]:
    """Panels side by side, or on a phone one above the other."""
    figure = Figure((NARROW, height * count + below) if narrow else (WIDTH, height + below), layout="constrained")
    grid = figure.subplots(*((count, 1) if narrow else (1, count)), sharey=not narrow, squeeze=False)
    return figure, list(grid.ravel())


def _labels(names: list[str], narrow: bool) -> list[str]:
    return [label(each, 16) if narrow else label(each) for each in names]


def _name_lines(panel: Axes, names: list[str], narrow: bool) -> None:
    panel.set_yticks(range(len(names)), _labels(names, narrow))
    panel.set_ylim(len(names) - 0.5, -0.5)
    panel.tick_params(axis="y", length=0)
    panel.grid(axis="x")


def _key(name: str) -> Callable[[dict[str, Any]], Any]:
    return lambda row: row[name]


def _uri(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
