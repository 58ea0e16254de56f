import itertools
import json

import pytest

import bluff_envs
from bluff_envs.serving import limits, lobby, room, views

ROUTES = ["state", "bluffs", "hint", "ending", "replay", "replay-page"]


def paired_seeds(game, players, options):
    """Two seeds whose deals look the same from seat 0, and differ in what it cannot see."""
    seen = {}
    for seed in itertools.count():
        table = bluff_envs.Table(game, players, seed, **options)
        other, cards = seen.setdefault(table.info_key(0), (seed, table.snapshot()))
        if table.to_act == 1 and all(cards[key] != table.snapshot()[key] for key in ("hands", "cards") if key in cards):
            return other, seed


def heard_by_seat_0(server, monkeypatch, game, options, seed, moves):
    monkeypatch.setattr(room, "new_seed", lambda: seed)
    counter = itertools.count()
    monkeypatch.setattr(room.secrets, "token_hex", lambda size: f"{next(counter):08}")
    me = server.open("human", "human", "human", game=game, **options)
    visitors, table = [me, server.join(me), server.join(me)], bluff_envs.Table(game, 3, seed, **options)
    for made, move in enumerate(moves):
        action = table.move_id(table.legal_moves()[-1] if move is None else move)
        assert visitors[table.to_act].post("move", number=1, at=made, move=action).status_code == 200
        table.play(action)
        me.get("state", number=1, at=made)
        for route in ROUTES[:2] + ROUTES[3:] + ["hint"] * (made % 3 == 2):
            me.get(route)
        me.post("move", number=1, at=made + 1, move=table.game.noop)
        me.post("rematch", number=1)
    return me.heard


GAMES = [
    ("coup-v0", {}, ["exchange", "pass", "pass", None, None, "tax", "pass", "pass", "income", "foreign_aid"]),
    ("coyote-v0", {"variant": "trickster"}, ["bid 3", "peek", "bid 9", "bid 12", "bid 13", "challenge"]),
]


@pytest.mark.parametrize(("game", "options", "moves"), GAMES, ids=["coup", "coyote"])
def test_a_seat_is_sent_the_same_bytes_in_worlds_that_it_cannot_tell_apart(server, monkeypatch, game, options, moves):
    seeds = paired_seeds(game, 3, options)
    first, second = (heard_by_seat_0(server, monkeypatch, game, options, seed, moves) for seed in seeds)
    assert first == second
    assert {status for _, status, *_ in first} == {200, 400, 409}
    # The check can fail.
    camera = views.Camera
    monkeypatch.setattr(views, "Camera", lambda seat, names: camera(None, names))
    first, second = (heard_by_seat_0(server, monkeypatch, game, options, seed, moves[:1]) for seed in seeds)
    assert first != second


def test_a_seat_needs_its_own_token(server):
    me, other = server.open("human", "honest"), server.open("human", "honest")
    for headers in ({}, {"Authorization": "Bearer "}, other.headers):
        assert {server.client.get(f"/api/tables/{me.id}/{x}", headers=headers).status_code for x in ROUTES} == {401}
    stored = (server.lobby.store.folder / "tables" / f"{me.id}.json").read_text()
    assert me.headers["Authorization"].split()[1] not in stored


@pytest.mark.parametrize(
    ("host", "headers", "status"),
    [
        ("127.0.0.1", {"Host": "localhost:8765", "Origin": "http://localhost:8765"}, 200),
        ("127.0.0.1", {"Host": "[::1]:8765"}, 200),
        ("127.0.0.1", {"Host": "tunnel.example", "Origin": "https://tunnel.example"}, 200),
        ("127.0.0.1", {"Origin": "https://tunnel.example"}, 200),
        ("127.0.0.1", {"Host": "proxy.example", "Origin": "https://proxy.example:8443"}, 200),
        ("127.0.0.1", {"Origin": "https://tunnel.example.other.example"}, 403),
        ("127.0.0.1", {"Host": "other.example:8765"}, 403),
        ("127.0.0.1", {"Host": "other.example@localhost"}, 403),
        ("127.0.0.1", {"Host": "192.0.2.7:8765"}, 403),
        ("127.0.0.1", {"Origin": "http://127.0.0.1:8766"}, 403),
        ("127.0.0.1", {"Origin": "null"}, 403),
        ("0.0.0.0", {"Host": "192.0.2.7:8765"}, 200),
        ("0.0.0.0", {"Host": "other.example:8765"}, 403),
    ],
)
def test_host_and_origin_are_checked(serve, host, headers, status):
    with serve(host=host) as server:
        answer = server.client.get("/", headers=headers)
    assert answer.status_code == status
    assert "default-src 'self'" in answer.headers["content-security-policy"]


