import json
import shutil
import threading

import numpy as np
import pytest
from small_runs import ROOT

import bluff_envs
from bluff_envs.errors import BadInput
from bluff_envs.replays.storage import read_replays
from bluff_envs.serving import room
from bluff_envs.serving.store import Store


@pytest.mark.parametrize(
    ("game", "variant"), [("coup-v0", None), ("coyote-v0", "base"), ("coyote-v0", "trickster")], ids=str
)
def test_a_whole_game_ends_in_a_review_a_replay_and_a_rematch(server, tmp_path, game, variant):
    me = server.open("human", "champion-v1", "honest", game=game, variant=variant)
    me.due()
    hint = me.get("hint").json()
    assert hint["agent"] == "champion-v1" and hint["beliefs"] and 0.5 < sum(row[1] for row in hint["moves"]) < 1.001
    me.play_on()
    (saved,) = read_replays(server.lobby.store.games)
    assert json.loads(me.get("replay").text) == saved.to_json()
    assert saved.agents == ["human", "champion-v1", "honest"]
    assert "<title>A game of" in me.get("replay-page").text
    ending, claims = me.get("ending").json(), [claim for made in saved.claims for claim in made]
    assert [seat for seat, *_ in ending["bluffs"]] == [claim["seat"] for claim in claims if claim["bluff"]]
    assert {saved.seats[row["at"]] for row in ending["review"]} == {0}
    bluff_envs.dataset(server.lobby.store.games, tmp_path / "data.npz")
    assert len(np.load(tmp_path / "data.npz")["action"]) == len(saved.moves)
    for _ in range(2):  # the second is a double click
        assert me.post("rematch", number=1).status_code == 200
    state = me.state()
    assert (state["number"], state["over"]) == (2, False)
    assert [seat["wins"] for seat in state["seats"]] == [int(seat == saved.result["winner"]) for seat in range(3)]


def test_a_browser_gets_every_frame_and_a_showdown_before_each_new_deal(server):
    me = server.open("human", "honest", "honest", game="coyote-v0")
    me.play_on()
    frames, state = [], {"number": 0, "at": 0, "more": True}
    while state["more"]:
        state = me.get("state", number=state["number"], at=state["at"]).json()
        frames += state["frames"]
    events = list(next(read_replays(server.lobby.store.games)).tables())[-1].events()
    showdowns = {frame["board"]["middle"]["title"] for frame in frames if frame["board"]["middle"]["outcome"]}
    assert len(showdowns) == sum(event.kind == "total" for event in events)


def test_bluffs_are_marked_by_the_rules(server, monkeypatch):
    seed = next(seed for seed in range(99) if bluff_envs.Table("coup", 2, seed).to_act == 0)
    monkeypatch.setattr(room, "new_seed", lambda: seed)
    table, me = bluff_envs.Table("coup", 2, seed), server.open("human", "honest")
    claims = {"tax": "duke", "exchange": "ambassador", "steal player_1": "captain"}
    expected = {str(table.move_id(move)): card not in table.snapshot()["hands"][0] for move, card in claims.items()}
    assert me.get("bluffs").json() == expected


def test_a_move_is_played_once_and_only_by_its_seat(server):
    host = server.open("human", "human", name="Host")
    assert host.post("move", number=1, at=0, move=0).status_code == 409  # a seat is still free
    friend = server.join(host)
    mover, other = (host, friend) if host.state().get("moves") else (friend, host)
    state = mover.state()
    assert [other.move(0).status_code, mover.move(19).status_code, mover.move(10**6).status_code] == [409, 400, 400]
    assert [mover.move(0, state).status_code, other.move(0).status_code] == [200, 200]
    assert mover.move(0, state).status_code == 409
    assert mover.state()["at"] == 2
    assert server.client.post(f"/api/tables/{host.id}/join", json={}).status_code == 409


def test_the_host_hands_a_seat_to_an_agent_and_its_player_takes_it_back(server):
    host = server.open("human", "human")
    friend = server.join(host)
    assert friend.post("hand-over", seat=0, agent="honest").status_code == 403
    assert host.post("hand-over", seat=1, agent="honest").status_code == 200
    assert host.due()["seats"][1]["agent"] == "honest"
    assert host.post("hand-over", seat=1, agent=None).status_code == 403
    assert friend.post("hand-over", seat=1, agent=None).status_code == 200
    assert host.state()["seats"][1]["agent"] is None
    assert [friend.post("close").status_code, host.post("close").status_code] == [403, 200]
    assert friend.get("state").status_code == 404


