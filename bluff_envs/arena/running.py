"""What surrounds the games of a report: output paths checked beforehand, the replay file and progress."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from bluff_envs.arena.concurrency import MAX_CONCURRENCY
from bluff_envs.arena.conditions import Conditions
from bluff_envs.arena.entrants import Entrant
from bluff_envs.arena.matches import Arena
from bluff_envs.arena.overwriting import SAVED_GAMES, ZIP, precious
from bluff_envs.engine.compiling import announce_compiling
from bluff_envs.errors import BadInput, truth, whole_number
from bluff_envs.files import PathLike, check_writable, user_path
from bluff_envs.replays.format import ReplayWriter, count_games

PICTURES = ("png", "svg", "pdf")
_SECONDS_A_LINE = 30


def picture_format(path: PathLike) -> str:
    form = user_path(path).suffix.lower().removeprefix(".")
    if form not in PICTURES:
        raise BadInput(f"The plot {path} must end in {', '.join(f'.{each}' for each in PICTURES)}.")
    return form


def check_outputs(
    entrants: Sequence[Entrant], may_replace: Callable[[Path], bool] | None = None, **paths: PathLike | None
) -> None:
    """Refuse a path that cannot be written, or that would overwrite a user's work or another output.

    Each path is to be replaced, but for `replays`, which is to be added to. No file is made or changed.
    `may_replace` says whether a zip is only an earlier output of the same kind.
    """
    taken = {os.path.realpath(each.file): f"the agent {each.name}" for each in entrants if each.file is not None}
    for kind, path in paths.items():
        if path is None:
            continue
        user_path(path, kind)
        if kind == "plot":
            picture_format(path)
        file = check_writable(path, f"{kind} file")
        place = os.path.realpath(file)
        lost = taken.get(place) or precious(file)
        if lost == ZIP and may_replace is not None and may_replace(file):
            lost = None
        if lost is not None and not (kind == "replays" and lost == SAVED_GAMES):
            raise BadInput(f"The {kind} file {path} would overwrite {lost}. Choose another name.")
        if kind == "replays" and file.is_file():
            count_games(file)
        taken[place] = f"the {kind} file"


@contextlib.contextmanager
def open_arena(
    conditions: Conditions, games: int, replays: PathLike | None, progress: bool, concurrency: int = 1
) -> Iterator[Arena]:
    """An arena in which `games` games are about to be played."""
    concurrency = whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
    with contextlib.ExitStack() as stack:
        writer = None if replays is None else stack.enter_context(ReplayWriter(replays))
        yield Arena(conditions, writer, stack.enter_context(show_progress(games, progress)), concurrency)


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
        played += ended
        bar.advance(task, ended)
        if not console.is_terminal and time.monotonic() - last_line > _SECONDS_A_LINE:
            console.print(f"Played {played:,} of {games:,} games.")
            last_line = time.monotonic()

    with bar if console.is_terminal else contextlib.nullcontext(), announce_compiling(compiling):
        yield advance
