"""The replay page and the reports in headless Chromium."""

import json
import re

import numpy as np
import pytest
from browsers import HOSTILE
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import bluff_envs
from bluff_envs.cli import main
from bluff_envs.networks.checkpoint import Header, Shape, write_checkpoint
from bluff_envs.replays.format import Move, Replay
from bluff_envs.replays.storage import ReplayWriter, read_replay


def run(*arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(each) for each in arguments])
    assert ending.value.code == 0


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


def test_every_view_has_the_same_looks_and_only_the_full_one_marks_the_truth(browser, coup):
    browser.open(coup[0])
    browser.press(*[Keys.RIGHT] * 8)
    looks = browser.texts("#looks td")
    assert len(looks) == 30 and len(set(looks)) > 2 and browser.texts("#looks .so")
    browser.press("0")
    assert browser.texts("#looks td") == looks and not browser.texts("#looks .so")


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
    assert (browser.step, browser.texts("#views [aria-pressed=true]")) == (bluffs[0], ["player_2"])
    browser.press("a")
    assert browser.texts("#decision .bluff") == [" (a bluff)"]


def test_probabilities_are_the_networks_and_hidden_from_other_seats(browser, coup):
    page, replay, network = coup
    browser.open(page)
    own = [(step, table) for step, table in enumerate(replay.tables()) if table.to_act == 0][:4]
    assert own
    for step, table in own:
        browser.press("a", *[Keys.RIGHT] * (step - browser.step))
        expected = network.probabilities(table.observe(0))
        shown = dict(zip(browser.texts(".probability .move"), browser.texts(".probability .percent"), strict=True))
        assert browser.texts(".played .move") == [replay.moves[step].move]
        for move in shown.keys() & table.legal_moves():
            assert float(shown[move][:-1]) == pytest.approx(100 * expected[table.move_id(move)], abs=0.06)
        assert sum(float(percent[:-1]) for percent in shown.values()) == pytest.approx(100, abs=0.6)
        browser.press("0")
        assert len(browser.texts(".probability")) == len(shown)
        browser.press("1")
        assert browser.texts(".probability") == []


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
        for (place = 0; place < stops.length; place++) {
          look(place % 7);
          const fits = root.scrollWidth <= root.clientWidth && byId("latest").getBoundingClientRect().bottom <= 660;
          if (!fits || document.querySelectorAll(".seat").length !== 6) found.push(place);
        }
        return found;""")
    assert too_wide == []
    assert browser.texts("#views button")[1:] == [f"player_{seat}" for seat in range(6)]
    buttons = browser.driver.find_elements("css selector", "#views button")
    assert all(each.text and min(each.size.values()) >= 44 for each in buttons)


def test_every_challenge_of_coyote_has_a_step_with_the_cards_the_sum_and_the_loser(browser, tmp_path):
    page, saved = tmp_path / "game.html", tmp_path / "game.jsonl"
    run("replay", "--game", "coyote", "--players", 6, "--seed", 2, "--out", page, "--save", saved)
    browser.open(page)
    showdowns = browser.driver.execute_script("""
        const found = [], texts = (selector) => [...document.querySelectorAll(selector)].map(x => x.textContent);
        for (look(1); place < stops.length - 1; ) {
          byId("next").click();
          if (texts(".outcome").length) found.push([texts(".outcome"), texts(".card.hidden")]);
        }
        return found;""")
    events = list(read_replay(saved).tables())[-1].events()
    totals = [event.number for event in events if event.kind == "total"]
    losers = [event.seat for event in events if event.kind.startswith("discard")]
    assert len(showdowns) == len(totals) == 15
    for ((total, verdict), hidden), expected, loser in zip(showdowns, totals, losers, strict=True):
        terms = re.findall(r"-?\d+", re.sub(r"for max0|=.*", "", total).replace("- ", "-"))
        assert (sum(map(int, terms)), hidden) == (expected, [])
        assert total.endswith(f"= {expected}.") and verdict.endswith(f"player_{loser} lost the round.")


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
    hidden = "return [...document.querySelectorAll('div.table')].filter(x => x.scrollWidth > x.clientWidth).length"
    assert browser.driver.execute_script(hidden) == 0
    scales = "return [...document.images].map(image => image.complete && image.clientWidth / image.naturalWidth)"
    assert min(browser.driver.execute_script(scales)) > 0.9
