"""`bluff-envs tournament`."""

from typing import Annotated

import typer

from bluff_envs.cli import arena_flags as flags


def command(
    agents: Annotated[
        list[str],
        typer.Argument(metavar="AGENT...", help="Two or more agents, or one run folder for all of its checkpoints."),
    ],
    game: flags.Game = None,
    players: Annotated[
        list[int] | None, typer.Option(metavar="N", help="A table size. May be repeated. By default the game's usual.")
    ] = None,
    variant: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A variant. May be repeated. By default the game's usual.")
    ] = None,
    games: flags.Games = 1000,
    seed: flags.Seed = 0,
    checkpoints: Annotated[
        bool, typer.Option("--checkpoints", help="Enter every checkpoint of each run folder, beside the other agents.")
    ] = False,
    talk: flags.Talk = False,
    concurrency: flags.Concurrency = 1,
    jobs: flags.Jobs = None,
    option: flags.Options = None,
    network: flags.Network = None,
    json: flags.Json = None,
    csv: flags.Csv = None,
    html: flags.Html = None,
    replays: flags.Replays = None,
    resume: flags.Resume = None,
) -> None:
    """Rate agents at mixed tables, and play each against a table of each other."""
    from bluff_envs.arena.tournaments import tournament

    report = tournament(
        agents,
        game=game,
        players=players or None,
        variant=variant or None,
        games=games,
        seed=seed,
        checkpoints=checkpoints,
        options=flags.parse_options(option),
        network=network,
        json=json,
        csv=csv,
        html=html,
        replays=replays,
        progress=True,
        jobs=jobs,
        concurrency=concurrency,
        talk=talk,
        resume=resume,
    )
    report.show()
    flags.say_written(json, csv, html, replays)
