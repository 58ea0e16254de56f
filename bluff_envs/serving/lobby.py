"""All the server's tables: opening one, finding one, and bringing them back after a restart."""

import secrets
import time
from typing import Any

from bluff_envs.engine.table import Table
from bluff_envs.errors import BadInput, brief, one_line
from bluff_envs.serving import room as rooms
from bluff_envs.serving.catalogue import Catalogue
from bluff_envs.serving.limits import MAX_NAME, MAX_TABLES, Refusal
from bluff_envs.serving.record import Record, Seat
from bluff_envs.serving.room import Room
from bluff_envs.serving.store import Store, report
from bluff_envs.serving.threads import apart
from bluff_envs.viewing.lineup import PERSON

_IDLE, _IDLE_IN_A_GAME = 600, 86_400
"""Seconds after which a table may be closed to make room: between games, and in one."""


def person_name(given: object, otherwise: str) -> str:
    if not isinstance(given, str | None):
        raise Refusal(400, f"A name must be text, not {brief(given)}.")
    if len(name := one_line(given or "")) > MAX_NAME:
        raise Refusal(400, f"A name may have up to {MAX_NAME} characters. Give a shorter one.")
    return name or otherwise


class Lobby:
    def __init__(self, catalogue: Catalogue, store: Store) -> None:
        self.catalogue, self.store = catalogue, store
        self.rooms: dict[str, Room] = {}
        self._compiled: set[str] = set()

    def restore(self) -> None:
        for record in self.store.records():
            try:
                self.rooms[record.id] = room = Room(record, self.catalogue, self.store)
            except (ValueError, TypeError, Refusal) as error:
                report(f"Skipped the table {record.id}, and left its file: {error}")
            else:
                room.table.observe(0)
                room.go_on(restored=True)

    def find(self, key: str) -> Room:
        if key not in self.rooms:
            raise Refusal(404, "There is no such table. It may have been closed.")
        return self.rooms[key]

    def close(self, room: Room) -> None:
        room.close()
        del self.rooms[room.record.id]

    async def open(self, asked: dict[str, Any]) -> tuple[Room, str]:
        """A new table, and the token of its host, who takes the first seat for a person."""
        game, wanted = self.catalogue.game(asked.get("game")), asked.get("seats")
        if not isinstance(wanted, list) or len(wanted) not in game.players or PERSON not in wanted:
            sizes = f"{game.players[0]} to {game.players[-1]}"
            raise Refusal(
                400, f"seats must list {sizes} players, each an agent or {PERSON!r}, with a person among them."
            )
        try:
            chosen = {key: asked.get(key) for key in ("variant", "talk")}
            options: dict[str, Any] = game.check_options({"num_players": len(wanted), **chosen})
        except BadInput as error:
            raise Refusal(400, str(error)) from None
        seats = [Seat() if x == PERSON else Seat(agent=self.catalogue.agent(game, x).name, label=x) for x in wanted]
        host = wanted.index(PERSON)
        token = seats[host].take(person_name(asked.get("name"), "Host"))
        if game.id not in self._compiled:
            await apart(lambda: Table(game, **options).observe(0))
            self._compiled.add(game.id)
        self._make_room()
        key, seed = secrets.token_urlsafe(12), rooms.new_seed()
        record = Record(id=key, game=game.id, options=options, seats=seats, host=host, seed=seed)
        self.rooms[key] = room = Room(record, self.catalogue, self.store)
        room.go_on()
        return room, token

    def _make_room(self) -> None:
        def spare_since(room: Room) -> float:
            return room.used + (_IDLE_IN_A_GAME if room.record.moves and not room.record.scored else _IDLE)

        if len(self.rooms) >= MAX_TABLES:
            if spare_since(oldest := min(self.rooms.values(), key=spare_since)) > time.monotonic():
                raise Refusal(503, f"The server has its limit of {MAX_TABLES} tables. Close one, or try again later.")
            self.close(oldest)
