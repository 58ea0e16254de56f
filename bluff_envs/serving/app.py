"""The routes. `docs/reference/watching.md` lists them."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Sequence
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from bluff_envs.agents.agent import Agent
from bluff_envs.engine.talk import check_speech
from bluff_envs.errors import BadInput, brief, real_number, switch, whole_number
from bluff_envs.replays.storage import line_of
from bluff_envs.serving import limits, review, views
from bluff_envs.serving.choices import bluff_probabilities
from bluff_envs.serving.guard import Guard, refused
from bluff_envs.serving.limits import RateLimit, Refusal
from bluff_envs.serving.lobby import Lobby, person_name
from bluff_envs.serving.room import Room
from bluff_envs.serving.threads import apart
from bluff_envs.viewing.page import page, source

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_THINKERS = 2
"""Hints and reviews that are worked out at once."""
_LARGEST = 2**31
_RETRY_SECONDS = 5
"""How often the server tries again to save what it could not."""
_NO_SEAT = "You hold no seat at this table. If you did, someone has opened an invitation to it."


def _static() -> dict[str, str]:
    own = {file.name: file.read_text(encoding="utf-8") for file in (files(__package__) / "static").iterdir()}
    return own | {name: source(name) for name in ("table.css", "table.js")}


def _whole(given: Any, key: str, high: int = _LARGEST) -> int:
    value = given.get(key)
    return whole_number(
        key, int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 11 else value, 0, high
    )


def _token(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


async def _body(request: Request) -> dict[str, Any]:
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise Refusal(415, "Send JSON, with the Content-Type application/json.")
    too_large = Refusal(413, f"A request may hold up to {limits.MAX_BODY:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limits.MAX_BODY:
        raise too_large
    data = b""
    async for chunk in request.stream():
        if len(data := data + chunk) > limits.MAX_BODY:
            raise too_large
    try:
        given = json.loads(data)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise Refusal(400, "The request must hold one JSON object.")
    return given


class Routes:
    def __init__(self, lobby: Lobby, link: str | None) -> None:
        self._lobby, self._link, self._static = lobby, link, _static()
        self._seats = RateLimit(limits.RATE, limits.BURST)
        self._addresses = RateLimit(limits.ADDRESS_RATE, limits.ADDRESS_BURST)
        self._compiled: set[str] = set()
        self._thinkers = asyncio.Semaphore(_THINKERS)

    def _from_anyone(self, request: Request) -> None:
        self._addresses.spend(request.client and request.client.host)

    def _seated(self, request: Request) -> tuple[Room, int]:
        room = self._lobby.rooms.get(request.path_params["id"])
        seat = None if room is None else room.seat_of(_token(request))
        if room is None or seat is None:
            self._from_anyone(request)
            self._lobby.find(request.path_params["id"])
            raise Refusal(401, _NO_SEAT)
        self._seats.spend((room.record.id, seat))
        room.note_request(seat)
        return room, seat

    def _check_still_seated(self, request: Request, room: Room, seat: int) -> None:
        """While a request waits, the table may close, or the seat may get a new owner."""
        if self._lobby.find(room.record.id).seat_of(_token(request)) != seat:
            raise Refusal(401, _NO_SEAT)

    async def _posted(self, request: Request) -> tuple[Room, int, dict[str, Any]]:
        room, seat = self._seated(request)
        given = await _body(request)
        self._check_still_seated(request, room, seat)
        return room, seat, given

    def _state(self, room: Room, seat: int, number: int | None, at: int | None) -> Response:
        """A move's answer and the seat's standing request ask for the same, so the last answer is kept."""
        key = room.stamp, number, at, [room.is_away(each) for each in range(len(room.record.seats))]
        if room.answers.get(seat, (None,))[0] != key:
            room.answers[seat] = key, JSONResponse(views.state_of(room, seat, number, at)).body
        return Response(room.answers[seat][1], media_type="application/json")

    async def file(self, request: Request) -> Response:
        self._from_anyone(request)
        name = request.path_params.get("name", "index.html")
        if name not in self._static:
            raise Refusal(404, f"There is no page {brief(name)}.")
        return Response(self._static[name], media_type=_TYPES[name.rpartition(".")[2]])

    async def games(self, request: Request) -> Response:
        self._from_anyone(request)
        return JSONResponse({"games": self._lobby.catalogue.listing(), "link": self._link})

    async def open(self, request: Request) -> Response:
        self._from_anyone(request)
        room, token = await self._lobby.open(await _body(request))
        return JSONResponse({"id": room.record.id, "seat": room.record.host, "token": token}, 201)

    async def outline(self, request: Request) -> Response:
        self._from_anyone(request)
        room = self._lobby.find(request.path_params["id"])
        try:
            open_seat = room.seat_for(request.query_params.get("invitation"))
        except Refusal:
            open_seat = None
        return JSONResponse(views.outline(room, room.seat_of(_token(request))) | {"open_seat": open_seat})

    async def join(self, request: Request) -> Response:
        self._from_anyone(request)
        given = await _body(request)
        name, invitation = person_name(given.get("name"), ""), given.get("invitation")
        if not isinstance(invitation, str | None):
            raise Refusal(400, f"An invitation must be text, not {brief(invitation)}.")
        seat, token = self._lobby.find(request.path_params["id"]).join(name, invitation)
        return JSONResponse({"id": request.path_params["id"], "seat": seat, "token": token})

    async def state(self, request: Request) -> Response:
        room, seat = self._seated(request)
        asked = request.query_params
        number, at = (_whole(asked, key) if key in asked else None for key in ("number", "at"))
        if asked.get("stamp") == room.stamp:
            with room.listening(seat) as change:
                await _first_of(change.wait(), _gone(request), _someone_comes_or_goes(room))
        self._check_still_seated(request, room, seat)
        if room.all_are_ready:  # whoever held the rematch up has gone
            room.go_on()
        return self._state(room, seat, number, at)

    async def move(self, request: Request) -> Response:
        room, seat, given = await self._posted(request)
        number, at = _whole(given, "number"), _whole(given, "at")
        say = None if given.get("say") is None else check_speech(given["say"]) or None
        room.move(seat, number, at, _whole(given, "move"), say)
        return self._state(room, seat, number, at)

    async def hand_over(self, request: Request) -> Response:
        room, seat, given = await self._posted(request)
        room.hand_over(seat, _whole(given, "seat", len(room.record.seats) - 1), given.get("agent"))
        return JSONResponse({})

    async def offer(self, request: Request) -> Response:
        room, seat, given = await self._posted(request)
        other, private = _whole(given, "seat", len(room.record.seats) - 1), given.get("private", False)
        return JSONResponse({"invitation": room.invite(seat, other, switch("private", private))})

    async def hold(self, request: Request) -> Response:
        room, seat, given = await self._posted(request)
        seconds = real_number("seconds", given.get("seconds"), 0, limits.LONGEST_HOLD)
        room.hold(seat, _whole(given, "number"), _whole(given, "at"), seconds)
        return JSONResponse({})

    async def rematch(self, request: Request) -> Response:
        room, seat, given = await self._posted(request)
        room.rematch(seat, _whole(given, "number"))
        return JSONResponse({})

    async def close(self, request: Request) -> Response:
        room, seat, _ = await self._posted(request)
        if seat != room.record.host:
            raise Refusal(403, "Only the host can close a table.")
        self._lobby.close(room)
        return JSONResponse({})

    async def bluffs(self, request: Request) -> Response:
        room, seat = self._seated(request)
        if not room.started or room.table.to_act != seat:
            raise Refusal(409, "It is not your move.")
        if room.game.id in self._compiled:  # then it is quicker than starting a thread
            return JSONResponse(bluff_probabilities(room.table, seat))
        probabilities = await apart(bluff_probabilities, room.table.clone(), seat)
        self._compiled.add(room.game.id)
        return JSONResponse(probabilities)

    async def hint(self, request: Request) -> Response:
        room, seat = self._seated(request)
        if not room.started:
            raise Refusal(409, "The game has not started.")
        made = len(room.record.moves)
        at = _whole(request.query_params, "at", made) if "at" in request.query_params else made
        table, adviser = next(room.tables(at)), self._lobby.catalogue.adviser(room.game)
        return await self._think(room, seat, at, review.hint, table, seat, room.record.names(seat), *adviser)

    async def ending(self, request: Request) -> Response:
        room, seat = self._over(request)
        moves, names = [each.move for each in room.record.moves], room.record.names(seat)
        game = review.FinishedGame(room.tables(0), moves, views.stand_ins(room), _seated_agents(room))
        adviser = self._lobby.catalogue.adviser(room.game)
        return await self._think(room, seat, -1, review.ending, game, seat, names, *adviser)

    async def replay(self, request: Request) -> Response:
        room, _ = self._over(request)
        return Response(line_of(room.replay()), media_type="application/jsonl")

    async def replay_page(self, request: Request) -> Response:
        room, _ = self._over(request)
        replay, names = room.replay(), room.record.names()
        labels = [" and ".join(map(room.label_of, players)) for players in room.players()]
        seated = [room.agent_in(seat) for seat in range(len(names))]
        _, adviser = self._lobby.catalogue.adviser(room.game)
        caption = f"{room.game.shown_name}, game {room.record.number} at its table."
        async with self._thinkers:
            return Response(
                await apart(page, replay.tables(), replay.moves, labels, seated, [], caption, names, adviser),
                media_type="text/plain",
            )

    def _over(self, request: Request) -> tuple[Room, int]:
        room, seat = self._seated(request)
        if not room.record.scored:
            raise Refusal(409, "That is there once the game is over.")
        return room, seat

    async def _think(self, room: Room, seat: int, about: int, work: Any, *arguments: Any) -> Response:
        """A seat has one such piece of work at a time, and asking again for the same one costs nothing."""

        async def in_turn() -> Any:
            async with self._thinkers:
                return await apart(work, *arguments)

        key, (asked, task) = (room.record.number, about), room.hints.get(seat, (None, None))
        if task is None or asked != key:
            if task is not None and not task.done():
                await asyncio.wait([task])
                return await self._think(room, seat, about, work, *arguments)
            room.hints[seat] = key, (task := asyncio.ensure_future(in_turn()))
        try:
            return JSONResponse(await asyncio.shield(task))
        except BadInput:  # an agent's own words
            room.hints.pop(seat, None)  # so that asking again tries again
            raise Refusal(500, "The agent could not work this out.") from None


def _seated_agents(room: Room) -> list[tuple[str, Agent] | None]:
    agents = map(room.agent_in, range(len(room.record.seats)))
    return [(room.label_of(agent.name), agent) if agent else None for agent in agents]


async def _first_of(*waits: Any) -> None:
    tasks = [asyncio.ensure_future(each) for each in waits]
    try:
        await asyncio.wait(tasks, timeout=limits.WAIT, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()


async def _gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def _someone_comes_or_goes(room: Room) -> None:
    seats = range(len(room.record.seats))
    away = [room.is_away(seat) for seat in seats]
    while away == [room.is_away(seat) for seat in seats]:
        await asyncio.sleep(1)


async def _keep_saving(lobby: Lobby) -> None:
    while True:
        await asyncio.sleep(_RETRY_SECONDS)
        lobby.store.flush()


async def _refuse(request: Request, error: Any) -> Response:
    if isinstance(error, HTTPException):
        return refused(Refusal(error.status_code, f"{error.detail}."))
    return refused(error if isinstance(error, Refusal) else Refusal(400, str(error)))


def make_app(lobby: Lobby, host: str, names: Sequence[str] = (), link: str | None = None) -> ASGIApp:
    """`host` is where it listens, `names` are more that it answers to, and `link` is its address for friends."""
    own, table = Routes(lobby, link), "/api/tables/{id}"
    read = {"state": own.state, "bluffs": own.bluffs, "hint": own.hint, "ending": own.ending}
    read |= {"replay": own.replay, "replay-page": own.replay_page}
    posted = {"join": own.join, "move": own.move, "hand-over": own.hand_over}
    posted |= {"offer": own.offer, "hold": own.hold, "rematch": own.rematch, "close": own.close}
    routes = [
        *(Route(f"{table}/{name}", route) for name, route in read.items()),
        *(Route(f"{table}/{name}", route, methods=["POST"]) for name, route in posted.items()),
        Route(table, own.outline),
        Route("/api/tables", own.open, methods=["POST"]),
        Route("/api/games", own.games),
        Route("/", own.file),
        Route("/{name}", own.file),
    ]

    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        lobby.restore()
        retrying = asyncio.create_task(_keep_saving(lobby))
        yield
        retrying.cancel()

    errors = dict.fromkeys((Refusal, BadInput, HTTPException, ClientDisconnect), _refuse)
    return Guard(Starlette(routes=routes, exception_handlers=errors, lifespan=lifespan), host, names)  # type: ignore[arg-type]
