"""What an adviser says to a seat: a hint during a game, and the review at its end."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.events import Event
from bluff_envs.engine.game import Game
from bluff_envs.engine.table import Table
from bluff_envs.engine.text import event_text
from bluff_envs.search.advice import advice_of
from bluff_envs.search.name import Budget
from bluff_envs.viewing.board import Board, board_of, lines_of, move_label, sentence
from bluff_envs.viewing.frames import Camera, Frame, board_data
from bluff_envs.viewing.looks import Onlooker

_HINT_WORLDS, _HINT_PLAYOUTS, _HINT_MOVES = 1000, 300, 16


class FinishedGame(NamedTuple):
    tables: Iterable[Table]
    """The game before each move, and after the last."""
    moves: list[str]
    stand_ins: list[str | None]
    """For each move, the agent that made it in place of the seat's owner, if one did."""
    seated: list[tuple[str, Agent] | None]
    """For each seat, the label and the agent that played it at the end, unless a person did."""


def hint(table: Table, seat: int, names: list[str], label: str, adviser: Agent) -> dict[str, Any]:
    """Its random numbers are fixed, since any that came from the game's seed could tell something of that."""
    own = adviser.with_seed(0)
    advice = advice_of(
        own, table, seat, Budget(_HINT_WORLDS), np.random.default_rng(0), names, _HINT_MOVES, _HINT_PLAYOUTS
    )
    moves = [[move_label(each.move, names), each.probability, each.win_rate, each.error] for each in advice.moves]
    beliefs = [[sentence(subject)[:-1], list(shares.items())] for subject, shares in advice.beliefs.items()]
    return {"agent": label, "moves": moves, "beliefs": beliefs, "board": board_data(board_of(table, seat, names))}


def ending(game: FinishedGame, seat: int, names: list[str], label: str, adviser: Agent) -> dict[str, Any]:
    """Every card, who bluffed, how the hands looked, why the seat went out, and its decisions beside the adviser's."""
    own, camera, tables = adviser.with_seed(0), Camera(seat, names), iter(game.tables)
    table = next(tables)
    review: list[dict[str, Any]] = []
    why_out: list[str] = []
    onlooker, looks = Onlooker([each and each[1] for each in game.seated], adviser), []
    labels = {each[1].name: each[0] for each in ((label, adviser), *game.seated) if each}
    latest: list[str] = []
    origins: list[tuple[str, str | None]] = [("", None)] * table.event_count  # each event's turn or round, and stand-in
    for at, (move, stand_in) in enumerate(zip(game.moves, game.stand_ins, strict=True)):
        before = board_of(table, seat, names)
        if table.to_act == seat and stand_in is None and len(table.legal_moves()) > 1:
            review.append({"at": at} | _decision(table, before, move, own))
        looks.append({"stage": before.scene.stage, "latest": latest, "seats": onlooker.looks(table, move)})
        camera.skip_to(table)
        table, told = next(tables), len(origins)
        origins += [(before.scene.stage, stand_in)] * (table.event_count - told)
        latest = [line.text for line in lines_of(table.game, table.events(seat, first=told), before)]
        if before.alive[seat] and not table.alive[seat]:
            why_out = _why_out(table.game, before, camera.frames(table), table.events(seat, first=told))
    board = board_of(table, None, names)
    return _claims(table, origins, names) | {
        "board": board_data(board),
        "log": [line._asdict() for line in lines_of(table.game, table.events(), board, table.speech)],
        "bluff": board.scene.bluff,
        "why_out": why_out,
        "agent": label,
        "review": review,
        "looks": (heading := onlooker.heading(labels)) and heading | {"moves": looks},
    }


def _decision(table: Table, board: Board, move: str, adviser: Agent) -> dict[str, Any]:
    """The move that was played and the adviser's likeliest, each with the adviser's probability."""
    shares, played = adviser.frequencies_at(table), table.move_id(move)
    best = played if shares[played] == shares.max() else int(shares.argmax())
    pair = [[move_label(table.move_name(action), board.names), float(shares[action])] for action in (played, best)]
    return {"stage": board.scene.stage, "standing": sentence(board.scene.standing), "moves": pair}


def _why_out(game: Game, before: Board, frames: list[Frame], events: list[Event]) -> list[str]:
    """The showdown that put the seat out, or else the claim on the table and what the last move brought about."""
    scenes = [before.scene, *(frame.board.scene for frame in frames)]
    showdown = next((scene.outcome for scene in scenes if scene.outcome), ())
    opening = f"you went out in {before.scene.stage}" if before.scene.stage else "you went out"
    if showdown:
        return [sentence(text) for text in (opening, *showdown)]
    causes = list(takewhile(lambda event: (event.kind, event.seat) != ("out", before.viewer), events))
    lines = [line.text for line in lines_of(game, causes, before)]
    return [sentence(text) for text in (opening, before.scene.standing) if text] + lines


def _claims(table: Table, origins: list[tuple[str, str | None]], names: list[str]) -> dict[str, Any]:
    """Each seat's count of claims, and its bluffs. Those of a stand-in are kept apart from the owner's."""
    counts: Counter[tuple[int, str | None]] = Counter()
    bluffs: dict[tuple[int, str | None] | None, list[Any]] = defaultdict(list)
    for event, (when, stand_in) in zip(table.events(), origins, strict=True):
        if event.bluff is None or event.seat is None:
            continue
        counts[event.seat, stand_in] += 1
        if event.bluff:
            told = [stand_in if stand_in and at == event.seat else name for at, name in enumerate(names)]
            text = sentence(event_text(table.game, event._replace(bluff=None), told, table.options))
            bluffs[(event.seat, stand_in) if stand_in else None].append([event.seat, when, text])
    stand_ins = [
        {"seat": seat, "agent": agent, "claims": count, "bluffs": bluffs[seat, agent]}
        for (seat, agent), count in counts.items()
        if agent
    ]
    return {"claims": [counts[at, None] for at in range(len(names))], "bluffs": bluffs[None], "stand_ins": stand_ins}
