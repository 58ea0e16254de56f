import errno
import json
import re
import shutil
import threading
import time

import numpy as np
import pytest
from mock_server import any_move
from small_runs import ROOT

import bluff_envs
from bluff_envs.errors import BadInput
from bluff_envs.replays.storage import read_replays
from bluff_envs.serving import app, room, store
from bluff_envs.serving.store import Store
from bluff_envs.viewing.board import board_of


@pytest.mark.parametrize(
    ("game", "variant"), [("coup-v0", None), ("coyote-v0", "base"), ("coyote-v0", "trickster")], ids=str
)
def test_a_whole_game_ends_in_a_review_a_replay_and_a_rematch(server, tmp_path, game, variant):
    me = server.open("human", "champion-v1", "honest", game=game, variant=variant)
    me.due()
    hint = me.get("hint").json()
    assert hint["agent"] == "champion-v2" and hint["beliefs"] and 0.5 < sum(row[1] for row in hint["moves"]) < 1.001
    me.play_on()
    (saved,) = read_replays(server.lobby.store.games)
    assert json.loads(me.get("replay").text) == saved.to_json()
    assert (saved.agents, saved.names) == (["human", "champion-v1", "honest"], ["Host", "Fox", "Owl"])
    page = me.get("replay-page").text
    assert "<title>A game of" in page and '"names":["Host","Fox","Owl"]' in page and not re.search(r"player_\d", page)
    ending, claims = me.get("ending").json(), [claim for made in saved.claims for claim in made]
    assert [seat for seat, *_ in ending["bluffs"]] == [claim["seat"] for claim in claims if claim["bluff"]]
    assert {saved.seats[row["at"]] for row in ending["review"]} == {0}
    assert ending["looks"]["models"] == ["champion-v2", "champion-v1", "honest"]
    assert len(ending["looks"]["moves"]) == len(saved.moves) and '"models":["champion-v2","champion-v1",' in page
    assert bool(ending["why_out"]) == (saved.result["winner"] != 0) and "You went out." not in ending["why_out"]
    bluff_envs.dataset(server.lobby.store.games, tmp_path / "data.npz")
    assert len(np.load(tmp_path / "data.npz")["action"]) == len(saved.moves)
    for _ in range(2):  # the second is a double click
        assert me.post("rematch", number=1).status_code == 200
    state = me.state()
    assert (state["number"], state["over"]) == (2, False)
    assert [seat["wins"] for seat in state["seats"]] == [int(seat == saved.result["winner"]) for seat in range(3)]


def test_the_end_says_why_a_seat_went_out_and_a_review_has_the_table_at_each_move(server, monkeypatch):
    monkeypatch.setattr(room, "new_seed", lambda: 1)
    me = server.open("human", "honest", "honest", game="coyote-v0")
    first = me.due()
    while not (state := me.due())["over"]:
        me.move(state["moves"][0]["choices"][-1][0], state)  # the highest bid there is
    why = " ".join(me.get("ending").json()["why_out"])
    assert re.fullmatch(
        r"You went out in round \d+\. The total is .* below the bid of 80, so you lost the round\.", why
    )
    assert me.get("hint", at=first["at"]).json()["board"] == first["frames"][0]["board"]


def test_prompts_name_the_players_of_a_guess_and_offer_only_a_peek_that_is_legal():
    names, rng, met = ["Ann", "Bob", "Cat"], np.random.default_rng(0), set()
    for seed in range(5):
        table = bluff_envs.Table("coyote", 3, seed, variant="trickster")
        while table.to_act is not None:
            board, legal, position = board_of(table, table.to_act, names), table.legal_moves(), table.snapshot()
            if position["phase"] == "after_coyote":
                met.add("peek" in legal)
                assert ("peek" in board.status) == ("peek" in legal)
            for role in ("bidder", "challenger") if position["phase"] == "point" else ():
                met.add(role)
                assert names[position[role]] in board.status
                assert names[position[role]] in board.scene.move_help[f"point {role}"]
            table.play(next((x for x in ("coyote", "peek") if x in legal), None) or rng.choice([legal[0], legal[-1]]))
    assert met == {True, False, "bidder", "challenger"}


def test_the_pages_rules_spell_moves_as_its_buttons_do(server):
    rules = server.client.get("/api/games").json()["games"][0]["page_rules"]
    assert "foreign aid" in rules and "_" not in rules and "player k" not in rules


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


