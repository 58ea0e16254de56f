"""`bluff-envs train`."""

from typing import Annotated

from typer import Option


def command(
    config: Annotated[str | None, Option(metavar="FILE", help="A YAML file of settings.")] = None,
    game: Annotated[str | None, Option(metavar="G", help="coup or coyote. Default: an opponent's, or coup.")] = None,
    players: Annotated[
        list[str] | None, Option(metavar="N", help="A table size; may be repeated. Default: every size.")
    ] = None,
    variant: Annotated[
        list[str] | None, Option(metavar="V", help="base or trickster; may be repeated. Default: every variant.")
    ] = None,
    steps: Annotated[str | None, Option(metavar="N", help="Train for this many decisions. Repeats exactly.")] = None,
    minutes: Annotated[str | None, Option(metavar="M", help="Train for this long. Default: 5.")] = None,
    seed: Annotated[str | None, Option(metavar="S", help="Default: 0.")] = None,
    opponent: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="A bot, checkpoint, run folder, zip or file.py:name to add to the league."),
    ] = None,
    network: Annotated[str | None, Option(metavar="MODULE:CLASS", help="Your own SB3 features extractor.")] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any config key; --print-config lists them.")
    ] = None,
    print_config: Annotated[bool, Option("--print-config", help="Print the resolved config and stop.")] = False,
    out: Annotated[str | None, Option(metavar="DIR", help="The run folder. Default: a new one in runs/.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out, or start it if missing.")] = False,
) -> None:
    """Train an agent by PPO self-play. Flags override --set, which overrides --config."""
    from bluff_envs.learning.run.config_file import config_text
    from bluff_envs.learning.run.folder import RunFolder
    from bluff_envs.learning.run.request import Request

    flags = {"game": game, "players": players or None, "variant": variant or None, "steps": steps, "minutes": minutes}
    flags |= {"seed": seed, "opponent": opponent or None, "network": network, "out": out}
    request = Request.of(config, overrides or [], flags)
    if print_config:
        saved = RunFolder(request.out).saved_state() if resume and request.out else None
        resolved = request.resolve(saved.config if saved else None)
        if resolved.init is not None and saved is None:
            from bluff_envs.learning.run.start import first_state

            resolved = first_state(request).config  # with the shape that init brings
        print(config_text(resolved), end="")
        return
    if not resume:
        request.resolve()  # so that a mistake shows before the seconds that torch takes to import
    from bluff_envs.learning.train import run_request

    run_request(request, resume=resume)
