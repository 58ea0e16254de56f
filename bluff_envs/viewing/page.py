"""A game as one HTML page that needs nothing else. The page's script only shows what is worked out here."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.table import Table
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.errors import BadInput
from bluff_envs.replays.format import Move
from bluff_envs.search.advice import chances
from bluff_envs.viewing.board import Board, move_label
from bluff_envs.viewing.frames import Camera, board_data
from bluff_envs.viewing.looks import Onlooker

MAX_MOVES = 20_000
_LISTED_MOVES = 8
"""Of a network's moves, the page lists this many, and the one that was played."""


def page(
    tables: Iterable[Table],
    moves: Sequence[Move],
    labels: Sequence[str],
    seated: Sequence[Agent | None],
    observers: Sequence[Agent],
    caption: str,
    names: Sequence[str] = SEAT_NAMES,
    adviser: Agent | None = None,
) -> str:
    """`tables` are the game before each move and after the last, and `labels` say who played each seat.

    A decision shows the probabilities of the network that is `seated` there, if any, and of all the `observers`.
    The hand of a seat whose policy is not known is read by the `adviser`'s, or else by the first observer's.
    """
    if len(moves) > MAX_MOVES:
        raise BadInput(f"A game of {len(moves):,} moves is over a page's limit of {MAX_MOVES:,}. Choose a shorter one.")
    own = [[agent] if agent is not None and agent.is_network else [] for agent in seated]
    networks = [list({agent.name: agent for agent in (*each, *observers)}.values()) for each in own]
    parts, onlooker = _Parts(), Onlooker(seated, adviser or next(iter(observers), None))
    steps: list[dict[str, Any]] = []
    cameras = [Camera(viewer, names) for viewer in (None, *range(len(labels)))]
    logs: list[list[list[int]]] = [[] for _ in cameras]
    for table, played in zip(tables, [*moves, None], strict=True):
        shots = [camera.frames(table) for camera in cameras]
        step: dict[str, Any] = {"boards": [_board(frames[-1].board, parts) for frames in shots]}
        if len(shots[0]) > 1:
            step["showdown"] = [_board(first.board, parts) | {"lines": len(first.lines)} for first, *_ in shots]
        step["looks"] = [parts.add(look) for look in onlooker.looks(table, played.move if played else None)]
        steps.append(step | {"decision": played and _decision(table, played, networks, names)})
        for log, frames in zip(logs, shots, strict=True):
            log.append([parts.add(line._asdict()) for frame in frames for line in frame.lines])
    data = {
        "names": names[: table.num_players],
        "agents": list(labels),
        "parts": parts.items,
        "steps": steps,
        "logs": logs,
        "looks": onlooker.heading({agent.name: label for agent, label in zip(seated, labels, strict=True) if agent}),
    }
    return _fill(
        data,
        title=table.game.shown_name,
        caption=caption,
        bluff=shots[0][-1].board.scene.bluff,
        rules=table.game.rules_with(table.options),
    )


class _Parts:
    """Most of a board is the same in the next step and in other views, so each part is stored once, by number."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self._numbers: dict[str, int] = {}

    def add(self, part: Any) -> int:
        number = self._numbers.setdefault(repr(part), len(self.items))
        if number == len(self.items):
            self.items.append(part)
        return number


def _board(board: Board, parts: _Parts) -> dict[str, Any]:
    def stored(part: dict[str, Any]) -> int:
        return parts.add(part | {"cards": [parts.add(face) for face in part["cards"]]})

    data = board_data(board)
    return {"seats": [stored(seat) for seat in data["seats"]], "middle": stored(data["middle"])}


def _decision(table: Table, played: Move, networks: Sequence[Sequence[Agent]], names: Sequence[str]) -> dict[str, Any]:
    def spelt(move: str) -> str:
        return move if names is SEAT_NAMES else move_label(move, names)

    assert table.to_act is not None
    move, opinions = played.move, []
    for network in networks[table.to_act]:
        ranked = list(chances(network, table).items())
        listed = [pair for rank, pair in enumerate(ranked) if rank < _LISTED_MOVES or pair[0] == move]
        if others := len(ranked) - len(listed):
            listed.append((f"{others} more", max(1 - sum(share for _, share in listed), 0)))
        opinions.append({"agent": network.name, "moves": [[spelt(name), round(share, 4)] for name, share in listed]})
    remarks = {"note": played.note, "replaced": played.replaced, "requests": [x._asdict() for x in played.requests]}
    return {"seat": table.to_act, "move": spelt(move), **remarks, "opinions": opinions}


def source(name: str) -> str:
    return files("bluff_envs.viewing").joinpath(name).read_text(encoding="utf-8")


def _fill(data: Mapping[str, Any], **texts: str) -> str:
    template = source("page.html")
    style, script = (source(f"table.{kind}") + source(f"page.{kind}") for kind in ("css", "js"))
    return jinja2.Template(template, autoescape=True).render(
        **texts,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # so that no text can close the tag
    )
