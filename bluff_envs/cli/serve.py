"""`bluff-envs serve`."""

import contextlib
from typing import Annotated

from typer import Argument, Option

from bluff_envs.cli import arena_flags as flags
from bluff_envs.errors import BadInput, whole_number


def command(
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help="Agents to offer, besides champion, pretrained and the bots."),
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help="Default: 8765, or the next one that is free.")] = None,
    host: Annotated[str, Option(metavar="H", help="Where to listen. 0.0.0.0 lets your network in.")] = "127.0.0.1",
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name to answer to, such as a tunnel's. May be repeated.")
    ] = None,
    folder: Annotated[str | None, Option(metavar="DIR", help="For tables and replays. Default: runs/serve.")] = None,
    game: flags.Game = None,
    network: flags.Network = None,
) -> None:
    """Play against agents and friends in a browser."""
    from bluff_envs.serving.catalogue import Catalogue
    from bluff_envs.serving.lobby import Lobby
    from bluff_envs.serving.server import listen, serve
    from bluff_envs.serving.store import Store

    if not (host := host.strip().strip("[]")):
        raise BadInput("--host is empty. Give 127.0.0.1 for this computer alone, or 0.0.0.0 for your network.")
    port = None if port is None else whole_number("--port", port, 0, 2**16 - 1)
    catalogue = Catalogue(agents or [], game, network)
    with listen(host, port) as listener, contextlib.closing(Store(folder)) as store:
        serve(Lobby(catalogue, store), listener, host, allow_host or [], browser=not no_browser)
