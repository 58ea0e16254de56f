"""A game as one viewer's run of frames, and a frame as the data that `table.js` draws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from bluff_envs.engine.game import Position
from bluff_envs.engine.scene import token_text
from bluff_envs.engine.table import Table
from bluff_envs.engine.text import SEAT_NAMES
from bluff_envs.viewing.board import Board, Line, board_at, lines_of, sentence


class Frame(NamedTuple):
    board: Board
    lines: list[Line]
    """What has happened since the frame before."""


class Camera:
    """Follows one game from one seat, or for None with every card shown."""

    def __init__(self, viewer: int | None, names: Sequence[str] = SEAT_NAMES) -> None:
        self._viewer, self._names = viewer, names
        self._position: Position | None = None
        self._told = self._heard = 0

    def skip_to(self, table: Table) -> None:
        self._position, self._told, self._heard = table.snapshot(self._viewer), table.event_count, len(table.speech)

    def frames(self, table: Table) -> list[Frame]:
        """For the table one move on: its frame, and before that a showdown's, if the move went past one."""
        game, before, events = table.game, self._position, table.events(self._viewer, first=self._told)
        speech, first = table.speech[self._heard :], self._told
        self.skip_to(table)
        assert self._position is not None
        board, frames = board_at(table, self._position, self._viewer, self._names), []
        if before and game.showdown and (found := game.showdown(before, self._position, events)):
            shown = replace(board_at(table, found[0], self._viewer, self._names), status="")
            frames.append(Frame(shown, lines_of(game, events[: found[1]], shown, speech, first)))
            events, speech = events[found[1] :], ()
        return [*frames, Frame(board, lines_of(game, events, board, speech, first))]


def board_data(board: Board) -> dict[str, Any]:
    scene = board.scene
    seats = [
        {
            "cards": [vars(face) for face in place.cards],
            "tokens": [[kind, count, token_text(kind, count)] for kind, count in place.tokens.items()],
            "remarks": place.remarks,
            "badge": board.badge(seat),
        }
        for seat, place in enumerate(scene.places)
    ]
    middle = {
        "title": board.title,
        "cards": [vars(face) for face in scene.centre],
        "facts": board.facts,
        "reminders": [*filter(None, [sentence(scene.count)]), *scene.reminders],
        "standing": "" if scene.outcome else sentence(scene.standing),
        "outcome": [sentence(text) for text in scene.outcome],
        "status": board.status,
    }
    return {"seats": seats, "middle": middle}
