"""`bluff-envs advise`."""

import contextlib
import json as json_
import os
import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from bluff_envs.cli import arena_flags as flags
from bluff_envs.errors import BadInput, IllegalMove, brief, whole_number
from bluff_envs.files import read_text, user_path, write_whole

if TYPE_CHECKING:
    from bluff_envs.engine.game import Game
    from bluff_envs.engine.table import Table

_DEALS = 3000
"""Deals that are tried, for one in which the given moves are legal."""
_MOST_MOVES, _MOST_BYTES = 2000, 2**16


def command(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT] [FILE]", help="Who advises, by default champion, and a replay file if there is one."),
    ] = None,
    setup: Annotated[
        str | None, Option(metavar="TEXT", help='The opening position, as "{start: 0, coins: [3, 7]}" or a file of it.')
    ] = None,
    moves: Annotated[
        list[str] | None, Option("--moves", "--move", metavar="MOVES", help='The moves since then, as "tax, pass".')
    ] = None,
    number: Annotated[int | None, Option(metavar="N", help="Which game of the replay file. By default 1.")] = None,
    at: Annotated[int | None, Option(metavar="N", help="After how many of its moves, as its page counts.")] = None,
    seat: Annotated[int | None, Option(metavar="N", help="Whose view. By default the seat to act.")] = None,
    game: flags.Game = None,
    players: Annotated[int | None, Option(metavar="N", help="The table size. By default the setup's.")] = None,
    variant: Annotated[str | None, Option(metavar="NAME", help="A variant of the game.")] = None,
    option: flags.Options = None,
    worlds: Annotated[
        int | None, Option(metavar="N", parser=flags.count, help="How many worlds to sample. Default: 1,000.")
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="Fixes all that the setup leaves open, and the worlds.")] = 0,
    network: flags.Network = None,
    json: Annotated[
        str | None, Option(metavar="[FILE]", help="Write all of it as JSON, or without a file print only that.")
    ] = None,
) -> None:
    """Say what an agent would do in a position, and why."""
    from bluff_envs.agents.own_games import load_game
    from bluff_envs.arena.entrants import load_entrants
    from bluff_envs.engine.compiling import announce_compiling
    from bluff_envs.loading import game_for, load_agent
    from bluff_envs.replays.storage import is_replay_file
    from bluff_envs.reports.outputs import check_outputs
    from bluff_envs.viewing.advice_text import show_advice
    from bluff_envs.viewing.lineup import compiling_notice, strongest, table_options
    from bluff_envs.worlds import advise

    files = [each for each in sources or [] if is_replay_file(each)]
    agents = [each for each in sources or [] if each not in files]
    if len(files) > 1 or len(agents) > 1:
        raise BadInput(f"advise takes one agent and one replay file, not {brief(sources)}. Put moves after --moves.")
    with announce_compiling(compiling_notice):
        if files:
            given = {"setup": setup, "moves": moves, "players": players, "variant": variant, "option": option}
            _refuse(given, "describes a new position, and a replay has its own")
            named = game and load_game(game)
            table = _point_of(files[0], 1 if number is None else number, at)
            if named and named is not table.game:
                raise BadInput(f"{files[0]} is a game of {table.game.short_id}. Leave --game out.")
        else:
            _refuse({"number": number, "at": at}, "picks a point of a replay file, and none is given")
            if setup and json and os.path.realpath(user_path(setup)) == os.path.realpath(user_path(json)):
                raise BadInput(f"The json file {json} would overwrite the setup. Choose another name.")
            described, opening = game_for(game, agents), _setup_of(setup)
            chosen = flags.parse_options(option)
            if players is None and "num_players" not in chosen:
                players = _seats_in(opening)
            options = table_options(described, chosen, players, variant, 1)
            try:
                table = _position(described, options, opening, _listed(moves or []), seed)
            except BadInput as error:
                if game is None and "setup key" in str(error):
                    raise BadInput(f"{error} For another game than {described.short_id}, add --game.") from None
                raise
        if seat is None and table.to_act is None:
            raise BadInput("The game is over at this point, so nobody has a move. Choose an earlier one.")
        agent = agents[0] if agents else strongest(table.game)
        check_outputs(load_entrants([agent], table.game, network), json=None if json == "-" else json)
        adviser = load_agent(agent, table.game, seed, network=network)
        advice = advise(table, table.to_act if seat is None else seat, adviser, worlds, seed)
    record = advice.to_dict() | {"game": table.game.id, "options": table.options}
    text = json_.dumps(record | {"position": table.snapshot(advice.seat)}, indent=1) + "\n"
    if json == "-":
        print(text, end="")
        return
    show_advice(table, advice)
    if json is not None:
        write_whole(json, text)
        flags.say_written(json)


