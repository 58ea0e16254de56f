"""What the terminal shows during training: a progress bar, or plain lines where there is no terminal."""

import contextlib
import sys
import time
from collections.abc import Iterator, Mapping
from statistics import fmean

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from bluff_envs.errors import printable
from bluff_envs.reports.tables import grouped
from bluff_envs.training.evaluations import RunEvaluation

WinRates = Mapping[str, tuple[float, float]]
_SECONDS_A_LINE = 10


class Display:
    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self._console = Console(highlight=False)
        self._live: Live | None = None
        self._last_line = -float("inf")
        self._evaluation = ""
        self._bar = Group()

    def say(self, line: str = "") -> None:
        if self._live is not None:
            self._console.print(Text(printable(line)), soft_wrap=True)
        elif not self.quiet:
            with contextlib.suppress(BrokenPipeError):  # a closed pipe must not end the run
                print(printable(line), flush=True)

    def compiling(self) -> None:
        self.say("Compiling the game and its bots. This happens once, and takes up to a minute.")

    @contextlib.contextmanager
    def bar(self) -> Iterator[None]:
        if self.quiet or not sys.stdout.isatty():
            yield
            return
        try:
            with Live(console=self._console, auto_refresh=False) as self._live:
                yield
        finally:
            self._live = None

    def show_exploiter(self, share: float) -> None:
        self.draw(share, f"{share:4.0%}  training an exploiter for the league", "", always=False)

    def show_evaluation(self, latest: RunEvaluation, best: RunEvaluation) -> None:
        opponents = grouped(latest.results, lambda each: each.against)
        wins = ", ".join(f"{name} {fmean(x.win_rate for x in own):.0%}" for name, own in opponents.items())
        self._evaluation = f"evaluation at {latest.steps:,}: {wins}; score {latest.score:.1%}"
        self._evaluation += ", the best so far" if best is latest else f", best {best.score:.1%} at {best.steps:,}"
        if self._live is None:
            self.say(self._evaluation)
        else:
            self._refresh(self._live)

    def show(self, share: float, steps: int, seconds: float, rates: WinRates) -> None:
        left = clock(seconds * (1 - share) / share) if share else "?"
        pace = f"{share:4.0%}  {steps:,} steps  {steps / max(seconds, 1e-9):,.0f}/s  {left} left"
        wins = ", ".join(f"{name} {rate:.0%}" for name, (rate, _) in rates.items())
        if rates:
            wins = f"wins against {wins} (par {sum(par for _, par in rates.values()) / len(rates):.0%})"
        self.draw(share, pace, wins, always=share >= 1)

    def draw(self, share: float, pace: str, wins: str, always: bool) -> None:
        wait = 0.25 if self._live is not None else _SECONDS_A_LINE
        if time.monotonic() - self._last_line < wait and not always:
            return
        self._last_line = time.monotonic()
        if self._live is None:
            self.say(f"{pace}  {wins}".rstrip())
        else:
            line = Table.grid(padding=(0, 1))
            line.add_row(ProgressBar(total=1, completed=share, width=24), Text(pace))
            self._bar = Group(line, Text(printable(wins)))
            self._refresh(self._live)

    def _refresh(self, live: Live) -> None:
        live.update(Group(self._bar, *[Text(printable(self._evaluation))] * bool(self._evaluation)), refresh=True)


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"
