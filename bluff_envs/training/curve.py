"""The picture of a run's learning curve."""

from statistics import fmean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from bluff_envs.engine.game import get_game
from bluff_envs.ppo.config import Config
from bluff_envs.reports.curves import draw_line
from bluff_envs.reports.plot_style import label, line_style, picture
from bluff_envs.reports.rows import RATES
from bluff_envs.reports.tables import grouped, table_name
from bluff_envs.training.evaluations import RunEvaluation
from bluff_envs.training.state import PAR, SECONDS, STEPS, WIN_RATE, Row

_LONGEST_LABEL = 30
_LEGEND: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "title": "against", "alignment": "left"}
_PAR: dict[str, Any] = {"color": "0.45", "linestyle": "--", "linewidth": 1}


def draw_curve(rows: list[Row], evaluations: list[RunEvaluation], config: Config) -> bytes:
    """A PNG of the evaluations, if there are any, above the win rates at the training tables."""
    behaves = any(result.behaviour for each in evaluations for result in each.results)
    count = 1 + bool(evaluations) + behaves

    def draw() -> Figure:
        figure = Figure(figsize=(8, 1.6 + 2.8 * count), layout="constrained")
        panels = figure.subplots(count, squeeze=False, sharex=True)[:, 0]
        styles = _evaluations(panels[0], evaluations) if evaluations else []
        if behaves:
            _behaviour(panels[1], evaluations)
        _training_tables(panels[-1], rows, styles)
        minutes = max((row.get(SECONDS, 0) for row in rows), default=0) / 60
        sizes = ", ".join(map(str, sorted(set(config.players))))
        panels[0].set_title(
            f"{label(get_game(config.game).shown_name)}, tables of {sizes}: {minutes:.1f} minutes of training"
        )
        panels[-1].set(xlabel="the learner's decisions", xlim=(0, None))
        panels[-1].xaxis.set_major_formatter(EngFormatter(sep=""))
        for panel in panels:
            panel.grid()
        return figure

    return picture(draw, "png", dpi=110)


def _evaluations(panel: Axes, evaluations: list[RunEvaluation]) -> list[str]:
    """Returns the opponent of each line, so that the other panel can give it the same colour."""
    points = [result.model_dump() | {"steps": each.steps} for each in evaluations for result in each.results]
    lines = grouped(points, lambda point: (point["against"], table_name(point["players"], point["variant"])))
    tables = {table for _, table in lines}
    handles = [draw_line(panel, own, index, "steps") for index, own in enumerate(lines.values())]
    names = [label(against, _LONGEST_LABEL) + f", {table}" * (len(tables) > 1) for against, table in lines]
    pars = [panel.axhline(par, **_PAR) for par in {point["par"] for point in points}]
    panel.legend([*handles, pars[0]], [*names, "par"], **_LEGEND, fontsize=min(9, 150 / len(lines)))
    where = f" at {tables.pop()}" if len(tables) == 1 else ""
    panel.set(ylim=(0, 1.01), ylabel=f"evaluated win rate{where}, with 95% intervals")
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    return [against for against, _ in lines]


def _behaviour(panel: Axes, evaluations: list[RunEvaluation]) -> None:
    for index, (rate, title) in enumerate(RATES.items()):
        found = [(each.steps, [x.behaviour[rate] for x in each.results if rate in x.behaviour]) for each in evaluations]
        if points := [(steps, fmean(values)) for steps, values in found if values]:
            panel.plot(*zip(*points, strict=True), marker=".", label=title.label, **line_style(index))
    panel.legend(**_LEGEND | {"title": None})
    panel.set(ylim=(0, 1.01), ylabel="behaviour, as a mean over those results")
    panel.yaxis.set_major_formatter(PercentFormatter(1))


def _training_tables(panel: Axes, rows: list[Row], styles: list[str]) -> None:
    """Where the learner met only itself, this shows its entropy."""

    def plot(column: str, sign: int = 1, **style: Any) -> Any:
        points = [(row[STEPS], sign * row[column]) for row in rows if column in row]
        return panel.plot([x for x, _ in points], [y for _, y in points], marker="." * (len(points) < 20), **style)[0]

    columns = [name for name in dict.fromkeys(key for row in rows for key in row) if name.startswith(WIN_RATE)]
    if not columns:
        plot("train/entropy_loss", sign=-1)
        panel.set_ylabel("entropy of the policy")
        return
    opponents = [column.removeprefix(WIN_RATE) for column in columns]
    styles = [*styles, *(name for name in opponents if name not in styles)]
    handles = [plot(WIN_RATE + name, linewidth=1.5, **line_style(styles.index(name))) for name in opponents]
    names = [label(name, _LONGEST_LABEL) for name in opponents]
    panel.legend([*handles, plot(PAR, **_PAR)], [*names, "par"], **_LEGEND)
    panel.set(ylim=(0, 1.01), ylabel="win rate of one seat, at the training tables")
    panel.yaxis.set_major_formatter(PercentFormatter(1))
