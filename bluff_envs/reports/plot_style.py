"""What all our plots share: colours, fonts, labels and saving."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from bluff_envs.errors import printable

WIDTH, NARROW = 9.0, 3.7
"""In inches: on a page, and on a phone."""
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")  # for colour-blind readers too
MARKERS = "osD^vP"
STYLE: dict[str, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a name may hold a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "bluff_envs",
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}


def line_style(index: int) -> dict[str, Any]:
    """The colours in turn, and then again with other dashes."""
    dashes = ("-", "--", ":", "-.")
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": dashes[index // len(COLOURS) % len(dashes)]}


def label(name: str, longest: int = 40) -> str:
    """Long names are mostly paths, which differ at their ends."""
    text = printable(name)
    return text if len(text) <= longest else f"…{text[1 - longest :]}"


def picture(draw: Callable[[], Figure], form: str, dpi: int = 200) -> bytes:
    """A figure as a PNG, SVG or PDF file that needs no font of the reader's."""
    file = io.BytesIO()
    fonts: dict[str, Any] = {"svg.fonttype": "path", "pdf.fonttype": 42}  # publishers refuse the default, Type 3
    with matplotlib.style.context(["default", STYLE, fonts]):
        figure = draw()
        glyphs = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
        for text in figure.findobj(Text):  # the characters that the font lacks would all be drawn as the same box
            text.set_text("".join(c if ord(c) in glyphs or c == "\n" else _escape(c) for c in text.get_text()))
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
        figure.savefig(file, format=form, dpi=dpi, metadata=undated)
    return file.getvalue()


def _escape(character: str) -> str:
    return character.encode("unicode_escape").decode()
