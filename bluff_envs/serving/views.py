"""All that a browser is sent about a table. Until the game is over, it comes from the view of one seat."""

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.table import Table
from bluff_envs.engine.text import event_text
from bluff_envs.search.name import Budget
from bluff_envs.serving.choices import grouped_moves, move_label
from bluff_envs.serving.room import Room
from bluff_envs.viewing.advice import advice_of
from bluff_envs.viewing.board import board_of, lines_of, sentence
from bluff_envs.viewing.frames import Camera, board_data

YOU = "you"
_NICKNAMES = ("Hare", "Fox", "Owl", "Bear", "Lynx", "Crow")
"""For the agents' seats, which are easier to tell apart by these than by copies of one long name."""
_MOST_MOVES = 20
"""The frames of so many moves go into one answer."""
_HINT_WORLDS, _HINT_PLAYOUTS, _HINT_MOVES = 1000, 300, 16


def names_at(room: Room, seat: int | None) -> list[str]:
    """Each seat's name, all different, with the viewer as "you"."""
    seats = zip(room.record.seats, _NICKNAMES, strict=False)
    wanted = [each.name or (f"Seat {at + 1}" if each.is_free else own) for at, (each, own) in enumerate(seats)]
    counts, names = Counter(name.lower() for name in wanted), []
    for at, name in enumerate(wanted):
        alike = counts[name.lower()] > 1 or name.lower() == YOU
        names.append(YOU if at == seat else f"{name} #{at + 1}" if alike else name)
    return names


def outline(room: Room, seat: int | None) -> dict[str, Any]:
    """What anyone who has the link may know."""
    record = room.record
    seats = [
        {
            "name": name,
            "person": place.key is not None,
            "free": place.is_free,
            "offered": place.offered,
            "agent": place.label if place.agent else None,
            "missing": place.agent is not None and room.agent_in(at) is None,
            "away": room.is_away(at),
            "wins": place.wins,
            "ready": at in room.ready,
            "yours_to_hand_over": seat is not None and room.may_hand_over(seat, at),
        }
        for at, (name, place) in enumerate(zip(names_at(room, seat), record.seats, strict=True))
    ]
    return {"game": record.game, "options": record.options, "seats": seats, "host": record.host, "seat": seat}


def state_of(room: Room, seat: int, number: int | None, at: int | None) -> dict[str, Any]:
    """For a browser that has the frames up to move `at` of game `number`. One that has none gets the log instead."""
    record, names = room.record, names_at(room, seat)
    made = len(record.moves)
    state = outline(room, seat) | {"stamp": room.stamp, "number": record.number, "started": room.started}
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
        log = [line.text for line in lines_of(room.game, table.events(seat), board)]
        frames.append({"board": board_data(board), "lines": log, "fresh": True})
    reached = first
    for table in itertools.islice(tables, _MOST_MOVES):
        for frame in camera.frames(table):
            lines = [line.text for line in frame.lines]
            frames.append({"board": board_data(frame.board), "lines": lines})
        reached += 1
    state |= {"at": reached, "more": reached < made, "frames": frames, "over": reached == made and record.scored}
    if reached == made and table.to_act == seat and record.seats[seat].agent is None:
        state["moves"] = grouped_moves(table, board_of(table, seat, names).scene, names)
    return state


def hint(table: Table, seat: int, names: list[str], label: str, adviser: Agent) -> dict[str, Any]:
    """Its random numbers are fixed, since any that came from the game's seed could tell something of that."""
    own = adviser.with_seed(0)
    advice = advice_of(
        own, table, seat, Budget(_HINT_WORLDS), np.random.default_rng(0), names, _HINT_MOVES, _HINT_PLAYOUTS
    )
    moves = [[move_label(each.move, names), each.probability, each.win_rate, each.error] for each in advice.moves]
    beliefs = [[sentence(subject)[:-1], list(chances.items())] for subject, chances in advice.beliefs.items()]
    return {"agent": label, "moves": moves, "beliefs": beliefs}


def ending(tables: Iterable[Table], moves: list[str], seat: int, names: list[str], label: str, adviser: Agent) -> Any:
    """For a game that is over: every card, each claim marked, and the seat's decisions beside the adviser's.

    `tables` has the game before each move and after the last.
    """
    own, review, told = adviser.with_seed(0), [], 0
    stages: dict[int, str] = {}
    for at, (table, move) in enumerate(zip(tables, [*moves, None], strict=True)):
        if any(event.bluff for event in table.events(first=told)):
            stages |= dict.fromkeys(range(told, table.event_count), board_of(table, None, names).scene.stage)
        told = table.event_count
        if move is not None and table.to_act == seat and len(table.legal_moves()) > 1:
            scene, seen = board_of(table, seat, names).scene, table.observe(seat, own.history)
            chances = own.action_frequencies(seen["observation"][None], seen["action_mask"][None])[0]
            played = table.move_id(move)
            best = played if chances[played] == chances.max() else int(chances.argmax())
            pair = [[move_label(table.move_name(action), names), float(chances[action])] for action in (played, best)]
            review.append({"at": at, "stage": scene.stage, "standing": sentence(scene.standing), "moves": pair})
    board, events = board_of(table, None, names), table.events()
    claims = Counter(event.seat for event in events if event.bluff is not None)
    bluffs = [
        [event.seat, stages.get(number, ""), sentence(event_text(table.game, event._replace(bluff=None), names))]
        for number, event in enumerate(events)
        if event.bluff
    ]
    return {
        "board": board_data(board),
        "log": [line._asdict() for line in lines_of(table.game, events, board)],
        "bluff": board.scene.bluff,
        "claims": [claims[each] for each in range(len(board.alive))],
        "bluffs": bluffs,
        "agent": label,
        "review": review,
    }