def test_games_go_on_after_a_restart_and_a_damaged_table_harms_no_other(serve, tmp_path, capsys):
    with serve() as first:
        me = first.open("human", "honest", "honest")
        me.play_on(1)
        before = me.due()
    (tmp_path / "served" / "tables" / "damaged-one.json").write_text('{"format": "bluff_envs.ta')
    (killed := tmp_path / "served" / "tables" / f".{me.id}.json.0123abcd.partial").touch()
    with serve() as second:
        me.client = second.client
        assert not killed.exists()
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
    assert json.loads((tmp_path / "served" / "tables" / "sample-table.json").read_text())["version"] == 2
    assert [seat["missing"] for seat in state["seats"]] == [False, False, True]


def test_a_stored_table_of_version_2_keeps_its_invitation_and_its_request_for_a_rematch(serve, tmp_path):
    (tmp_path / "served" / "tables").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "samples" / "table_v2.json", tmp_path / "served" / "tables" / "sample-table.json")
    with serve() as server:
        table = server.client.get("/api/tables/sample-table", params={"invitation": "sample-code"}).json()
    assert (table["open_seat"], [seat["ready"] for seat in table["seats"]]) == (1, [True, False, False])


def finish_a_game(server):
    me = server.open("human", "random")
    me.play_on()
    return json.loads(me.get("replay").text)["seed"]


def saved_seeds(server):
    return [replay.seed for replay in read_replays(server.lobby.store.games)]


def test_games_are_saved_after_their_file_is_replaced_or_their_folder_deleted(server, tmp_path):
    games, first = server.lobby.store.games, finish_a_game(server)
    (tmp_path / "edited").write_bytes(games.read_bytes().strip())
    (tmp_path / "edited").replace(games)
    second = finish_a_game(server)
    assert saved_seeds(server) == [first, second]
    shutil.rmtree(games.parent)
    third = finish_a_game(server)
    assert saved_seeds(server) == [third] and len(list(games.parent.glob("tables/*.json"))) == 1


def full_disk(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_what_a_full_disk_refused_is_saved_once_there_is_room(serve, monkeypatch, capsys):
    monkeypatch.setattr(app, "_RETRY_SECONDS", 0.01)
    with serve() as server:
        with monkeypatch.context() as patch:
            patch.setattr(store, "write_whole", full_disk)
            patch.setattr(store.ReplayWriter, "write", full_disk)
            seed = finish_a_game(server)
        while server.lobby.store._is_failing:
            time.sleep(0.01)
        assert saved_seeds(server) == [seed]
        assert '"scored":true' in next(server.lobby.store.folder.glob("tables/*.json")).read_text()
    assert capsys.readouterr().err.count("No space left") == 1


def test_a_game_that_could_not_be_added_is_added_once_at_the_next_start(serve, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store.ReplayWriter, "write", full_disk)
        with serve() as server:
            seed = finish_a_game(server)
    for _ in range(2):
        with serve() as server:
            assert saved_seeds(server) == [seed]


def test_two_servers_never_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stores = [Store(), Store()]
    assert [each.folder.name for each in stores] == ["serve", "serve-2"]
    with pytest.raises(BadInput, match="Another server"):
        Store("runs/serve")
    for each in stores:
        each.close()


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


@pytest.mark.slow
def test_a_users_game_is_playable(serve, kuhn):
    with serve(game="kuhn") as server:
        me = server.open("human", "random", game="kuhn-v0")
        assert [group["name"] for group in me.due()["moves"]] == ["pass", "bet"]
        assert me.get("hint").json()["beliefs"] and me.get("bluffs").json() == {}
        me.play_on()
        assert (ending := me.get("ending").json())["review"] and ending["looks"] is None


def test_a_person_and_a_language_model_talk_and_a_restart_keeps_it(serve, llm):
    llm.reply = lambda *asked: f"<think>Secret \ud83d</think>Say: <b>Boo</b>\n{any_move(*asked)}"
    with serve("llm:tiny") as server:
        quiet, me = (server.open("human", "llm:tiny", talk=talk) for talk in (False, True))
        for visitor, say, status in ((quiet, "Hi", 400), (me, "x" * 201, 400), (me, 7, 400), (me, "Hi\nthere", 200)):
            state = visitor.due()
            place = {"number": state["number"], "at": state["at"], "move": state["moves"][0]["choices"][0][0]}
            assert visitor.post("move", **place, say=say).status_code == status
        while me.due() and not any('said: "Hi there"' in each["messages"][0]["content"] for each in llm.requests):
            assert not me.due()["over"]
            me.play_on(1)
        frame = me.due()["frames"][0]
        assert {frame["lines"][at] for at in frame["spoken"]} == {'You said: "Hi there"', 'player_1 said: "<b>Boo</b>"'}
        assert not any(b"Secret" in answer[-1] for answer in me.heard)
    with serve("llm:tiny") as server:
        me.client = server.client
        assert me.due()["frames"][0] == frame
