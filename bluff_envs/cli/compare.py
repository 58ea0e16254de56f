"""`bluff-envs compare`."""

from typing import Annotated

from typer import Argument, Option

from bluff_envs.cli import arena_flags as flags


def command(
    runs: Annotated[list[str], Argument(metavar="FOLDER...", help="Sweeps, run folders, or folders that hold runs.")],
    against: flags.Against = None,
    players: Annotated[
        list[int] | None, Option(metavar="N", help="A table size. May be repeated. Default: one that all trained at.")
    ] = None,
    variant: Annotated[
        list[str] | None, Option(metavar="NAME", help="A variant. May be repeated. Default: those that all trained in.")
    ] = None,
    games: flags.Games = 2000,
    seed: flags.Seed = 0,
    plot: Annotated[str | None, Option(metavar="FILE", help="Draw the learning curves: PNG, SVG or PDF.")] = None,
    x: Annotated[str, Option("--x", metavar="AXIS", help="Draw them over steps or minutes.")] = "steps",
    curves: Annotated[bool, Option("--curves", help="Measure the curves for the JSON, even with no plot.")] = False,
    metric: flags.Metric = "win_rate",
    match: Annotated[int | None, Option(metavar="N", help="Games in a match. Default: as the runs trained.")] = None,
    deterministic: flags.Deterministic = False,
    game: flags.Game = None,
    jobs: flags.Jobs = None,
    option: flags.Options = None,
    network: Annotated[
        list[str] | None, Option(metavar="MODULE:CLASS", help="A features extractor of some runs. May be repeated.")
    ] = None,
    json: flags.Json = None,
    csv: flags.Csv = None,
    html: flags.Html = None,
) -> None:
    """Compare settings, with intervals that count the spread between seeds."""
    from bluff_envs.experiments.compare import compare

    report = compare(
        runs,
        game=game,
        against=against or None,
        players=players or None,
        variant=variant or None,
        games=games,
        seed=seed,
        options=flags.parse_options(option),
        network=network or None,
        deterministic=deterministic,
        curves=curves,
        x=x,
        plot=plot,
        json=json,
        csv=csv,
        html=html,
        progress=True,
        jobs=jobs,
        metric=metric,
        match=match,
    )
    report.show()
    flags.say_written(json, csv, html, plot)
