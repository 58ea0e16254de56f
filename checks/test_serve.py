"""Whole games in Chromium and Firefox, against a real `bluff-envs serve`."""

import random
import re
import subprocess
import sys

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
    assert chromium.texts(".agent")[:3] == ["champion-v1"] * 3
    chromium.press("h")
    assert "holds" in chromium.find("#hint:has(.beliefs)").text
    chromium.press("r")
    assert "COUP" in chromium.find("dialog").text
    chromium.press(Keys.ESCAPE)
    play_to_the_end(chromium, by_keys=True)
    saved = server.last_game()
    assert not chromium.texts(".seat .card.hidden")
    assert len(chromium.texts(".bluffs li")) == sum(claim["bluff"] for made in saved.claims for claim in made)
    chromium.click("button.decision")
    chromium.find("dialog .played")
    chromium.click("#dismiss")
    chromium.click("#ending .chips button:last-child")
    assert read_replay(chromium.until(lambda: next(chromium.downloads.glob("game.jsonl"), None))) == saved
    chromium.click("#rematch")
    chromium.find("#moves .play")
    assert sum(map(int, re.findall(r"\d+", chromium.texts("#score")[0]))) == 1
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
    assert server.last_game().agents == ["human", "human", "champion-v1"]
