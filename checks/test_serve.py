"""Whole games in Chromium and Firefox, against a real `bluff-envs serve`."""

import json
import random
import re
import subprocess
import sys
from urllib.request import Request, urlopen

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from bluff_envs.replays.storage import read_replay, read_replays

HOSTILE = "<img src=x onerror=a()>"
DUE = "#moves .play, #rematch"


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, "0"
        self.start()

    def start(self):
        command = [sys.executable, "-m", "bluff_envs", "serve", "--no-browser", "--port", self.port]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.url, self.port = re.search(r"(http://127.0.0.1:(\d+)/)", self.process.stdout.readline()).groups()

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def last_game(self):
        return list(read_replays(self.folder / "runs" / "serve" / "games.jsonl"))[-1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("served"))
    yield running
    running.kill()


def first_page(browser, server, width=1280):
    browser.open(server.url, width)
    browser.driver.execute_script("localStorage.clear(); localStorage.pace = '\"0\"'")
    browser.driver.refresh()
    browser.find("#start")


def set_up(browser, game, seats):
    browser.click(f"#games button:nth-child({game})")
    browser.click(f"#sizes button:nth-child({browser.texts('#sizes button').index(str(len(seats) + 1)) + 1})")
    for number, seat in enumerate(seats, 2):
        Select(browser.find(f"#lineup label:nth-child({number}) select")).select_by_value(seat)


def try_a_move(browser, rng, by_keys=False):
    """Challenge where that is offered, so that the game is short. Returns False once it is over."""
    if not (offered := browser.texts(DUE)) or browser.texts("#rematch"):
        return not browser.texts("#rematch")
    place = next((at for at, text in enumerate(offered) if "Challenge" in text), rng.randrange(len(offered)))
    if by_keys:
        browser.press(browser.texts("#moves .play kbd")[place])
    else:
        browser.driver.find_elements("css selector", DUE)[place].click()
    assert not browser.overflows
    return True


def play_to_the_end(*browsers, by_keys=False):
    rng = random.Random(0)
    browsers[0].until(lambda: not any([try_a_move(each, rng, by_keys) for each in browsers]))  # noqa: C419
    for browser in browsers:
        browser.find("#ending .chips")


def test_one_click_starts_coup_and_the_keyboard_plays_it(server, chromium):
    first_page(chromium, server)
    chromium.press(Keys.ENTER)
    chromium.find("#moves .play")
    assert chromium.texts(".agent")[:3] == ["champion-v2"] * 3
    chromium.press("h")
    assert "holds" in chromium.find("#hint:has(.beliefs)").text
    chromium.press("r")
    assert "COUP" in chromium.find("dialog").text
    chromium.press(Keys.ESCAPE)
    play_to_the_end(chromium, by_keys=True)
    saved = server.last_game()
    assert not chromium.texts(".seat .card.hidden")
    assert len(chromium.texts(".bluffs li")) == sum(claim["bluff"] for made in saved.claims for claim in made)
    dealt = chromium.texts("#ending .looks td")
    chromium.find("#ending .looks input").send_keys(Keys.END)
    assert dealt == ["37%"] * 20 != chromium.texts("#ending .looks td")
    chromium.click("button.decision")
    chromium.find("dialog .played")
    chromium.find("dialog .looks .so")
    chromium.click("#dismiss")
    chromium.click("#ending .chips button:last-child")
    assert read_replay(chromium.until(lambda: next(chromium.downloads.glob("game.jsonl"), None))) == saved
    chromium.click("#rematch")
    chromium.find("#moves .play")
    assert sum(map(int, re.findall(r"\d+", chromium.texts("#score")[0]))) == 1
    assert chromium.faults(server.url) == []


