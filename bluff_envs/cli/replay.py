"""`bluff-envs replay`."""

import contextlib
import re
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bluff_envs.cli import arena_flags as flags
from bluff_envs.errors import BadInput, printable
from bluff_envs.files import user_path, write_whole

if TYPE_CHECKING:
    from bluff_envs.agents.agent import Agent
    from bluff_envs.engine.game import Game
    from bluff_envs.replays.format import Replay


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE | AGENT...]",
            help="A replay file, or agents for a new game: pretrained by default, and the last one fills the table.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[str, typer.Option("--out", "--html", metavar="FILE", help="The page to write.")] = "replay.html",
    number: Annotated[int | None, typer.Option(metavar="N", help="Which game of the file. By default 1.")] = None,
    probabilities: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help="Show this network's probabilities at every decision. May be repeated."),
    ] = None,
    against: Annotated[list[str] | None, typer.Option(metavar="AGENT", help="The next agent of a new game.")] = None,
    game: flags.Game = None,
    players: Annotated[int | None, typer.Option(metavar="N", help="The table size of a new game.")] = None,
    variant: Annotated[str | None, typer.Option(metavar="NAME", help="The variant of a new game.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="Fixes a new game. By default a new seed.")] = None,
    option: flags.Options = None,
    network: flags.Network = None,
    talk: flags.Talk = False,
    save: Annotated[
        str | None, typer.Option("--save", "--replays", metavar="FILE", help="Also add the game to this replay file.")
    ] = None,
) -> None:
    """Turn a saved game, or a new one between agents, into one HTML page."""
    from bluff_envs.agents.own_games import load_game
    from bluff_envs.agents.shipped import PRETRAINED
    from bluff_envs.engine.compiling import announce_compiling
    from bluff_envs.engine.game import get_game
    from bluff_envs.engine.randomness import check_seed
    from bluff_envs.engine.text import SEAT_NAMES
    from bluff_envs.importing import names_code
    from bluff_envs.loading import game_for
    from bluff_envs.replays.storage import ReplayWriter, is_replay_file, read_replay
    from bluff_envs.reports.outputs import check_outputs
    from bluff_envs.viewing.lineup import compiling_notice, fill_seats, table_options
    from bluff_envs.viewing.page import page

    check_outputs([], replays=save, page=out)
    given = sources or [PRETRAINED]
    with announce_compiling(compiling_notice):
        if is_replay_file(given[0]):
            if game is not None and names_code(game):  # a user's own game, which the file cannot import
                load_game(game)
                game = None
            new = {"against": against, "game": game, "players": players, "variant": variant, "seed": seed}
            _refuse_new_game_flags(given, **new, option=option, talk=talk or None)
            replay = read_replay(given[0], 1 if number is None else number)
            described = get_game(replay.game_id)
            named = _load_networks(probabilities or [], described, network)
            found = {name: _saved_agent(name, described, network) for name in dict.fromkeys(replay.agents)}
            seated: list = [found[name] for name in replay.agents]
        else:
            if number is not None:
                raise BadInput("--number picks a game of a replay file. Give the file, or leave --number out.")
            given = [*given, *(against or [])]
            described, seed = game_for(game, given), check_seed(seed)
            options = table_options(described, flags.parse_options(option, talk), players, variant, len(given))
            named = _load_networks(probabilities or [], described, network)
            seated = fill_seats(given, options["num_players"], described, seed, network)
            replay = _new_game(described, options, seed, seated)
        if save is not None:
            with ReplayWriter(save) as writer:
                writer.write(replay)
        names = replay.names or SEAT_NAMES
        write_whole(out, page(replay.tables(), replay.moves, replay.agents, seated, named, _caption(replay), names))
    print(_caption(replay))
    flags.say_written(save)
    print(f"Wrote {printable(out)}. Open it in a browser: {user_path(out).resolve().as_uri()}")


def _refuse_new_game_flags(sources: list[str], **given: object) -> None:
    if len(sources) > 1:
        raise BadInput("Give one replay file, or agents for a new game. To add a network's odds, use --probabilities.")
    for flag, value in given.items():
        if value not in (None, []):
            raise BadInput(f"--{flag} is for a new game, not a saved one. Leave it out: --number picks a saved game.")


def _load_networks(names: list[str], game: "Game", network: str | None) -> list["Agent"]:
    from bluff_envs.loading import load_agent

    agents = [load_agent(name, game, network=network) for name in names]
    for agent in agents:
        if not agent.is_network:
            raise BadInput(
                f"{agent.name} has no probabilities. Give champion, pretrained, a checkpoint, a run folder or a zip."
            )
    return agents


def _saved_agent(name: str, game: "Game", network: str | None) -> "Agent | None":
    """The network or bot that a name in a file stands for, if it is here. A Path is never taken for code to import."""
    from bluff_envs.loading import load_agent, parse_agent
    from bluff_envs.viewing.lineup import PERSON

    is_share = name.replace("\\", "/").startswith("//")  # Windows would contact that host just to look
    if not name.strip() or not name.isprintable() or is_share:
        return None
    spec = parse_agent(name, game)
    name, path = spec.source, user_path(spec.source)
    if spec.kind != "shipped" and not (spec.kind == "file" and (path.is_file() or path.is_dir())):
        given = re.sub(r" \(\d+\)$", "", name)  # without the number that tells copies apart in a report
        if (kind := parse_agent(given, game).kind) == "bot":
            with contextlib.suppress(BadInput):
                return load_agent(given, game)
        elif given != PERSON and kind not in ("code", "llm"):
            print(f"No file here is named {name}. If it is a network, add --probabilities PATH.", file=sys.stderr)
        return None
    try:
        return load_agent(name if spec.kind == "shipped" else path, game, network=network)
    except BadInput as error:
        print(printable(f"No probabilities for {name}: {error}"), file=sys.stderr)
        return None


def _new_game(game: "Game", options: dict[str, Any], seed: int, agents: list["Agent"]) -> "Replay":
    from bluff_envs.engine.table import Table
    from bluff_envs.replays.format import Move, Replay

    table, players, moves = Table(game, seed=seed, **options), [agent.sit() for agent in agents], []
    while table.to_act is not None:
        moves.append(Move.of(players[table.to_act](table), table))
        moves[-1].make(table)
    return Replay.from_moves(game, options, seed, 0, [agent.name for agent in agents], moves)


def _caption(replay: "Replay") -> str:
    from bluff_envs.engine.game import get_game

    options = ", ".join(f"{name}={value}" for name, value in replay.options.items())
    deal = f"seed {replay.seed}" + (f", index {replay.index}" if replay.index else "")
    unfinished = "" if replay.result else ", unfinished"
    return f"{get_game(replay.game_id).shown_name} ({options}), {deal}: {len(replay.moves):,} moves{unfinished}."
