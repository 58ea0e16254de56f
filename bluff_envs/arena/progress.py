"""Showing how many games have been played."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from bluff_envs.engine.compiling import announce_compiling
from bluff_envs.errors import truth

_SECONDS_A_LINE = 30


@contextlib.contextmanager
def show_progress(games: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, and elsewhere a plain line now and then. Both go to stderr."""
    if not truth("progress", shown):
        yield lambda ended: None
        return
    console = Console(stderr=True, highlight=False, soft_wrap=True)
    columns = (BarColumn(), TextColumn("{task.completed:,.0f} of {task.total:,.0f} games"), TimeRemainingColumn())
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=games)
    played, last_line = 0, time.monotonic()

    def compiling() -> None:
        console.print("Compiling. This takes some seconds, and is cached for next time.")

    def advance(ended: int) -> None:
        nonlocal played, last_line
        if not ended:
            return
        played += ended
        bar.advance(task, ended)
        if not console.is_terminal and time.monotonic() - last_line > _SECONDS_A_LINE:
            console.print(f"Played {played:,} of {games:,} games.")
            last_line = time.monotonic()

    with bar if console.is_terminal else contextlib.nullcontext(), announce_compiling(compiling):
        yield advance
