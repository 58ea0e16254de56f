"""A report as one self-contained HTML page."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

from bluff_envs.errors import printable
from bluff_envs.reports.plots import draw
from bluff_envs.reports.tables import TextTable

_HEADINGS = {
    "scores": "Score",
    "groups": "Settings",
    "settings_apart": "Differences",
    "curves": "Over the run",
    "win_rates": "Win rates",
    "matches": "Through a match",
    "attack": "The attack",
    "over_seeds": "Over seeds",
    "differences": "Paired differences",
    "ratings": "Ratings",
    "cross_play": "Cross-play",
    "behaviour": "Behaviour",
}


def render(report: dict[str, Any], tables: Sequence[TextTable]) -> str:
    kinds = {"groups": "comparison", "scores": "benchmark", "results": "evaluation", "ratings": "tournament"}
    kind = next(kind for key, kind in kinds.items() if key in report)
    plots = [] if kind == "benchmark" else draw(report)
    sections = [
        (heading, [each for each in plots if each.topic == topic], [each for each in tables if each.topic == topic])
        for topic, heading in _HEADINGS.items()
        if any(each.topic == topic for each in tables)
    ]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["printable"] = printable
    template = environment.from_string(files("bluff_envs.reports").joinpath("report.html").read_text(encoding="utf-8"))
    return template.render(report=report, sections=sections, kind=kind) + "\n"