def test_a_browser_cannot_name_a_path_or_code(server):
    named = ["bluff_envs/agents/pretrained/coup.safetensors", "os:getcwd", "champion+search", "style", None, ["honest"]]
    for agent in named:
        answer = server.client.post("/api/tables", json={"game": "coup-v0", "seats": ["human", agent]})
        assert answer.status_code == 400 and "Choose from: champion-v2, champion-v1, pretrained, expert" in answer.text
    assert server.client.post("/api/tables", json={"game": "examples/kuhn.py:KUHN"}).status_code == 400
    assert server.client.get("/..%2Fapp.py").status_code == 404


def test_odd_bodies_are_refused_with_a_reason(server):
    me, headers = server.open("human", "human"), {"Content-Type": "application/json"}
    odd = [None, True, -1, 2.5, 10**30, "", "\ud800", [], {}]
    sound = {"game": "coup-v0", "seats": ["human", "honest"], "variant": "base", "name": "a"}
    for key, value in itertools.product(sound, odd):
        answer = server.client.post("/api/tables", content=json.dumps(sound | {key: value}), headers=headers)
        assert answer.status_code == 201 or (answer.status_code == 400 and answer.json()["error"])
    for route, key, value in itertools.product(
        ("move", "hand-over", "rematch", "hold"), ("seat", "number", "move"), odd[:6]
    ):
        assert me.post(route, **{"seat": 1, "number": 1, "at": 0, "move": 0, key: value}).status_code in (400, 403, 409)
    for value in odd[1:]:
        answer = server.client.post(
            f"/api/tables/{me.id}/join", content=json.dumps({"invitation": value}), headers=headers
        )
        assert answer.status_code in (400, 409)
    for content, status in [("[" * 4000, 400), ("x" * 5000, 413), (iter([b"x" * 3000] * 2), 413)]:
        assert server.client.post("/api/tables", content=content, headers=headers).status_code == status
    assert server.client.post("/api/tables", content="{}").status_code == 415


def test_names_are_one_line_and_told_apart(server):
    host = server.open("human", "human", "human", "honest", name=" <b>Fox\u202e\n{0} ")
    server.join(host, name="you")
    last = server.join(host, name="bear")
    assert [seat["name"] for seat in last.state()["seats"]] == ["<b>Fox {0}", "you #2", "you", "Bear #4"]
    assert "up to 24" in server.client.post(f"/api/tables/{host.id}/join", json={"name": "x" * 25}).text


def test_a_name_keeps_its_joiners_but_cannot_hide_behind_them(server):
    persian = "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627 \u0647\u200d"
    host = server.open("human", "human", "human", "human", name=persian)
    *_, last = (server.join(host, name=name) for name in ("you\u200d", "\u200d \u200c", "last"))
    assert [seat["name"] for seat in last.state()["seats"]] == [persian, "you\u200d #2", "Guest", "you"]


def test_tables_and_requests_have_limits(serve, monkeypatch):
    monkeypatch.setattr(lobby, "MAX_TABLES", 2)
    monkeypatch.setattr(limits, "BURST", 5)
    monkeypatch.setattr(limits, "RATE", 1e-9)
    with serve() as server:
        first, second = server.open("human", "human"), server.open("human", "human")
        assert [first.get("state").status_code for _ in range(6)] == [200] * 5 + [429]
        assert second.get("state").status_code == 200
        answer = server.client.post("/api/tables", json={"game": "coup-v0", "seats": ["human", "human"]})
        assert answer.status_code == 503 and "limit of 2 tables" in answer.text
        server.lobby.rooms[second.id].used -= 3600
        server.open("human", "human")
        assert second.get("state").status_code == 404
