"""The pieces of a picture: colours, lettering, cards and tokens. Each is drawn once and then kept."""

import functools
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from bluff_envs.engine.scene import Face

NIGHT, FELT, PANEL, EDGE = "#141a21", "#1b4a40", "#202a35", "#465566"
INK, FAINT, GOLD, BLUFF, TRUTH = "#f4f1e8", "#aab6c2", "#ffcf4d", "#ff9585", "#8fdca4"
TOKEN = 24
_FINE = 3
"""Shapes are drawn this much larger and then shrunk, which smooths their edges."""


@functools.cache
def font(size: int) -> Any:
    """The typeface that is built into Pillow, so that no system font is needed."""
    return ImageFont.load_default(size)


@functools.lru_cache(4096)
def width_of(text: str, size: int) -> int:
    return int(font(size).getlength(text)) + 1


@functools.lru_cache(1024)
def _lettering(text: str, size: int) -> Image.Image:
    mask = Image.new("L", (width_of(text, size) + 2, size * 3 // 2))
    ImageDraw.Draw(mask).text((0, 0), text, 255, font(size))
    return mask


def write(
    image: Image.Image, x: int, y: int, text: str, size: int, colour: str, *, room: int = 2000, align: float = 0.0
) -> int:
    """Write one line, smaller if it is wider than `room`, and give its width. `align` is 0.5 to centre it on `x`."""
    fitted = next((each for each in range(size, 11, -1) if width_of(text, each) <= room), min(size, 12))
    while width_of(text, fitted) > room and len(text) > 4:
        text = f"{text[: min(len(text) - 4, room)]}..."
    width = width_of(text, fitted)
    image.paste(colour, (x - int(width * align), y + (size - fitted) * 2 // 3), _lettering(text, fitted))
    return width


def wrap(text: str, size: int, room: int) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and width_of(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def put(image: Image.Image, piece: Image.Image, x: int, y: int) -> None:
    image.paste(piece, (x, y), piece)


def _canvas(width: int, height: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (width * _FINE, height * _FINE))
    return image, ImageDraw.Draw(image)


@functools.lru_cache(64)
def plate(width: int, height: int, fill: str, edge: str, thickness: int = 1, radius: int = 12) -> Image.Image:
    image, pen = _canvas(width, height)
    pen.rounded_rectangle((0, 0, image.width - 1, image.height - 1), radius * _FINE, fill, edge, thickness * _FINE)
    return image.reduce(_FINE)


@functools.lru_cache(256)
def card(face: Face, width: int, height: int) -> Image.Image:
    image, pen = _canvas(width, height)
    right, bottom = image.width - 1, image.height - 1
    fill, edge = {"up": (face.colour, INK), "hidden": ("#38465a", FAINT), "lost": (NIGHT, EDGE)}[face.state]
    pen.rounded_rectangle((0, 0, right, bottom), 8 * _FINE, fill, edge, 2 * _FINE)
    tall = height > 70
    if tall and face.state == "hidden":  # on a low one, the pattern would look like the six of a die
        step = 14 * _FINE
        for x in range((right % step) // 2 + step, right - step // 2, step):
            for y in range((bottom % step) // 2 + step, bottom - step // 2, step):
                pen.regular_polygon((x, y, 5 * _FINE), 4, 45, "#5b6f8c")
    elif tall and face.emblem and face.state == "up":
        unit = bottom * 0.046
        pen.polygon([(right / 2 + (x - 5) * unit, bottom * 0.12 + y * unit) for x, y in face.emblem], INK)
    elif tall and face.state == "lost":
        for lean in (-1, 1):
            ends = [(right / 2 + side * lean * bottom * 0.13, bottom * (0.23 + side * 0.13)) for side in (-1, 1)]
            pen.line(ends, BLUFF, 3 * _FINE)
    image = image.reduce(_FINE)
    if face.state == "lost":
        write(image, width // 2, height - 48 if tall else 3, "lost", 15, BLUFF, align=0.5)
        write(image, width // 2, height - 30 if tall else 19, face.label, 17, FAINT, room=width - 10, align=0.5)
    elif face.emblem:
        write(image, width // 2, height - (30 if tall else 34), face.label, 17, INK, room=width - 10, align=0.5)
    else:
        size = height // 2
        write(image, width // 2, height // 2 - size * 5 // 8, face.label, size, INK, room=width - 14, align=0.5)
    return image


@functools.lru_cache(16)
def token(kind: str) -> Image.Image:
    """A coin, an open eye, a closed one, or a plain counter."""
    image, pen = _canvas(TOKEN, TOKEN)
    side = image.width - 1
    if kind == "open":
        pen.ellipse((0, side * 0.2, side, side * 0.8), INK)
        pen.ellipse((side * 0.28, side * 0.28, side * 0.72, side * 0.72), "#1f66b0")
    elif kind == "closed":
        pen.arc((0, side * 0.05, side, side * 0.65), 10, 170, FAINT, 2 * _FINE)
        for x, y, lean in ((0.2, 0.55, -0.1), (0.5, 0.63, 0), (0.8, 0.55, 0.1)):
            pen.line((side * x, side * y, side * (x + lean), side * (y + 0.22)), FAINT, 2 * _FINE)
    else:
        pen.ellipse((2, 2, side - 2, side - 2), GOLD if kind == "coins" else FAINT, "#7a5a10", _FINE)
        pen.ellipse((side * 0.25, side * 0.25, side * 0.75, side * 0.75), None, "#b98a1c", _FINE)
    return image.reduce(_FINE)
