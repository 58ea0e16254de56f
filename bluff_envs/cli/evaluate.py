"""`bluff-envs evaluate`."""

import os
from typing import Annotated

import typer

from bluff_envs.cli import arena_flags as flags
from bluff_envs.files import user_path


def command(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...",
            help="A bot, champion, pretrained, a checkpoint, a run, a zip, llm:MODEL or file.py:name.",
        ),
    ],
    game: flags.Game = None,
    against: flags.Against = None,
    lineup: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,C", help="Different opponents at one table, clockwise. It sets the table size."),
    ] = None,
    players: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A table size. May be repeated. By default every size.")
    ] = None,
    variant: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A variant. May be repeated. By default every variant.")
    ] = None,
    games: flags.Games = 2000,
    seed: flags.Seed = 0,
    checkpoints: Annotated[
        bool, typer.Option("--checkpoints", help="Measure every checkpoint of each run folder, for its curve.")
    ] = False,
    metric: flags.Metric = "win_rate",
    match: Annotated[
        int, typer.Option(metavar="N", help="The same agents play N games in a row, and recall them.")
    ] = 1,
    deterministic: flags.Deterministic = False,
    read_games: Annotated[
        int | None,
        typer.Option(metavar="N", help="Measure what an agent gives away in N games of each result. By default a few."),
    ] = None,
    talk: flags.Talk = False,
    concurrency: flags.Concurrency = 1,
    jobs: flags.Jobs = None,
    option: flags.Options = None,
    network: flags.Network = None,
    json: flags.Json = None,
    csv: flags.Csv = None,
    html: flags.Html = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="With --checkpoints, draw the curves: PNG, SVG or PDF.")
    ] = None,
    replays: flags.Replays = None,
    resume: flags.Resume = None,
    claims: Annotated[str | None, typer.Option(metavar="FILE", help="Write a row for each claim, as CSV.")] = None,
) -> None:
    """Measure agents against tables of each opponent, with 95% intervals."""
    from bluff_envs.arena.evaluation import evaluate

    report = evaluate(
        agents,
        game=game,
        against=against or None,
        players=players or None,
        variant=variant or None,
        games=games,
        seed=seed,
        options=flags.parse_options(option),
        network=network,
        json=json,
        csv=csv,
        html=html,
        replays=replays,
        progress=True,
        jobs=jobs,
        concurrency=concurrency,
        lineup=[name for text in lineup or [] for name in _seats(text)] or None,
        checkpoints=checkpoints,
        deterministic=deterministic,
        plot=plot,
        read_games=read_games,
        match=match,
        claims=claims,
        metric=metric,
        talk=talk,
        resume=resume,
    )
    report.show(behaviour=not checkpoints)
    flags.say_written(json, csv, html, plot, replays, claims)


def _seats(text: str) -> list[str]:
    """The agents between the commas, unless the commas are a part of one path."""
    is_one = any(os.path.exists(user_path(each)) for each in (text, text.rpartition(":")[0]) if each)  # noqa: PTH110
    return [text] if is_one else [name.strip() for name in text.split(",")]
