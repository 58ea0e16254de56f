import contextlib
import math

import pytest
from starlette.testclient import TestClient

from bluff_envs.serving import limits, room
from bluff_envs.serving.app import make_app
from bluff_envs.serving.catalogue import Catalogue
from bluff_envs.serving.lobby import Lobby
from bluff_envs.serving.store import Store


class Visitor:
    """One browser's seat. `heard` keeps every answer that it got."""

    def __init__(self, client, granted):
        self.client, self.id, self.seat, self.heard = client, granted["id"], granted["seat"], []
        self.headers = {"Authorization": f"Bearer {granted['token']}"}

    def _send(self, method, route, **parts):
        answer = self.client.request(method, f"/api/tables/{self.id}/{route}", headers=self.headers, **parts)
        self.heard.append((route, answer.status_code, sorted(answer.headers.items()), answer.content))
        return answer

    def get(self, route, **query):
        return self._send("GET", route, params=query)

    def post(self, route, **body):
        return self._send("POST", route, json=body)

    def state(self):
        return self.get("state").json()

    def due(self):
        """The state, once this seat is to move or the game is over."""
        state = self.state()
        while not (state.get("moves") or state.get("over")):
            state = self.get("state", stamp=state["stamp"]).json()
        return state

    def move(self, move, state=None):
        state = state or self.state()
        return self.post("move", number=state["number"], at=state["at"], move=move)

    def play_on(self, moves=10**6):
        for _ in range(moves):
            if (state := self.due())["over"]:
                break
            assert self.move(state["moves"][-1]["choices"][0][0], state).status_code == 200


class Server:
    def __init__(self, client, lobby):
        self.client, self.lobby = client, lobby

    def open(self, *seats, game="coup-v0", **more):
        answer = self.client.post("/api/tables", json={"game": game, "seats": seats, **more})
        assert answer.status_code == 201, answer.text
        return Visitor(self.client, answer.json())

    def send_away(self, *visitors):
        for visitor in visitors:
            self.lobby.rooms[visitor.id]._seen[visitor.seat] = -math.inf

    def knock(self, host, **body):
        return self.client.post(f"/api/tables/{host.id}/join", json=body)

    def join(self, host, **body):
        return Visitor(self.client, self.knock(host, **body).json())


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts the app in this process, without a socket. Tests are quicker than people, so they get more requests."""
    monkeypatch.setattr(limits, "BURST", 10**6)
    monkeypatch.setattr(limits, "HOLD", 0)
    monkeypatch.setattr(room, "AWAY", 10**6)  # however long compiling takes

    @contextlib.contextmanager
    def serve(*agents, game=None, host="127.0.0.1", folder="served"):
        with contextlib.closing(Store(tmp_path / folder)) as store:
            lobby = Lobby(Catalogue(agents, game), store)
            with TestClient(
                make_app(lobby, host, ["tunnel.example", "Proxy.example:8443"]), "http://127.0.0.1:8765"
            ) as client:
                yield Server(client, lobby)

    return serve


@pytest.fixture
def server(serve):
    with serve() as running:
        yield running
