"""The `bluff-envs` command. Each subcommand is the function `command` in the file of its name."""

import errno
import importlib
import itertools
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import typer
from typer.core import TyperArgument, TyperCommand

from bluff_envs.agents.language_model import spent
from bluff_envs.errors import BadInput, TrainingFailed, printable
from bluff_envs.version import __version__

COMMANDS = (
    *("train", "benchmark", "evaluate", "tournament", "exploit", "sweep", "compare"),
    *("export", "dataset", "play", "replay", "advise", "serve"),
)
FAILED, USER_ERROR, INTERRUPTED = 1, 2, 130


class _PlainUsage(TyperCommand):
    """Shows each argument as its metavar alone. Typer would add its own brackets, and Python's name of its type."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A flag whose metavar is in brackets may come without its value, and then gets "-"."""
        optional = {flag for each in self.params if str(each.metavar).startswith("[") for flag in each.opts}
        filled = []
        for word, following in itertools.pairwise([*args, "--"]):
            filled += [word, "-"] if word in optional and word[0] == "-" and following.startswith("--") else [word]
        return super().parse_args(ctx, filled)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(str(each.metavar) for each in self._arguments(ctx))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        others = [each.get_help_record(ctx) for each in self.get_params(ctx) if not isinstance(each, TyperArgument)]
        arguments = [(each.metavar, each.help) for each in self._arguments(ctx)]
        sections: dict[str, list[Any]] = {"Arguments": arguments, "Options": others}
        for title, rows in sections.items():
            if any(rows):
                with formatter.section(title):
                    formatter.write_dl(list(filter(None, rows)))

    def _arguments(self, ctx: Any) -> list[TyperArgument]:
        return [each for each in self.get_params(ctx) if isinstance(each, TyperArgument)]


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run `bluff-envs` and exit."""
    given = list(sys.argv[1:] if arguments is None else arguments)
    if given == ["--version"]:
        print(f"bluff_envs {__version__}")
        sys.exit(0)
    app = _new_app()
    app.callback(help="Reinforcement learning on multiplayer bluffing games.")(lambda: None)
    for name in given[:1] if given and given[0] in COMMANDS else COMMANDS:  # import only the one that runs
        app.command(name, cls=_PlainUsage)(importlib.import_module(f"{__name__}.{name}").command)
    _run(app, given or ["--help"], "bluff-envs")


def run_command(name: str) -> NoReturn:
    """Run one subcommand as a script of its own, and exit."""
    app = _new_app()
    app.command(cls=_PlainUsage)(importlib.import_module(f"{__name__}.{name}").command)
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
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {printable(str(message))}\n"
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
    finally:
        if spent["requests"]:
            cost = "requests {requests:,}, prompt tokens {prompt_tokens:,}, completion tokens {completion_tokens:,}"
            print(f"This command spent: {cost.format_map(spent)}.", file=sys.stderr)
            spent.clear()
    sys.exit(0)


def _fail(message: str, status: int = USER_ERROR) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)