def test_table_talk_is_shown_as_text_and_typing_it_plays_no_move(server, chromium):
    first_page(chromium, server)
    chromium.click("#talk")
    set_up(chromium, 1, ["honest"])
    chromium.click("#start")
    chromium.find("#moves .play")
    chromium.find("#say").send_keys(f"1 h {HOSTILE}", Keys.ENTER)
    play_to_the_end(chromium)
    assert chromium.texts("#log .spoken")[0].endswith(f'said: "1 h {HOSTILE}"')
    assert [move.say for move in server.last_game().moves if move.say] == [f"1 h {HOSTILE}"]
    assert chromium.faults(server.url) == []


def test_coyote_on_a_phone(server, chromium):
    first_page(chromium, server, width=390)
    set_up(chromium, 2, ["honest", "bluffer"])
    chromium.click("#start")
    assert chromium.find("#moves .play").rect["y"] < 700
    play_to_the_end(chromium)
    assert "lost the round" in chromium.texts(".outcome")[1]
    assert (server.last_game().options, chromium.faults(server.url)) == ({"num_players": 3, "variant": "base"}, [])


def test_trickster_in_firefox_at_a_pace_that_can_be_hurried(server, firefox):
    first_page(firefox, server)
    set_up(firefox, 3, ["champion-v1", "random"])
    firefox.click("#start")
    Select(firefox.find("#pace")).select_by_visible_text("slow")
    firefox.click("#moves .play")
    firefox.click("#hurry")
    Select(firefox.find("#pace")).select_by_visible_text("instant")
    play_to_the_end(firefox)
    assert server.last_game().options["variant"] == "trickster"


def test_two_people_in_two_browsers_play_through_a_reload_and_a_killed_server(server, chromium, firefox):
    first_page(chromium, server)
    first_page(firefox, server)
    set_up(chromium, 1, ["human", "human"])
    chromium.click("#start")
    firefox.open(chromium.find(".link").get_property("value"))
    firefox.find("#guest-name").send_keys(HOSTILE, Keys.ENTER)
    chromium.until(lambda: HOSTILE in chromium.texts("#waiting b"))
    chromium.click("#waiting .seat-row:nth-of-type(4) .hand-over")
    mover = chromium.until(lambda: next((x for x in (chromium, firefox) if x.texts(DUE)), None))
    hands = [browser.until(lambda own=browser: own.texts(".card.up")) for browser in (chromium, firefox)]
    assert [len(hand) for hand in hands] == [2, 2] and chromium.texts("img") == []
    webdriver.ActionChains(mover.driver).double_click(mover.find("#moves .play")).perform()
    mover.until(lambda: any(line.startswith("You") for line in mover.texts("#log li")))
    assert sum(line.startswith(("You took", "You passed")) for line in mover.texts("#log li")) == 1
    firefox.driver.refresh()
    assert firefox.until(lambda: firefox.texts(".own .card")) == hands[1]
    link, tab = chromium.driver.current_url, chromium.driver.current_window_handle
    chromium.driver.switch_to.new_window("tab")
    chromium.driver.get(link)
    assert chromium.until(lambda: chromium.texts(".own .card")) == hands[0]
    chromium.driver.close()
    chromium.driver.switch_to.window(tab)
    server.kill()
    assert "connection is lost" in chromium.find("#notice").text
    server.start()
    play_to_the_end(chromium, firefox)
    assert server.last_game().agents == ["human", "human", "champion-v2"]


# Late and failed requests, small screens, and seats that change hands. These run in Chromium alone.

NETWORK = """
window.net = { late: null, failing: null, waiting: [] };
const real = window.fetch;
window.fetch = async (url, options) => {
  if (net.failing && url.includes(net.failing)) throw new TypeError("offline");
  const isLate = net.late && url.includes(net.late);
  const answer = await real(url, options);
  if (!isLate) return answer;
  const data = await answer.json();
  await new Promise((go) => net.waiting.push(go));
  return { ok: answer.ok, status: answer.status, json: async () => data };
};
"""


