"""All that a browser is sent about a table. Until the game is over, it comes from the view of one seat."""

import itertools
from typing import Any

from bluff_envs.serving.choices import grouped_moves
from bluff_envs.serving.room import Room
from bluff_envs.viewing.board import board_of, lines_of
from bluff_envs.viewing.frames import Camera, Frame, board_data

_MOST_MOVES = 20
"""The frames of so many moves go into one answer."""


def outline(room: Room, seat: int | None) -> dict[str, Any]:
    """What anyone who has the link may know, and for a seat also what it may do about the others."""
    record = room.record
    seats = [
        {
            "name": name,
            "person": place.is_owned,
            "free": place.is_free,
            "offered": place.offered,
            "agent": place.label if place.agent else None,
            "missing": place.agent is not None and room.agent_in(at) is None,
            "away": room.is_away(at),
            "wins": place.wins,
            "ready": place.ready,
            "yours_to_hand_over": seat is not None and room.may_hand_over(seat, at),
            "yours_to_invite_to": (may_invite := seat is not None and room.may_invite(seat, at)),
            "invitation": place.invitation if may_invite else None,
        }
        for at, (name, place) in enumerate(zip(record.names(seat), record.seats, strict=True))
    ]
    table = {"game": record.game, "options": record.options, "seats": seats, "host": record.host, "seat": seat}
    return table | {"number": record.number, "started": room.started, "to_act": room.table.to_act}


def state_of(room: Room, seat: int, number: int | None, at: int | None) -> dict[str, Any]:
    """For a browser that has the frames up to move `at` of game `number`. One that has none gets the log instead."""
    record, names = room.record, room.record.names(seat)
    made = len(record.moves)
    state = outline(room, seat) | {"stamp": room.stamp}
    if not room.started:
        return state
    fresh = number != record.number or at is None or not 0 <= at <= made
    first = at if at is not None and not fresh else made if number is None else 0
    camera, frames = Camera(seat, names), []
    tables = room.tables(first) if first < made else iter([room.table])
    table = next(tables)
    camera.skip_to(table)
    if fresh:
        board = board_of(table, seat, names)
        log = lines_of(room.game, table.events(seat), board, table.speech)
        frames.append(_frame_data(Frame(board, log)) | {"fresh": True})
    reached = first
    for table in itertools.islice(tables, _MOST_MOVES):
        frames += map(_frame_data, camera.frames(table))
        reached += 1
    state |= {"at": reached, "more": reached < made, "frames": frames, "over": reached == made and record.scored}
    if reached == made and table.to_act == seat and record.seats[seat].agent is None:
        state["moves"] = grouped_moves(table, board_of(table, seat, names).scene, names)
    return state | {"held": reached == made and table.to_act == seat and room.is_held}


def _frame_data(frame: Frame) -> dict[str, Any]:
    spoken = [number for number, line in enumerate(frame.lines) if line.spoken]
    return {"board": board_data(frame.board), "lines": [line.text for line in frame.lines], "spoken": spoken}


def stand_ins(room: Room) -> list[str | None]:
    """For each move, the label of the agent that made it in a seat that has an owner."""
    return [
        room.label_of(each.agent) if each.agent and room.record.seats[mover].is_owned else None
        for mover, each in room.played()
    ]
