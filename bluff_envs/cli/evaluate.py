"""`bluff-envs evaluate`."""

from typing import Annotated

import typer

from bluff_envs.cli import arena_flags as flags


def command(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...", help="A bot, champion, pretrained, a checkpoint, a run folder, a zip or file.py:name."
        ),
    ],
    game: flags.Game = None,
    against: Annotated[
        list[str] | None, typer.Option(metavar="AGENT", help="An opponent. May be repeated. By default every bot.")
    ] = None,
    players: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A table size. May be repeated. By default every size.")
    ] = None,
    variant: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A variant. May be repeated. By default every variant.")
    ] = None,
    games: flags.Games = 2000,
    seed: flags.Seed = 0,
    option: flags.Options = None,
    network: flags.Network = None,
    json: flags.Json = None,
    csv: flags.Csv = None,
    html: flags.Html = None,
    replays: flags.Replays = None,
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
    )
    report.show()
    flags.say_written(json, csv, html, replays)
