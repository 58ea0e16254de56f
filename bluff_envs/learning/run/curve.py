"""The picture of a learning curve."""

import io

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from bluff_envs.errors import printable
from bluff_envs.learning.config import Config
from bluff_envs.learning.run.state import PAR, SECONDS, STEPS, WIN_RATE, Row

_LONGEST_LABEL = 28


def draw_curve(rows: list[Row], config: Config) -> bytes:
    """A PNG of the win rates at the training tables or, where the learner met only itself, of its entropy."""
    figure = Figure(figsize=(8, 4.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    columns = [name for name in dict.fromkeys(key for row in rows for key in row) if name.startswith(WIN_RATE)]

    def plot(column: str, label: str, sign: int = 1, **style: object) -> None:
        points = [(row[STEPS], sign * row[column]) for row in rows if column in row]
        label = _drawable(label)
        label = label if len(label) <= _LONGEST_LABEL else f"...{label[-_LONGEST_LABEL:]}"
        if points:
            marker = "." if len(points) < 20 else ""
            axes.plot(*zip(*points, strict=True), label=" " + label.replace("$", r"\$"), marker=marker, **style)  # type: ignore[arg-type]

    for column in columns:
        plot(column, column.removeprefix(WIN_RATE), linewidth=1.5)
    if columns:
        plot(PAR, "par", color="0.45", linestyle="--", linewidth=1)
        axes.set(ylim=(0, 1.01), ylabel="win rate of one seat, at the training tables")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside right center", title="against", frameon=False)
    else:
        plot("train/entropy_loss", "entropy", sign=-1)
        axes.set_ylabel("entropy of the policy")
    minutes = max((row.get(SECONDS, 0) for row in rows), default=0) / 60
    sizes = ", ".join(map(str, sorted(set(config.players))))
    axes.set_title(f"{_drawable(config.game.capitalize())}, tables of {sizes}: {minutes:.1f} minutes of training")
    axes.set(xlabel="the learner's decisions", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _drawable(text: str) -> str:
    """With escapes for the characters that the font lacks, which would all be drawn as the same box."""
    glyphs = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    return "".join(c if ord(c) in glyphs else c.encode("unicode_escape").decode() for c in printable(text))
