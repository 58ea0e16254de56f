"""`bluff-envs dataset`."""

from typing import Annotated

from typer import Argument, Option

from bluff_envs.cli import arena_flags as flags
from bluff_envs.errors import printable


def command(
    sources: Annotated[
        list[str],
        Argument(metavar="SOURCE...", help="Replay files, or agents for new games. The last agent fills the table."),
    ],
    out: Annotated[
        str,
        Option(
            metavar="FILE", help="A .npz for arrays, or a .jsonl for chat. Default: dataset.npz.", show_default=False
        ),
    ] = "dataset.npz",
    games: Annotated[
        int | None, Option(metavar="N", parser=flags.count, help="New games at each table. Default: 1,000.")
    ] = None,
    game: flags.Game = None,
    players: Annotated[list[int] | None, Option(metavar="N", help="A table size. May be repeated.")] = None,
    variant: Annotated[list[str] | None, Option(metavar="NAME", help="A variant. May be repeated.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="Fixes the new games. Default: 0.")] = None,
    history: Annotated[int, Option(metavar="N", help="Events to add to each observation.")] = 0,
    secrets: Annotated[bool, Option("--secrets", help="Add the hidden cards, in a column of their own.")] = False,
    option: flags.Options = None,
    network: flags.Network = None,
    talk: flags.Talk = False,
) -> None:
    """Turn agents' games or a replay file into arrays or chat messages, for imitation and offline RL."""
    from bluff_envs.exporting.dataset import dataset

    rows = dataset(
        sources,
        out,
        game=game,
        players=players or None,
        variant=variant or None,
        games=games,
        seed=seed,
        options=flags.parse_options(option, talk),
        network=network,
        history=history,
        secrets=secrets,
        progress=True,
    )
    print(f"Wrote {rows:,} decisions to {printable(out)}." + " numpy.load opens it." * out.lower().endswith(".npz"))
