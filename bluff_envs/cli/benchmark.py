"""`bluff-envs benchmark`."""

from typing import Annotated

from typer import Argument, Option

from bluff_envs.cli import arena_flags as flags
from bluff_envs.errors import printable


def command(
    agents: Annotated[
        list[str],
        Argument(
            metavar="AGENT...",
            help="llm:MODEL, a run, a checkpoint or any other agent. GAME=AGENT enters it for one game. "
            "Agents of one game each get one score together.",
        ),
    ],
    game: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this game. May be repeated. By default all that it plays.")
    ] = None,
    games: Annotated[
        int | None,
        Option(metavar="N", parser=flags.count, help="An agent's total. Default: 6,000 a game, or 60 if it is slow."),
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="Other deals than the suite's, for choosing between agents.")] = 0,
    control_variate: Annotated[
        bool | None, Option(help="Take luck out of the score. The default for slow agents.", show_default=False)
    ] = None,
    tables: Annotated[bool, Option("--tables", help="Also print the win rate at each table.")] = False,
    concurrency: flags.Concurrency = 1,
    jobs: flags.Jobs = None,
    network: flags.Network = None,
    json: flags.Json = None,
    csv: flags.Csv = None,
    html: flags.Html = None,
    replays: flags.Replays = None,
    resume: flags.Resume = None,
) -> None:
    """Give an agent one score to cite, from a suite that never changes."""
    from bluff_envs.arena.benchmark import benchmark

    report = benchmark(
        agents,
        game=game or None,
        games=games,
        seed=seed,
        control_variate=control_variate,
        network=network,
        json=json,
        csv=csv,
        html=html,
        replays=replays,
        resume=resume,
        progress=True,
        concurrency=concurrency,
        jobs=jobs,
    )
    report.show(behaviour=tables)
    print(f"\nTo repeat it: {printable(report.record['command'])}")
    flags.say_written(json, csv, html, replays)