def _refuse(given: dict[str, Any], reason: str) -> None:
    for flag, value in given.items():
        if value not in (None, []):
            raise BadInput(f"--{flag} {reason}. Leave it out.")


def _point_of(file: str, number: int, at: int | None) -> "Table":
    from bluff_envs.replays.storage import read_replay

    replay = read_replay(file, number)
    if at is None and replay.result is not None:
        raise BadInput(f"Say where in the game, with --at and a number of moves from 0 to {len(replay.moves) - 1}.")
    moves = whole_number("--at", len(replay.moves) if at is None else at, 0, len(replay.moves))
    return next(table for made, table in enumerate(replay.tables()) if made == moves)


def _setup_of(given: str | None) -> Any:
    from bluff_envs.training.config_file import parse_yaml

    if given is None:
        return None
    is_text = given.lstrip().startswith("{") or ": " in given
    text, source = (given, "--setup") if is_text else (read_text(given, "setup", _MOST_BYTES), f"The setup {given}")
    with contextlib.suppress(ValueError, RecursionError):  # JSON may be indented with tabs, which YAML refuses
        json_.loads(text)
        text = text.replace("\t", " ")
    if (setup := parse_yaml(text, source)) is None:
        raise BadInput(f"{source} is empty. Put the position in it.")
    return _with_numbers(setup)


def _with_numbers(value: Any) -> Any:
    if value == {"": None}:  # how YAML reads a ? without quotes
        return "?"
    if isinstance(value, dict):
        return {key.strip().lower(): _with_numbers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_numbers(each) for each in value]
    if isinstance(value, str) and re.fullmatch(r"[-+\N{MINUS SIGN}]?\d{1,9}(\.0+)?", value.strip()):
        return int(float(value.replace("\N{MINUS SIGN}", "-")))
    return {"true": True, "false": False}.get(value.lower(), value) if isinstance(value, str) else value


def _seats_in(setup: Any) -> int | None:
    """The length of the setup's first list with one entry a seat."""
    entries = setup.items() if isinstance(setup, dict) else ()
    return next((len(value) for key, value in entries if isinstance(value, list) and key != "draws"), None)


def _listed(moves: list[str]) -> list[str]:
    listed = [move.strip() for each in moves for move in re.split(r"[,;\n]", each) if move.strip()]
    if len(listed) > _MOST_MOVES:
        raise BadInput(f"{len(listed):,} moves are over the limit of {_MOST_MOVES:,}. Give a later setup.")
    return listed


def _position(game: "Game", options: dict[str, Any], setup: Any, moves: list[str], seed: int) -> "Table":
    """A move may need a card that the setup leaves open, such as one that a rival reveals. So many deals are tried."""
    from bluff_envs.engine.table import Table

    furthest, reason = -1, ""
    for index in range(_DEALS // (1 + len(moves) // 50)):
        table = Table(game, seed=seed, setup=setup, index=index, **options)
        for made, move in enumerate(moves):
            try:
                table.play(move)
            except IllegalMove as error:
                if made > furthest:
                    furthest, reason = made, str(error)
                break
        else:
            return table
    names_a_card = any(card in moves[furthest].lower() for card in game.cards if isinstance(card, str))
    hint = " If the moves need certain cards, put those in the setup." if names_a_card else ""
    raise BadInput(f"This position cannot come about. Move {furthest + 1}: {reason}{hint}")