class Seat:
    """A player who uses the routes directly."""

    def __init__(self, server, path, **body):
        self.server, self.token = server, ""
        vars(self).update(self._send(path, body))

    def _send(self, path, body):
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self.token}"}
        data = json.dumps(body).encode() if body else None
        with urlopen(Request(f"{self.server.url}api/tables{path}", data, headers)) as answer:
            return json.load(answer)

    def ask(self, route, **body):
        return self._send(f"/{self.id}/{route}", body)

    def friend(self, name="Friend"):
        return Seat(self.server, f"/{self.id}/join", name=name)

    def due(self):
        while not ((state := self.ask("state")).get("moves") or state["over"]):
            self.ask(f"state?stamp={state['stamp']}")
        return state

    def lose(self):
        """In Coyote, by making the highest bid there is."""
        while not (state := self.due())["over"]:
            self.ask("move", number=state["number"], at=state["at"], move=state["moves"][0]["choices"][-1][0])


class Page:
    """Chromium at a seat, with a network that can hold back answers and fail requests."""

    def __init__(self, browser, server):
        self.browser, self.server, self.run = browser, server, browser.driver.execute_script
        self.find, self.click, self.texts, self.until = browser.find, browser.click, browser.texts, browser.until

    def host(self, game, *others, name="Host"):
        return Seat(self.server, "", game=game, seats=["human", *others], name=name)

    def sit(self, seat, size=(1280, 800), **network):
        self.browser.open(self.server.url, *size)
        self.find("#start")
        self.run(f"localStorage.clear(); byId('pace').value = '0'; {NETWORK}")
        self.network(**network)
        self.run("sit(...arguments, 'A table')", seat.id, seat.token)

    def network(self, **settings):
        self.run("Object.assign(net, arguments[0])", settings)

    def deliver(self):
        """Let the late answers arrive, and the page act on them."""
        self.until(lambda: self.run("return net.waiting.length"))
        self.run("net.late = null; net.waiting.splice(0).forEach((go) => go()); return sleep(0)")

    def is_in_view(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])].every((node) => {
            const box = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)); })"""
        return bool(self.texts(selector)) and self.run(script, selector)


@pytest.fixture
def page(server, chromium):
    yield Page(chromium, server)
    assert [fault for fault in chromium.faults(server.url) if "Failed to load resource" not in fault] == []


def a_bid_to_make(page, **network):
    me = page.host("coyote", "honest", "honest")
    at = me.due()["at"]
    page.sit(me, **network)
    page.find(".picker .play")
    return me, at


def test_a_chosen_bid_and_its_marks_outlast_late_marks_and_a_failed_move(page):
    me, at = a_bid_to_make(page, late="bluffs")
    page.browser.press(Keys.PAGE_UP, Keys.RIGHT)
    bid = page.texts(".picker b")
    page.deliver()
    marks = page.texts(".amounts .tag")
    assert page.texts(".picker b") == bid and "of deals" in marks[0]
    page.network(failing="api/")
    page.click(".picker .play")
    assert "cannot be reached" in page.find("#notice").text
    assert (page.texts(".picker b"), page.texts(".amounts .tag"), me.ask("state")["at"]) == (bid, marks, at)
    page.network(failing=None)
    page.click(".picker .play")
    page.until(lambda: f"You {bid[0].lower()}." in page.texts("#log li"))
    assert page.texts("#notice") == [""]


def test_keys_in_a_control_belong_to_it(page):
    a_bid_to_make(page)
    page.run("byId('pace').focus()")
    page.browser.press("1", "r")
    assert page.texts(".picker .play") and not page.texts("dialog[open]")


def test_a_dialog_shows_what_was_last_asked_for(page):
    a_bid_to_make(page)
    page.browser.resize(375, 553)
    page.network(late="hint")
    page.click("#show-hint")
    page.click("#dismiss")
    page.deliver()
    assert not page.texts("dialog[open]")
    page.network(late="hint")
    page.click("#show-hint")
    page.click("#dismiss")
    page.click("#show-rules")
    page.deliver()
    assert page.texts("#dialog-title") == ["Rules"] and not page.texts("dialog .beliefs")
    page.run("byId('dialog').scrollTop = 1e6")
    assert page.is_in_view("#dismiss") and page.find("#dismiss").size["height"] >= 44
    page.click("#dismiss")
    page.network(failing="hint")
    page.click("#show-hint")
    assert "cannot be reached" in page.find("dialog .failure").text
    page.network(failing=None)
    page.click("dialog .retry")
    page.find("dialog .beliefs")


def test_the_end_survives_a_failure_says_why_and_recalls_each_move(page):
    me = page.host("coyote", "honest", "honest")
    me.lose()
    page.sit(me, failing="ending")
    page.find("#ending .failure")
    page.network(failing=None, late="hint")
    page.click("#ending .retry")
    assert "you lost the round" in page.find(".why-out").text
    page.click("button.decision")
    page.click("#dismiss")
    page.deliver()
    assert not page.texts("dialog[open]")
    page.click("button.decision")
    page.find("dialog .recalled")
    assert page.texts("dialog .seat:has(.card.hidden) .name b") == ["you"]
    assert len(page.texts("dialog .seat .card.up")) == 2


def test_a_seat_that_was_handed_over_is_taken_back_before_the_next_move(page):
    me, _ = a_bid_to_make(page)
    page.click("#show-seats")
    page.click("dialog .hand-over")
    page.click("dialog .take-back")
    page.click("#dismiss")
    page.find("#moves .play")
    assert not me.ask("state")["over"]


@pytest.mark.parametrize("size", [(375, 553), (667, 331)], ids=str)
@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_the_cards_stay_in_view_during_a_turn_on_a_phone(page, game, size):
    host = page.host(game, *["human"] * 5, name="W" * 24)
    seats = [host, *(host.friend("W" * 24) for _ in range(5))]
    page.sit(seats[host.ask("state")["to_act"]], size)
    page.find("#moves .play")
    assert page.is_in_view(".seat .card") and page.is_in_view("#question")
    page.run("[...document.querySelectorAll('#moves .play')].pop().scrollIntoView({block: 'nearest'})")
    assert page.is_in_view(".seat .card") and not page.browser.overflows
    page.run("drawBoard({...shown, seats: shown.seats.map((seat) => ({...seat, badge: 'out'}))})")
    assert page.is_in_view(".badge")


def test_the_lobby_keeps_each_games_opponents_and_lists_only_open_tables(page):
    closed, kept = page.host("coup", "honest"), page.host("coup", "human", "bluffer")
    page.sit(closed)
    page.click("#show-rules")
    closed.ask("close", sure=True)
    assert "no such table" in page.find("#notice").text and not page.texts("dialog[open]")
    tables = [{"id": each.id, "token": each.token, "title": "A table"} for each in (closed, kept)]
    page.run("remember('localStorage', 'tables', arguments[0])", tables)
    page.browser.open(page.server.url)
    page.until(lambda: page.texts("#my-tables small") == ["Against Seat 2, bluffer. Game 1: waiting for friends."])
    page.run("catalogue.games[0].agents.unshift('my-run')")
    for game in (1, 2, 1):
        page.click(f"#games button:nth-child({game})")
    assert page.texts("#start") == ["Play Coup against my-run"]


def test_a_late_friend_is_let_in_by_an_invitation(page):
    host = page.host("coup", "human")
    host.ask("hand-over", seat=1, agent="honest")
    page.sit(host)
    page.click("#show-seats")
    page.click("dialog .seat-row:nth-child(2) .offer")
    page.browser.open(page.find("dialog .link").get_property("value"))
    page.find("#guest-name").send_keys("Late", Keys.ENTER)
    page.find("#seat-1.own")
    assert host.ask("state")["seats"][1]["name"] == "Late" and page.browser.driver.current_url.endswith(host.id)
