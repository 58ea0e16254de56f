"""`bluff-envs export`."""

from typing import Annotated

from typer import Argument, Option

from bluff_envs.cli import arena_flags as flags
from bluff_envs.errors import BadInput


def command(
    agent: Annotated[str, Argument(metavar="AGENT", help="champion, pretrained, a checkpoint, a run folder or a zip.")],
    file: Annotated[
        str | None, Argument(metavar="FILE", help="Ends in .onnx, or in .zip for stock MaskablePPO.load.")
    ] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="Another way to name the file.")] = None,
    game: flags.Game = None,
    players: Annotated[
        int | None, Option(metavar="N", help="Of an agent with two networks, take the one for this table size.")
    ] = None,
    network: flags.Network = None,
) -> None:
    """Write a network as ONNX, or as a zip for MaskablePPO."""
    from bluff_envs.exporting.export import export

    if (file is None) == (out is None):
        raise BadInput("Name the file once, as in: bluff-envs export pretrained agent.onnx")
    export(agent, file or out or "", game=game, players=players, network=network)
    flags.say_written(file or out)
