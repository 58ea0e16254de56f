"""The table of claims: a row for each claim in some games, and the CSV file that they are written to."""

import codecs
import contextlib
import csv
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bluff_envs.engine.events import CAUGHT, CHALLENGED, SHARED_EVENTS, UPHELD, Event
from bluff_envs.engine.game import HIDDEN, Position
from bluff_envs.engine.table import Table
from bluff_envs.errors import csv_cell
from bluff_envs.files import PathLike, replacing

FORMAT_VERSION = 1
Claim = dict[str, Any]
_CHALLENGED, _CAUGHT, _UPHELD = (SHARED_EVENTS[kind].name for kind in (CHALLENGED, CAUGHT, UPHELD))
_COLUMNS = [
    *("deal", "game", "seat", "agent", "evaluated", "kind", "card", "number", "target", "held"),
    *("bluff", "challenged", "caught", "won", "winner", "living", "move"),
]
"""The first ones. A game's own follow, and then those that a report's rows share."""


def claims_in(table: Table, actions: Sequence[int]) -> list[Claim]:
    """Play a game from its deal, and list its claims. What the game does not mark is None."""
    game, claims, latest = table.game, list[Claim](), dict[int | None, Claim]()
    settled = challenged = False
    for number, action in enumerate(actions, 1):
        before, first = table.clone(), table.event_count
        table.play(action)
        events = table.events(first=first)
        if action in game.challenge_actions:
            challenged = True
            if claims and not any(event.kind == _CHALLENGED and event.target is not None for event in events):
                claims[-1]["challenged"] = 1
        for event in events:
            if event.bluff is not None and event.seat is not None:
                claims.append(_claim(before, event, event.seat) | {"move": number})
                latest[event.seat] = claims[-1]
            elif event.kind in (_CHALLENGED, _CAUGHT, _UPHELD):
                settled |= event.kind != _CHALLENGED
                if (claim := latest.get(event.target if event.kind == _CHALLENGED else event.seat)) is not None:
                    claim |= {"challenged": 1, "caught": claim["bluff"] * (event.kind == _CAUGHT)}
    unmarked: Claim = {} if settled or (game.challenge_actions and not challenged) else {"caught": None}
    if not (settled or game.challenge_actions):
        unmarked["challenged"] = None
    return [claim | unmarked | {"won": int(table.winner == claim["seat"]), "winner": table.winner} for claim in claims]


def _claim(table: Table, event: Event, seat: int) -> Claim:
    game, position = table.game, table.snapshot()
    public = _common([position | game.conceal(position, each) for each in range(table.num_players)])
    hidden = {key: value for key, value in position.items() if value != public[key]}
    return (
        {key: getattr(event, key) for key in ("seat", "kind", "card", "number", "target")}
        | {"bluff": int(bool(event.bluff)), "challenged": 0, "caught": 0, "living": sum(position["alive"])}
        | {"held": _json(hidden), **(game.claim_facts(position, seat) if game.claim_facts else {})}
        | {"position": _json(public)}
    )


def _common(views: list[Any]) -> Any:
    """What every seat sees alike, with HIDDEN for the rest."""
    first = views[0]
    if all(each == first for each in views):
        return first
    if all(isinstance(each, dict) and each.keys() == first.keys() for each in views):
        return {key: _common([each[key] for each in views]) for key in first}
    if all(isinstance(each, list) and len(each) == len(first) for each in views):
        return [_common(list(entries)) for entries in zip(*views, strict=True)]
    return HIDDEN


def _json(position: Position) -> str:
    return json.dumps(position, separators=(",", ":"))


@contextlib.contextmanager
def claims_file(path: PathLike) -> Iterator[Callable[[list[Claim]], None]]:
    """A function that adds rows. The file takes the place of `path` when the block ends."""
    with replacing(path) as stream:
        writer, columns = csv.writer(codecs.getwriter("utf-8")(stream, "backslashreplace")), list[str]()

        def write(claims: list[Claim]) -> None:
            if claims and not columns:
                columns.extend(dict.fromkeys([*_COLUMNS, *claims[0]]))
                writer.writerow([*map(csv_cell, columns), "format_version"])
            writer.writerows([*(csv_cell(claim.get(key)) for key in columns), FORMAT_VERSION] for claim in claims)

        yield write
        if not columns:
            writer.writerow([*_COLUMNS, "format_version"])
