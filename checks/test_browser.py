"""The replay page and the reports in headless Chromium. Needs `chromium` and `chromedriver` on PATH."""

import json
import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import bluff_envs
from bluff_envs.agents.checkpoint import Header, Shape, write_checkpoint
from bluff_envs.arena.replays import Move, Replay, ReplayWriter, read_replay
from bluff_envs.cli import main

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
HOSTILE = "</script><script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\"><!--{{7*7}}"


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(each) for each in arguments])
    assert ending.value.code == 0


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, file, width=1280):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.get("about:blank")
        self.faults()
        self.driver.get(file.as_uri())

    def faults(self):
        """Script errors, refused loads, and requests for anything but the page itself, since the last call."""
        errors = [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]
        messages = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = [each["params"]["request"]["url"] for each in messages if each["method"] == "Network.requestWillBeSent"]
        return errors + [url for url in urls if url != self.driver.current_url and not url.startswith("data:")]

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def click(self, selector):
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
        return self.driver.execute_script(script, selector)

    @property
    def step(self):
        return int(self.texts("#count")[0].split()[0])

    @property
    def overflows(self):
        return self.driver.execute_script("const e = document.documentElement; return e.scrollWidth > e.clientWidth")


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    binary = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    driver = shutil.which("chromedriver")
    if binary is None or driver is None:
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in (*FLAGS, *as_root, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
            yield Browser(session)


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.faults() == []


@pytest.fixture(scope="module")
def coup(tmp_path_factory):
    """The page of a game of six with a random network in seat 0, the game itself, and the network."""
    folder, game = tmp_path_factory.mktemp("coup"), bluff_envs.get_game("coup")
    weight = np.random.default_rng(0).normal(0, 0.3, (game.num_actions, game.observation_size())).astype(np.float32)
    shape = Shape(layers=[], activation="relu", history=0)
    header = Header(game="coup", game_version=game.version, network=shape, training={})
    network, page, saved = folder / "net.safetensors", folder / "game.html", folder / "game.jsonl"
    write_checkpoint(network, header, {"head.weight": weight, "head.bias": np.zeros(game.num_actions, np.float32)})
    run("replay", network, "bluffer", "--players", 6, "--seed", 1, "--out", page, "--save", saved)
    return page, read_replay(saved), bluff_envs.load_agent(network)


def test_the_watch_for_faults_sees_errors_and_requests(browser, tmp_path):
    (tmp_path / "bad.html").write_text('<img src="missing.png"><script>nothing()</script>', encoding="utf-8")
    browser.open(tmp_path / "bad.html")
    faults = browser.faults()
    assert (tmp_path / "missing.png").as_uri() in faults
    assert any("nothing is not defined" in fault for fault in faults)


def test_keys_and_buttons_step(browser, coup):
    page, replay, _ = coup
    last = len(replay.moves)
    browser.open(page)
    for key, step in [(Keys.LEFT, 0), (Keys.RIGHT, 1), (Keys.RIGHT, 2), (Keys.LEFT, 1), (Keys.END, last)]:
        browser.press(key)
        assert browser.step == step
    browser.press(Keys.RIGHT)
    assert browser.texts(".status") == [f"Game over: player_{replay.result['winner']} won."]
    for button, step in [("#back", last - 1), ("#first", 0), ("#next", 1), ("#last", last)]:
        browser.click(button)
        assert browser.step == step
    browser.press(Keys.HOME, "p")
    WebDriverWait(browser.driver, 60).until(lambda _: browser.step > 0)
    browser.press("p")
    assert browser.texts("#play") == ["Play"]


def test_each_view_shows_only_its_own_cards(browser, coup):
    page, replay, _ = coup
    hands = next(replay.tables()).snapshot()["hands"]
    browser.open(page)
    for key, viewer in [("a", None), ("v", 0), ("v", 1), *((str(seat), seat) for seat in range(6)), ("v", None)]:
        browser.press(key)
        shown = [browser.texts(f"#seat-{seat} .card.up") for seat in range(6)]
        assert shown == [hand if viewer in (None, seat) else [] for seat, hand in enumerate(hands)]
    browser.click("#views button:nth-child(3)")
    assert browser.texts("#views [aria-pressed=true]") == ["player_1"]


def test_bluffs_are_marked_in_the_full_view_only(browser, coup):
    page, replay, _ = coup
    marks = [(step, claim["bluff"]) for step, claims in enumerate(replay.claims) for claim in claims]
    bluffs = [step for step, bluff in marks if bluff]
    browser.open(page)
    browser.press(Keys.END)
    assert len(browser.texts("#log .bluff")) == len(bluffs) > 0
    assert len(browser.texts("#log .truth")) == len(marks) - len(bluffs) > 0
    browser.press("2")
    assert browser.texts(".bluff, .truth") == []
    assert "bluff" not in browser.texts("aside")[0]
    browser.press("b")
    assert browser.step == bluffs[0]
    assert browser.texts("#decision .bluff") == [" (a bluff)"]


def test_probabilities_are_the_networks_and_hidden_from_other_seats(browser, coup):
    page, replay, network = coup
    browser.open(page)
    own = [(step, table) for step, table in enumerate(replay.tables()) if table.to_act == 0][:4]
    assert own
    for step, table in own:
        browser.press("a", *[Keys.RIGHT] * (step - browser.step))
        expected = network.probabilities(table.observe(0))
        shown = dict(zip(browser.texts(".chance .move"), browser.texts(".chance .percent"), strict=True))
        assert browser.texts(".played .move") == [replay.moves[step].move]
        for move in shown.keys() & table.legal_moves():
            assert float(shown[move][:-1]) == pytest.approx(100 * expected[table.move_id(move)], abs=0.06)
        assert sum(float(percent[:-1]) for percent in shown.values()) == pytest.approx(100, abs=0.6)
        browser.press("0")
        assert len(browser.texts(".chance")) == len(shown)
        browser.press("1")
        assert browser.texts(".chance") == []


def test_names_and_notes_stay_text(browser, tmp_path):
    move = bluff_envs.Table("coup", 2, seed=1).legal_moves()[0]
    with ReplayWriter(tmp_path / "game.jsonl") as writer:
        writer.write(Replay.from_moves("coup", {"num_players": 2}, 1, 0, [HOSTILE] * 2, [Move(move, HOSTILE)]))
    run("replay", tmp_path / "game.jsonl", "--out", tmp_path / "game.html")
    browser.open(tmp_path / "game.html")
    assert browser.texts(".note, .agent") == [HOSTILE] * 3
    assert browser.texts("img") == []
    assert browser.driver.title == "A game of Coup"


@pytest.mark.parametrize("options", [["--game", "coup"], ["--game", "coyote", "--variant", "trickster"]])
def test_every_step_fits_a_phone(browser, tmp_path, options):
    run("replay", "bluffer", "honest", *options, "--players", 6, "--seed", 1, "--out", tmp_path / "game.html")
    browser.open(tmp_path / "game.html", width=360)
    too_wide = browser.driver.execute_script("""
        const root = document.documentElement, found = [];
        for (step = 0; step <= last; step++) {
          look(step % 7);
          if (root.scrollWidth > root.clientWidth || document.querySelectorAll(".seat").length !== 6) found.push(step);
        }
        return found;""")
    assert too_wide == []


@pytest.mark.parametrize(
    "command",
    [["evaluate", "honest", "--against", "random"], ["tournament", "honest", "random", "bluffer"]],
    ids=lambda command: command[0],
)
def test_a_report_shows_its_plots_and_figures(browser, tmp_path, command):
    page, figures = tmp_path / "report.html", tmp_path / "report.json"
    run(*command, "--players", 3, "--games", 60, "--html", page, "--json", figures)
    browser.open(page)
    widths = browser.driver.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert widths and all(widths)
    assert "honest" in browser.texts("td")
    for result in json.loads(figures.read_text(encoding="utf-8"))["results"] if command[0] == "evaluate" else []:
        assert any(f"{100 * result['win_rate']:.1f}" in cell for cell in browser.texts("td"))
    assert browser.faults() == []
    browser.open(page, width=360)
    assert not browser.overflows
