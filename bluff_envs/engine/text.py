"""Games in words. This reads only a position and events that have already been filtered for the reader."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from bluff_envs.engine.events import Event
from bluff_envs.engine.game import Game, Position
from bluff_envs.engine.state import MAX_SEATS
from bluff_envs.engine.talk import Speech, interleaved, quoted

SEAT_NAMES = tuple(f"player_{seat}" for seat in range(MAX_SEATS))
AMOUNT = re.compile(r"(?<= )-?\d+(?=(?:x\d+)?$)")
"""In a move's name: the 12 of "bid 12", or the 3 of "bid 3x5"."""
_SHARED_KEYS = ("to_act", "winner", "truncated", "alive")


def event_text(game: Game, event: Event, names: Sequence[str] = SEAT_NAMES, options: Mapping[str, Any] = {}) -> str:
    """One event as a sentence, without a capital or a full stop. `options` are the table's."""
    kind = next(kind for kind in game.event_kinds if kind.name == event.kind)
    unseen = kind.unseen and event.target is None and event.card is None and event.number is None
    details = {
        "seat": "" if event.seat is None else names[event.seat],
        "target": "" if event.target is None else names[event.target],
        "card": event.card,
        "number": event.number,
    }
    text = (kind.unseen if unseen else kind.text).format_map({**game.default_options, **options, **details})
    return f"{text} (a bluff)" if event.bluff else text


def moves_text(moves: Sequence[str]) -> str:
    """Move names with commas between them, and long runs as a range."""
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 3 else ", ".join(run) for run in runs_of(moves))


def runs_of(moves: Sequence[str]) -> list[list[str]]:
    """Moves whose amounts follow each other, such as "bid 3", "bid 4" and "bid 5", make one run."""
    runs: list[list[str]] = []
    for move in moves:
        if runs and _follows(runs[-1][-1], move):
            runs[-1].append(move)
        else:
            runs.append([move])
    return runs


def _follows(before: str, move: str) -> bool:
    return move != before and move == AMOUNT.sub(lambda found: str(int(found[0]) + 1), before)


def position_lines(game: Game, position: Position, names: Sequence[str] = SEAT_NAMES) -> list[str]:
    if game.describe is not None:
        return game.describe(position, names)
    return [f"{key}: {value}" for key, value in position.items() if key not in _SHARED_KEYS]


def match_text(number: int, games: int, earlier: Sequence[Event]) -> str:
    winners = [SEAT_NAMES[event.seat] for event in earlier if event.kind == "win" and event.seat is not None]
    return f"Game {number} of a match of {games}." + f" Winners so far: {', '.join(winners)}." * bool(winners)


def account(
    game: Game,
    options: Mapping[str, Any],
    heading: str,
    events: Sequence[Event],
    position: Position,
    seat: int | None,
    moves: Sequence[str],
    speech: Sequence[Speech] = (),
) -> str:
    """The whole game so far, for `seat` or, with None, for a spectator who sees every card."""
    reader = "You see every card." if seat is None else f"You are {SEAT_NAMES[seat]}."
    lines = [f"{heading} {reader}", "", "So far:"]
    for run, said in interleaved(events, speech):
        for text, same in itertools.groupby(event_text(game, event, options=options) for event in run):
            count = len(list(same))
            lines += [f"- {text}, {count} times"] if count > 2 else [f"- {text}"] * count
        if said is not None:
            lines.append(f"  {SEAT_NAMES[said.seat]} said: {quoted(said.text, for_a_model=True)}")
    lines += ["", "Now:", *position_lines(game, position), ""]
    if position["to_act"] is None:
        winner = position["winner"]
        lines.append("The game is over" + (", without a winner." if winner is None else f": {SEAT_NAMES[winner]} won."))
    elif seat == position["to_act"]:
        lines.append(f"It is your move. Legal moves: {moves_text(moves)}")
    else:
        lines.append(f"{SEAT_NAMES[position['to_act']]} is to move.")
    return "\n".join(lines)
