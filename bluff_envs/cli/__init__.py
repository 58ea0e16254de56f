"""The `bluff-envs` command. Each subcommand is the function `command` in the file of its name."""

import errno
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from bluff_envs.errors import BadInput, TrainingFailed, printable
from bluff_envs.version import __version__

COMMANDS = ("train", "evaluate", "tournament", "exploit", "sweep", "compare", "play", "replay")
FAILED, USER_ERROR, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run `bluff-envs` and exit."""
    given = list(sys.argv[1:] if arguments is None else arguments)
    if given == ["--version"]:
        print(f"bluff_envs {__version__}")
        sys.exit(0)
    app = _new_app()
    app.callback(help="Reinforcement learning on the bluffing games Coup and Coyote.")(lambda: None)
    for name in given[:1] if given and given[0] in COMMANDS else COMMANDS:  # import only the one that runs
        app.command(name)(importlib.import_module(f"{__name__}.{name}").command)
    _run(app, given or ["--help"], "bluff-envs")


def run_command(name: str) -> NoReturn:
    """Run one subcommand as a script of its own, and exit."""
    app = _new_app()
    app.command()(importlib.import_module(f"{__name__}.{name}").command)
    _run(app, sys.argv[1:], f"python {sys.argv[0]}")


def _new_app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def _run(app: typer.Typer, arguments: list[str], program: str) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # a narrow code page must not end a run
    try:
        app(arguments, prog_name=program)
    except BadInput as error:
        _fail(str(error))
    except TrainingFailed as error:
        _fail(str(error), FAILED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.filename is None and error.errno not in (errno.ENOSPC, errno.EFBIG):
            raise
        place = error.filename or "the disk"
        _fail(f"Cannot use {place}: {error.strerror}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    sys.exit(0)


def _fail(message: str, status: int = USER_ERROR) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
