"""A table as a picture: the seats clockwise round the middle, and the last events beside them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bluff_envs.engine.scene import Face, token_text
from bluff_envs.engine.table import Table
from bluff_envs.viewing import art
from bluff_envs.viewing.art import BLUFF, EDGE, FAINT, FELT, GOLD, INK, NIGHT, PANEL, TRUTH, put, write
from bluff_envs.viewing.board import Board, Line, board_of, recent_lines, sentence

WIDTH, HEIGHT = 1152, 656
_GAP, _TOP = 12, 52
_TABLE_WIDTH, _SEAT_WIDTH, _SEAT_HEIGHT, _BARE_SEAT_HEIGHT = 792, 248, 200, 48
_CARD_HEIGHT = 96


def draw(table: Table, viewer: int | None = None) -> NDArray[np.uint8]:
    """A 656 x 1152 x 3 picture of what seat `viewer` sees. None is the spectator, who sees every card."""
    board = board_of(table, viewer)
    image = Image.new("RGB", (WIDTH, HEIGHT), NIGHT)
    write(image, 2 * _GAP, 12, board.title, 24, INK, room=500)
    write(image, _TABLE_WIDTH, 17, board.view, 18, FAINT, align=1)
    put(image, art.plate(_TABLE_WIDTH, HEIGHT - _TOP - _GAP, FELT, FELT, radius=20), _GAP, _TOP)

    height = _SEAT_HEIGHT if table.game.scene else _BARE_SEAT_HEIGHT
    seats = list(range(table.num_players))
    above = (len(seats) + 1) // 2
    upper, lower = _TOP + _GAP, HEIGHT - 2 * _GAP - height
    for y, row in ((upper, seats[:above]), (lower, seats[above:][::-1])):
        left = _GAP + (_TABLE_WIDTH + _GAP - len(row) * (_SEAT_WIDTH + _GAP)) // 2
        for place, seat in enumerate(row):
            put(image, _seat(board, seat, height), left + place * (_SEAT_WIDTH + _GAP), y)
    _middle(image, board, upper + height, lower)
    _events(image, recent_lines(table, board))
    return np.array(image)


def _seat(board: Board, seat: int, height: int) -> Image.Image:
    place, alive = board.scene.places[seat], board.alive[seat]
    marked = seat in (board.to_act, board.winner)
    image = art.plate(_SEAT_WIDTH, height, PANEL if alive else NIGHT, GOLD if marked else EDGE, 3 if marked else 1)
    image = image.copy()
    room = _SEAT_WIDTH - 2 * _GAP
    write(image, _GAP, 9, board.names[seat], 21, INK if alive else FAINT, room=140)
    write(image, _SEAT_WIDTH - _GAP, 12, board.badge(seat), 17, GOLD if marked else FAINT, align=1)
    _hand(image, place.cards, 42)
    if height == _SEAT_HEIGHT:
        _tokens(image, place.tokens, 145)
        write(image, _GAP, 173, ", ".join(place.remarks), 16, GOLD, room=room)
    return image


def _hand(image: Image.Image, cards: Sequence[Face], y: int) -> None:
    """Up to two cards side by side, and more in two rows of low ones."""
    rows = 1 if len(cards) <= 2 else 2
    columns = max(-(-len(cards) // rows), 1)
    width, height = max(min(108, 232 // columns - 8), 20), (_CARD_HEIGHT + 4) // rows - 4
    left = (_SEAT_WIDTH + 8 - columns * (width + 8)) // 2
    for number, face in enumerate(cards):
        row, column = divmod(number, columns)
        put(image, art.card(face, width, height), left + column * (width + 8), y + row * (height + 4))


def _tokens(image: Image.Image, tokens: dict[str, int], y: int) -> None:
    x = _GAP
    for kind, count in tokens.items():
        step = art.TOKEN + 2 if kind in ("open", "closed") else 10
        shown = min(count, 12 // len(tokens))
        for number in range(shown):
            put(image, art.token(kind), x + number * step, y)
        x += (shown - 1) * step + art.TOKEN + 5 if shown > 0 else 0
        x += write(image, x, y + 1, token_text(kind, count), 17, INK) + 9


def _middle(image: Image.Image, board: Board, top: int, bottom: int) -> None:
    x, middle = 3 * _GAP, (top + bottom) // 2
    for face in board.scene.centre[:4]:
        put(image, art.card(face, 84, _CARD_HEIGHT), x, middle - 60)
        write(image, x + 42, middle + 40, face.caption, 16, INK, room=90, align=0.5)
        x += 96
    room = _TABLE_WIDTH - x - 2 * _GAP
    rows = [(line, 18, INK) for fact in board.facts for line in art.wrap(fact, 18, room)][:14]
    for standing, status in ((24, 20), (19, 17)):
        last = [(line, standing, INK) for line in art.wrap(sentence(board.scene.standing), standing, room)]
        last += [(line, status, GOLD) for line in art.wrap(board.status, status, room)]
        if len(last) <= 4:
            break
    rows += last[-6:]
    y = middle - sum(size + 7 for _, size, _ in rows) // 2
    for line, size, colour in rows:
        write(image, x + _GAP, y, line, size, colour, room=room)
        y += size + 7


def _events(image: Image.Image, lines: Sequence[Line]) -> None:
    """As many of the last lines as fit, the newest at the bottom."""
    x = _TABLE_WIDTH + 3 * _GAP
    room, free = WIDTH - x - _GAP, HEIGHT - _TOP - _GAP
    write(image, x, 17, "Last events", 18, FAINT)
    kept: list[tuple[list[str], str]] = []
    for line in reversed(lines):
        rows = art.wrap(line.text, 17, room)
        free -= 21 * len(rows) + 9
        if free < 0:
            break
        kept.append((rows, {True: BLUFF, False: TRUTH, None: FAINT if len(kept) > 2 else INK}[line.bluff]))
    y = _TOP + 4
    for rows, colour in reversed(kept):
        for row in rows:
            write(image, x, y, row, 17, colour, room=room)
            y += 21
        y += 9