def test_a_rematch_waits_for_everyone_who_is_here(server):
    host = server.open("human", "human")
    friend = server.join(host)
    host.post("hand-over", seat=1, agent="random")
    host.play_on()
    friend.post("hand-over", seat=1, agent=None)
    host.post("rematch", number=1)
    assert friend.get("ending").status_code == 200 and friend.state()["seats"][0]["ready"]
    friend.post("rematch", number=1)
    assert host.state()["number"] == 2
    assert next(read_replays(server.lobby.store.games)).agents == ["human", "random"]


def test_a_friend_who_is_away_holds_up_no_rematch_and_can_be_invited_again(server):
    host = server.open("human", "human")
    friend = server.join(host)
    for _ in range(2):
        (host if host.state().get("moves") else friend).move(0)
    assert host.post("offer", seat=1).status_code == 403
    host.post("hand-over", seat=1, agent="random")
    host.play_on()
    saved = next(read_replays(server.lobby.store.games))
    assert saved.agents[1] == "human and random"
    assert [x.note for x, seat in zip(saved.moves, saved.seats, strict=True) if seat][:2] == [
        "played by human",
        "played by random",
    ]
    friend.post("hand-over", seat=1, agent=None)
    host.post("rematch", number=1)
    server.lobby.rooms[host.id]._seen[1] -= 60
    assert host.state()["number"] == 2
    assert host.post("offer", seat=1).status_code == 200
    assert (server.join(host).state()["seat"], friend.get("state").status_code) == (1, 401)


def test_games_go_on_after_a_restart_and_a_damaged_table_harms_no_other(serve, tmp_path, capsys):
    with serve() as first:
        me = first.open("human", "honest", "honest")
        me.play_on(1)
        before = me.due()
    (tmp_path / "served" / "tables" / "damaged-one.json").write_text('{"format": "bluff_envs.ta')
    with serve() as second:
        me.client = second.client
        assert me.state() | {"stamp": 0} == before | {"stamp": 0}
        me.play_on()
    assert "damaged-one.json: it is damaged" in capsys.readouterr().err
    # A kill between adding the replay and noting that: the game is not added twice.
    file = tmp_path / "served" / "tables" / f"{me.id}.json"
    file.write_text(file.read_text().replace('"scored":true', '"scored":false'))
    with serve() as third:
        assert len(list(read_replays(third.lobby.store.games))) == 1


def test_a_stored_table_of_version_1_opens_and_loads_no_agent_that_it_names(serve, tmp_path):
    (tmp_path / "served" / "tables").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "samples" / "table_v1.json", tmp_path / "served" / "tables" / "sample-table.json")
    with serve() as server:
        state = server.client.get("/api/tables/sample-table/state", headers={"Authorization": "Bearer sample"}).json()
    assert (state["at"], state["number"], state["seats"][0]["wins"]) == (1, 2, 1)
    assert [seat["missing"] for seat in state["seats"]] == [False, False, True]


def test_two_servers_never_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stores = [Store(), Store()]
    assert [store.folder.name for store in stores] == ["serve", "serve-2"]
    with pytest.raises(BadInput, match="Another server"):
        Store("runs/serve")
    for store in stores:
        store.close()


def test_an_agent_that_hangs_or_fails_stalls_no_table(serve, capsys):
    let_go, asked = threading.Event(), threading.Event()

    class Hangs:
        def choose(self, view):
            asked.set()
            let_go.wait()

    class Fails:
        def choose(self, view):
            raise KeyError(f"secret {view.snapshot()}")

    with serve(Hangs, Fails) as server:
        stuck = server.open("human", "Hangs")
        if stuck.state().get("moves"):
            stuck.move(0)
        asked.wait()
        other = server.open("human", "Fails")
        other.play_on()
        stuck.post("hand-over", seat=1, agent="honest")
        stuck.play_on()
        let_go.set()
    assert "secret" in capsys.readouterr().err
    assert not any(b"secret" in body for *_, body in other.heard)


def test_a_users_game_is_playable(serve, kuhn):
    with serve(game="kuhn") as server:
        me = server.open("human", "random", game="kuhn-v0")
        assert [group["name"] for group in me.due()["moves"]] == ["pass", "bet"]
        assert me.get("hint").json()["beliefs"] and me.get("bluffs").json() == {}
        me.play_on()
        assert me.get("ending").json()["review"]
