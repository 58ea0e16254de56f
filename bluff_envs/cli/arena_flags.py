"""The flags that several commands share."""

import re
from typing import Annotated, Any

import typer

from bluff_envs.errors import BadInput, brief, printable


def _whole(text: str) -> int | None:
    """The whole number that text such as 100, 10_000 or 1e4 stands for."""
    if re.fullmatch(r"[-+]?\d(_?\d){0,14}(\.\d+)?(e\+?\d)?", text) and float(text).is_integer():
        return int(float(text))
    return None


def count(value: str | int) -> int:
    number = _whole(str(value).strip().lower())
    if number is None:
        raise typer.BadParameter(f"give a whole number, such as 500, 10_000 or 1e4, not {brief(value)}.")
    return number


Games = Annotated[
    int, typer.Option(metavar="N", parser=count, help="Games for each result, rounded up to whole deals.")
]
Game = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="coup, coyote, liars_dice, skull or file.py:name. Default: the checkpoint's, or coup."
    ),
]
Against = Annotated[
    list[str] | None, typer.Option(metavar="AGENT", help="An opponent. May be repeated. By default every bot.")
]
Seed = Annotated[int, typer.Option(metavar="S", help="Fixes the deals and the agents' random choices.")]
Options = Annotated[
    list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="An option of the game. May be repeated.")
]
Network = Annotated[
    str | None, typer.Option(metavar="MODULE:CLASS", help="The features extractor that a checkpoint was trained with.")
]
Deterministic = Annotated[
    bool, typer.Option("--deterministic", help="The measured networks play their likeliest moves. Opponents do not.")
]
Concurrency = Annotated[
    int, typer.Option(metavar="N", help="Games to play at once, for a slow agent such as a language model.")
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Processes that play. Default: one a core, in a long evaluation.")
]
Metric = Annotated[
    str, typer.Option(metavar="NAME", help="win_rate, or a rate of behaviour such as bluff_rate or challenge_rate.")
]
Talk = Annotated[bool, typer.Option("--talk", help="A seat may say something with its move.")]
Resume = Annotated[
    bool | None,
    typer.Option(
        "--resume/--no-resume",
        help="Take the games that --replays holds already, and do not play them again. The default for llm:MODEL.",
        show_default=False,
    ),
]
Json = Annotated[str | None, typer.Option(metavar="FILE", help="Write the whole report as JSON.")]
Csv = Annotated[str | None, typer.Option(metavar="FILE", help="Write the main table as CSV.")]
Html = Annotated[str | None, typer.Option(metavar="FILE", help="Write one self-contained page with plots.")]
Replays = Annotated[str | None, typer.Option(metavar="FILE", help="Save each game as it ends, as JSON Lines.")]


def parse_options(settings: list[str] | None, talk: bool = False) -> dict[str, Any]:
    """`KEY=VALUE` flags as a dict, with switches and whole numbers read as such."""
    options: dict[str, Any] = {}
    for setting in settings or []:
        key, equals, value = (part.strip().lower() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not (key and equals):
            raise BadInput(f"--option takes KEY=VALUE, not {brief(setting)}.")
        if key in options:
            raise BadInput(f"The option {brief(key)} is given twice. Keep one.")
        options[key] = {"true": True, "false": False}.get(value, value)
        if (number := _whole(value)) is not None:
            options[key] = number
    return options | {"talk": True} if talk else options


def say_written(*paths: str | None) -> None:
    for path in filter(None, paths):
        print(f"Wrote {printable(path)}")
