"""Advice in the terminal."""

from rich.console import Console
from rich.table import Table as Grid

from bluff_envs.engine.table import Table
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.search.advice import Advice
from bluff_envs.viewing.board import board_of, recent_lines, sentence
from bluff_envs.viewing.terminal import indented, line_text, panel, plain

_LISTED_MOVES, _LISTED_LINES = 12, 6


def belief_lines(advice: Advice) -> list[str]:
    """One sentence a subject, without the statements that no world bore out."""
    lines = []
    for subject, chances in advice.beliefs.items():
        listed = [f"{text}: {chance:.0%}" for text, chance in chances.items() if chance or len(chances) == 1]
        lines.append(sentence(f"{subject} {', '.join(listed)}"))
    return lines


def show_advice(table: Table, advice: Advice) -> None:
    console, board = Console(highlight=False), board_of(table, advice.seat)
    for line in recent_lines(table, board)[-_LISTED_LINES:]:
        console.print(line_text(line))
    console.print(panel(board), plain(board.status, "bold"))
    if advice.moves:
        console.print()
        console.print(plain(f"What {advice.agent} would play as {SEAT_NAMES[advice.seat]}:", "bold"))
        console.print(indented(_moves(advice), 2))
    if advice.beliefs:
        console.print()
        console.print(plain(f"What {SEAT_NAMES[advice.seat]} cannot see:", "bold"))
        for belief in belief_lines(advice):
            console.print(indented(plain(belief), 2))
    console.print()
    console.print(plain(f"Worlds sampled: {advice.worlds:,}. In each, everyone plays as {advice.agent}.", "dim"))


def _moves(advice: Advice) -> Grid:
    grid = Grid(box=None, pad_edge=False)
    for heading in ("move", "probability", "with search", "win rate"):
        grid.add_column(heading, justify="left" if heading == "move" else "right")
    listed = sorted(advice.moves, key=lambda each: -max(each.probability, each.with_search))[:_LISTED_MOVES]
    for each in advice.moves:
        if each in listed:
            wins = f"{each.win_rate:.1%} \N{PLUS-MINUS SIGN} {100 * each.error:.1f}"
            grid.add_row(plain(each.move, "cyan"), f"{each.probability:.1%}", f"{each.with_search:.1%}", wins)
    if rest := [each for each in advice.moves if each not in listed]:
        shares = (sum(each.probability for each in rest), sum(each.with_search for each in rest))
        grid.add_row(f"{len(rest)} more", *(f"{share:.1%}" for share in shares), "")
    return grid
