"""Who owns a seat, and who plays it now."""

import time
from concurrent.futures import ThreadPoolExecutor

from bluff_envs.replays.storage import read_replays
from bluff_envs.serving import limits, room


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
    server.send_away(friend)
    assert host.state()["number"] == 2
    assert host.post("offer", seat=1).status_code == 200
    assert (server.join(host).state()["seat"], friend.get("state").status_code) == (1, 401)


def invite(inviter, seat):
    return inviter.post("offer", seat=seat, private=True).json()["invitation"]


def test_an_invitation_is_for_one_seat_and_one_use(server):
    host = server.open("human", "human", "human")
    ann, bob = server.join(host, name="Ann"), server.join(host, name="Bob")
    server.send_away(ann, bob)
    for_ann, for_bob = invite(host, 1), invite(host, 2)
    assert for_ann not in server.client.get(f"/api/tables/{host.id}").text
    assert server.client.get(f"/api/tables/{host.id}", params={"invitation": for_bob}).json()["open_seat"] == 2
    new_bob = server.join(host, invitation=for_bob)
    assert (new_bob.seat, bob.get("state").status_code, host.state()["seats"][2]["name"]) == (2, 401, "Bob")
    assert for_ann not in new_bob.get("state").text
    assert [server.knock(host, **body).status_code for body in ({}, {"invitation": for_bob})] == [409, 409]
    assert ann.get("state").status_code == 200  # she is back, which ends her invitation
    assert server.knock(host, invitation=for_ann).status_code == 409


def test_the_tables_own_link_takes_neither_of_two_offered_seats(server):
    host = server.open("human", "human", "human")
    server.send_away(server.join(host), server.join(host))
    codes = [host.post("offer", seat=seat).json()["invitation"] for seat in (1, 2)]
    assert server.knock(host).status_code == 409
    assert server.join(host, invitation=codes[1]).seat == 2


def test_the_host_lets_a_late_friend_into_a_seat_that_an_agent_plays(server):
    host = server.open("human", "human")
    host.post("hand-over", seat=1, agent="honest")
    assert server.knock(host).status_code == 409
    seat = server.join(host, invitation=invite(host, 1)).state()["seats"][1]
    assert (seat["person"], seat["agent"]) == (True, None)


def test_the_host_comes_back_on_another_device(server):
    host = server.open("human", "human")
    friend = server.join(host)
    assert friend.post("offer", seat=0).status_code == 403
    second = server.join(host, invitation=invite(host, 0))
    server.send_away(second)
    third = server.join(host, invitation=invite(friend, 0))
    assert [each.post("close").status_code for each in (host, second, third)] == [401, 401, 200]


def test_a_request_that_waits_gets_nothing_once_its_seat_has_a_new_owner(server):
    host = server.open("human", "human")
    code, table = invite(host, 0), server.lobby.rooms[host.id]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(host.get, "state", stamp=table.stamp)
        while not table._waiting[0]:
            time.sleep(0.01)
        server.join(host, invitation=code)
        assert waiting.result().status_code == 401


def test_a_rematch_waits_for_an_owner_whose_stand_in_played_and_outlasts_a_restart(serve):
    with serve() as first:
        host = first.open("human", "human")
        friend = first.join(host)
        host.post("hand-over", seat=1, agent="random")
        host.play_on()
        host.post("rematch", number=1)
        assert friend.get("ending").status_code == 200
    with serve() as second:
        friend.client = second.client
        assert friend.post("hand-over", seat=1, agent=None).status_code == 200
        friend.post("rematch", number=1)
        assert friend.state()["number"] == 2


def test_a_stand_in_waits_while_its_seats_owner_is_here(server, monkeypatch):
    monkeypatch.setattr(limits, "HOLD", 1000)
    me = server.open("human", "honest", "honest", game="coyote-v0")
    at = me.due()["at"]
    me.post("hand-over", seat=0, agent="honest")
    me.post("hold", number=1, at=at + 1, seconds=0)  # for another position
    assert (me.state()["at"], me.state()["held"]) == (at, True)
    stamp = me.state()["stamp"]
    me.post("hold", number=1, at=at, seconds=0.01)
    while not ((state := me.get("state", stamp=stamp).json())["held"] and state["at"] > at):
        stamp = state["stamp"]
    me.post("hand-over", seat=0, agent=None)
    assert me.state()["at"] == state["at"] and me.state()["moves"]


def test_a_stand_ins_moves_and_bluffs_are_not_counted_as_the_owners(server, monkeypatch):
    monkeypatch.setattr(room, "new_seed", lambda: 1)
    me = server.open("human", "honest", "honest", game="coyote-v0")
    at = me.due()["at"]
    me.move(me.state()["moves"][0]["choices"][-1][0])  # the highest bid there is
    me.post("hand-over", seat=0, agent="random")
    me.play_on()
    ending, (saved,) = me.get("ending").json(), read_replays(server.lobby.store.games)
    own, *rest = [claim["bluff"] for made in saved.claims for claim in made if claim["seat"] == 0]
    assert own and [row["at"] for row in ending["review"]] == [at]
    assert (ending["claims"][0], [seat for seat, *_ in ending["bluffs"]].count(0)) == (1, 1)
    (stand_in,) = ending["stand_ins"]
    assert (stand_in["agent"], stand_in["claims"], len(stand_in["bluffs"])) == ("random", len(rest), sum(rest))
