"""`bluff-envs sweep`."""

from typing import Annotated

from typer import Option

from bluff_envs.cli import train_flags as flags
from bluff_envs.errors import TrainingFailed, printable


def command(
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="A config key and its values. Repeat it for every combination of several."),
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="How many seeds each setting trains with.")] = 3,
    out: Annotated[
        str | None, Option(metavar="DIR", help="The sweep's folder. The same command goes on in it.")
    ] = None,
    config: flags.Config = None,
    game: flags.Game = None,
    players: flags.Players = None,
    variant: flags.Variant = None,
    steps: flags.Steps = None,
    minutes: flags.Minutes = None,
    seed: Annotated[str | None, Option(metavar="S", help="The first seed. Default: 0.")] = None,
    opponent: flags.Opponent = None,
    network: flags.Network = None,
    overrides: flags.Overrides = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Runs that train at once. Default: one a core.")] = None,
    member: Annotated[
        int | None, Option(metavar="N", help="Train only the run with this number, from 0, as in a job array.")
    ] = None,
    only_list: Annotated[bool, Option("--list", help="Print each run's number and folder, and stop.")] = False,
    resume: Annotated[bool, Option("--resume", hidden=True)] = False,  # a sweep always does
) -> None:
    """Train every combination of some settings over several seeds."""
    from bluff_envs.experiments.plan import damage, parse_vary, share_done
    from bluff_envs.experiments.sweep import members_of, sweep
    from bluff_envs.training.progress import Display

    given = {"game": game, "players": players or None, "variant": variant or None, "steps": steps, "minutes": minutes}
    given |= {"seed": seed, "opponent": opponent or None, "network": network}
    varied, overrides = parse_vary(vary or []), overrides or []
    if only_list:
        for each in members_of(config, out, varied, seeds, overrides, given, Display(quiet=True))[1]:
            if not damage(each):
                share_done(each)  # it refuses a folder with other settings
            print(f"{each.number}\t{printable(each.path)}")
        return
    done = sweep(config, out=out, vary=varied, seeds=seeds, jobs=jobs, member=member, overrides=overrides, **given)  # type: ignore[arg-type]
    if done.failed:
        names = ", ".join(map(str, list(done.failed)[:5])) + (" and more" if len(done.failed) > 5 else "")
        raise TrainingFailed(f"These runs failed, for the reasons above: {names}. The same command tries them again.")
