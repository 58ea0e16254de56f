"""`bluff-envs play`."""

import contextlib
import io
import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from bluff_envs.cli import arena_flags as flags
from bluff_envs.errors import BadInput, printable, whole_number

if TYPE_CHECKING:
    from bluff_envs.replays.format import Replay
    from bluff_envs.replays.storage import ReplayWriter

_LONGEST_LINE = 10_000


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT]...",
            help="Your opponents in seat order, pretrained by default. The last one fills the table.",
            show_default=False,
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option("--against", "--opponent", metavar="AGENT", help="Another way to name an opponent."),
    ] = None,
    game: flags.Game = None,
    players: Annotated[int | None, typer.Option(metavar="N", help="The table size, with you.")] = None,
    variant: Annotated[str | None, typer.Option(metavar="NAME", help="A variant of the game.")] = None,
    seat: Annotated[int, typer.Option(metavar="K", help="Your seat, from 0.")] = 0,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="Fixes the deal and the agents' choices. By default a new one.")
    ] = None,
    hint: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Who gives hints. By default pretrained, if the game has one.")
    ] = None,
    save: Annotated[
        str | None, typer.Option("--save", "--replays", metavar="FILE", help="Add the game to this replay file.")
    ] = None,
    option: flags.Options = None,
    network: flags.Network = None,
    talk: flags.Talk = False,
) -> None:
    """Take a seat against any agents."""
    from rich.console import Console

    from bluff_envs.agents.shipped import PRETRAINED
    from bluff_envs.engine.compiling import announce_compiling
    from bluff_envs.engine.randomness import check_seed
    from bluff_envs.engine.table import Table
    from bluff_envs.loading import game_for, load_agent
    from bluff_envs.replays.format import Replay
    from bluff_envs.replays.storage import ReplayWriter
    from bluff_envs.viewing.lineup import PERSON, compiling_notice, default_adviser, fill_seats, table_options
    from bluff_envs.viewing.terminal_game import TerminalGame

    opponents = [*(agents or []), *(against or [])] or [PRETRAINED]
    described = game_for(game, [*opponents, hint])
    options = table_options(described, flags.parse_options(option, talk), players, variant, len(opponents), people=1)
    size = options["num_players"]
    seat, seed = whole_number("--seat", seat, 0, size - 1), check_seed(seed)
    seated: list = fill_seats(opponents, size - 1, described, seed, network)
    adviser = load_agent(hint or default_adviser(described, opponents[0]), described, seed, network=network)
    seated.insert(seat, None)

    with contextlib.ExitStack() as stack:
        writer = None if save is None else stack.enter_context(ReplayWriter(save))
        stack.enter_context(announce_compiling(compiling_notice))
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        if isinstance(sys.stdin, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # it has been read from already
                sys.stdin.reconfigure(errors="replace")
        played = TerminalGame(Table(described, seed=seed, **options), seated, adviser, _ask, Console(highlight=False))
        try:
            played.run()
        finally:
            names = [PERSON if agent is None else agent.name for agent in seated]
            replay = Replay.from_moves(described, options, seed, 0, names, played.moves)
            if writer is not None:
                _save(writer, replay)
    print(f"To be dealt this game again, add --seed {seed}")
    if save is None and replay.result is not None and _at_terminal():
        _offer_to_save(replay)


def _at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _ask(prompt: str) -> str:
    """A line from the person. A piped one is echoed, so that the output reads as a whole game."""
    if _at_terminal():
        return input(prompt)
    print(prompt, end="", flush=True)
    line = "" if sys.stdin is None else sys.stdin.readline(_LONGEST_LINE)
    if not line:
        raise EOFError
    line = line.replace("\0", "").lstrip("\ufeff\ufffd").strip()  # what is left of a byte order mark, and of UTF-16
    print(printable(line[:80]))
    return line


def _save(writer: "ReplayWriter", replay: "Replay") -> None:
    writer.write(replay)
    file = printable(writer.path)
    file = f'"{file}"' if " " in file else file
    number = "" if writer.games == 1 else f" --number {writer.games}"
    print(f"Saved{'' if replay.result else ', unfinished'}. To watch it: bluff-envs replay {file}{number}")


def _offer_to_save(replay: "Replay") -> None:
    from bluff_envs.replays.storage import ReplayWriter

    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while name := _ask("To save the game, type a file name such as game.jsonl (Enter skips): ").strip():
            if name.lower() in ("n", "no", "q", "quit", "exit"):
                return
            try:
                with ReplayWriter("game.jsonl" if name.lower() in ("y", "yes") else name) as writer:
                    return _save(writer, replay)
            except (BadInput, OSError) as error:
                print(printable(error))
        return
    print()
