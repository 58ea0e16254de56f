"""`bluff-envs train`."""

from typing import Annotated

from typer import Option

from bluff_envs.cli import train_flags as flags


def command(
    config: flags.Config = None,
    game: flags.Game = None,
    players: flags.Players = None,
    variant: flags.Variant = None,
    steps: flags.Steps = None,
    minutes: flags.Minutes = None,
    seed: Annotated[str | None, Option(metavar="S", help="Default: 0.")] = None,
    opponent: flags.Opponent = None,
    network: flags.Network = None,
    overrides: flags.Overrides = None,
    print_config: Annotated[bool, Option("--print-config", help="Print the resolved config and stop.")] = False,
    out: Annotated[str | None, Option(metavar="DIR", help="The run folder. Default: a new one in runs/.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out, or start it if missing.")] = False,
) -> None:
    """Train an agent by PPO self-play. Flags override --set, which overrides --config."""
    from bluff_envs.training.config_file import config_text
    from bluff_envs.training.folder import RunFolder
    from bluff_envs.training.request import Request

    given = {"game": game, "players": players or None, "variant": variant or None, "steps": steps, "minutes": minutes}
    given |= {"seed": seed, "opponent": opponent or None, "network": network, "out": out}
    request = Request.of(config, overrides or [], given)
    if print_config:
        saved = RunFolder(request.out).saved_state() if resume and request.out else None
        resolved = request.resolve(saved.config if saved else None)
        if resolved.init is not None and saved is None:
            from bluff_envs.training.start import first_state

            resolved = first_state(request).config  # with the shape that init brings
        print(config_text(resolved), end="")
        return
    if not resume:
        request.resolve()  # so that a mistake shows before the seconds that torch takes to import
    from bluff_envs.training.train import run_request

    run_request(request, resume=resume)
