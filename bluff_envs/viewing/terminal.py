"""A table in the terminal. All text goes in as rich's Text, so nothing in it is read as markup."""

from collections.abc import Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from bluff_envs.engine.scene import Face, token_text
from bluff_envs.engine.table import Table
from bluff_envs.errors import printable
from bluff_envs.viewing.board import Board, Line, board_of, recent_lines, sentence

_LAST_LINES = 6
_LONGEST_NAME = 18


def show(table: Table, viewer: int | None = None) -> None:
    """Print the last events and the table as seat `viewer` sees them. None is the spectator, who sees every card."""
    board = board_of(table, viewer)
    lines = [line_text(line) for line in recent_lines(table, board)[-_LAST_LINES:]]
    Console().print(Group(Text(), *lines, panel(board), plain(board.status, "bold")))


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def indented(text: RenderableType, depth: int = 2) -> Padding:
    return Padding(text, (0, 0, 0, depth), expand=False)


def line_text(line: Line) -> Padding:
    return indented(
        plain(line.text, "italic cyan" if line.spoken else {True: "red", False: "green", None: ""}[line.bluff])
    )


def panel(board: Board, agents: Sequence[str] = ()) -> Panel:
    """The seats, the cards in the middle, and the standing claim or bid."""
    scene = board.scene
    parts: list[RenderableType] = [_seats(board, agents), *(indented(plain(fact)) for fact in board.facts)]
    if scene.centre:
        parts.append(Text("  ").join([Text(), *(plain(f"{face.caption}: ") + _card(face) for face in scene.centre)]))
    parts += [indented(plain(reminder, "dim")) for reminder in scene.reminders]
    if scene.standing:
        parts.append(indented(plain(sentence(scene.standing), "bold")))
    title = plain(f"{board.title}, {board.view}")
    return Panel(Group(*parts), box.ROUNDED, title=title, title_align="left", expand=False)


def _seats(board: Board, agents: Sequence[str]) -> Grid:
    headings = ("", "", "cards", board.scene.token_title, "")
    rows = [[plain(heading, "dim") for heading in headings]] if board.scene.token_title else []
    for seat, place in enumerate(board.scene.places):
        alive, moving = board.alive[seat], seat == board.to_act
        remarks = ["winner"] * (seat == board.winner) + ["out"] * (not alive) + place.remarks
        rows.append(
            [
                plain(f"{'>' if moving else ' '} {board.names[seat]}", "bold" if moving else "" if alive else "dim"),
                plain(_short_name(agents[seat]) if agents else "", "dim"),
                Text(" ").join(_card(face) for face in place.cards),
                plain(", ".join(token_text(*each) for each in place.tokens.items()), "yellow"),
                plain(", ".join(remarks), "cyan" if alive else "dim"),
            ]
        )
    used = [column for column in zip(*rows, strict=True) if any(column)]  # an empty one would squeeze the others
    grid = Grid.grid(*(Column(overflow="fold") for _ in used), padding=(0, 2))
    for row in zip(*used, strict=True):
        grid.add_row(*row)
    return grid


def _short_name(agent: str) -> str:
    """The end of a long name, since paths differ there."""
    return agent if len(agent) <= _LONGEST_NAME else f"...{agent[3 - _LONGEST_NAME :]}"


def _card(face: Face) -> Text:
    if face.state == "up":
        return Text.assemble(plain(f"[{face.label}]", f"bold bright_white on {face.colour}"))
    return Text.assemble(plain("[hidden]", "dim") if face.state == "hidden" else plain(f"(lost {face.label})", "red"))
