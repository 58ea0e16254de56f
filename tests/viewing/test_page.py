import dataclasses
import json
import re
import shutil
from pathlib import Path

import pytest
from viewing.games import TABLES, played, without_scene

import bluff_envs
from bluff_envs.errors import BadInput
from bluff_envs.replays.format import Move
from bluff_envs.replays.storage import ReplayWriter, read_replay
from bluff_envs.viewing.page import MAX_MOVES, page

HOSTILE = "</script><!--<img src=x onerror=alert(1)>{{7*7}}\x1b[2J"


def data_of(html):
    return json.loads(re.search(r'<script id="game" type="application/json">(.*?)</script>', html)[1])


def written(name="replay.html"):
    return data_of(Path(name).read_text(encoding="utf-8"))


def opinions(data):
    """Each seat, with the networks that are shown at its decisions."""
    decisions = [step["decision"] for step in data["steps"][:-1]]
    return {each["seat"]: [opinion["agent"] for opinion in each["opinions"]] for each in decisions}


def save(agents, **changes):
    with ReplayWriter("games.jsonl") as writer:
        writer.write(dataclasses.replace(played("coup", {"num_players": len(agents)}), agents=agents, **changes))


@pytest.mark.parametrize("game", ["coup", "coyote"])
def test_a_new_game_and_its_saved_copy_give_the_same_page(run, checkpoint, game):
    network = checkpoint(game, history=2)
    assert run("replay", network, "honest", "--players", 3, "--seed", 1, "--save", "a.jsonl")[0] == 0
    assert run("replay", "a.jsonl", "--out", "again.html")[0] == 0
    assert Path("replay.html").read_bytes() == Path("again.html").read_bytes()
    assert opinions(written()) == {0: [network], 1: [], 2: []}
    agent = bluff_envs.load_agent(network)
    for table, step in zip(read_replay("a.jsonl").tables(), written()["steps"], strict=True):
        if table.to_act == 0:
            shown = dict(step["decision"]["opinions"][0]["moves"])
            move = step["decision"]["move"]
            assert shown[move] == pytest.approx(
                agent.probabilities(table.observe(0, history=2))[table.move_id(move)], abs=1e-4
            )
            assert sum(shown.values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("game", "options"), TABLES)
def test_only_the_full_view_marks_claims(run, game, options):
    replay = played(game, options)
    with ReplayWriter("a.jsonl") as writer:
        writer.write(replay)
    run("replay", "a.jsonl")
    data = written()
    full, *seats = (
        [[mark for line in lines if (mark := data["parts"][line]["bluff"]) is not None] for lines in log]
        for log in data["logs"]
    )
    assert full[1:] == [[claim["bluff"] for claim in claims] for claims in replay.claims]
    assert len(seats) == 6 and not any(any(log) for log in seats)


def test_a_saved_game_finds_run_folders_and_takes_networks_by_flag(run, checkpoint):
    Path("run").mkdir()
    shutil.copy(checkpoint("coup"), "run/agent.safetensors")
    save(["run", "moved.safetensors", checkpoint("coyote")])
    status, _, errors = run("replay", "games.jsonl")
    assert (status, opinions(written())) == (0, {0: ["run"], 1: [], 2: []})
    assert "is an agent for coyote" in errors
    run("replay", "games.jsonl", "--probabilities", "coup.safetensors")
    assert opinions(written()) == {0: ["run", "coup.safetensors"], 1: ["coup.safetensors"], 2: ["coup.safetensors"]}


def test_nothing_that_a_file_names_is_run(run):
    Path("trap.py").write_text("open('sprung', 'w').close()\nclass Bot:\n    def choose(self, view): return ''\n")
    save(["trap.py:Bot", "trap:Bot", "trap.py", "\0", "x" * 9000, "."])
    assert run("replay", "games.jsonl")[0] == 0
    assert not Path("sprung").exists()
    assert run("replay", "trap.py:Bot", "honest", "--seed", 1)[0] == 0
    assert Path("sprung").exists()
    assert any(step["decision"]["replaced"] for step in written()["steps"][:-1])


def test_a_page_calls_the_players_as_their_table_did(run):
    save(["honest", "human"], names=["Fox", "José"])
    assert run("replay", "games.jsonl")[0] == 0
    assert written()["names"] == ["Fox", "José"] and not re.search(r"player_\d", json.dumps(written()))


def test_names_and_notes_stay_text(run):
    moves = [Move(move.move, HOSTILE) for move in played("coup", {"num_players": 2}).moves]
    save([HOSTILE, "b"], moves=moves, names=["", HOSTILE])
    _, out, errors = run("replay", "games.jsonl")
    html = Path("replay.html").read_text(encoding="utf-8")
    assert "<img" not in html and "<!--" not in html and "\x1b" not in out + errors
    assert written()["agents"][0] == written()["steps"][0]["decision"]["note"] == HOSTILE


def test_an_endless_game_is_refused_at_once():
    with pytest.raises(BadInput, match="over a page's limit"):
        page([], [("income", None, False)] * (MAX_MOVES + 1), [], [], [], "")


def test_a_game_without_a_scene_gets_a_page():
    data = data_of(page([bluff_envs.Table(without_scene("coup"), 2, seed=1)], [], ["a", "b"], [None, None], [], ""))
    assert "coins: [2, 2]" in data["parts"][data["steps"][0]["boards"][0]["middle"]]["facts"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl"], "Cannot read the replay file"),
        (["games.jsonl", "--number", 2], "Choose from 1 to 1"),
        (["games.jsonl", "--game", 2], "--number picks"),
        (["games.jsonl", "--seed", 0], "--seed is for a new game"),
        (["games.jsonl", "honest"], "one replay file"),
        (["games.jsonl", "--out", "games.jsonl"], "would overwrite"),
        (["games.jsonl", "--probabilities", "honest"], "has no probabilities"),
        (["honest", "--number", 2], "Give the file"),
        (["honest", "--out", "a.html", "--save", "a.html"], "would overwrite"),
        (["honest"] * 7, "room for 6 of the 7"),
    ],
)
def test_a_mistake_is_refused_and_writes_nothing(run, arguments, message):
    save(["a", "b"])
    before = Path("games.jsonl").read_bytes()
    status, _, errors = run("replay", *arguments)
    assert status == 2
    assert message in errors
    assert {file.name: file.read_bytes() for file in Path().iterdir()} == {"games.jsonl": before}
