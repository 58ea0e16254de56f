"""The commands, and a report on a terminal and in its files."""

import base64
import csv
import hashlib
import io
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rich.console import Console

from bluff_envs import BadInput, __version__, evaluate, load_agent, tournament
from bluff_envs.cli import main
from bluff_envs.cli.arena_flags import parse_options

SAMPLES = Path(__file__).parents[1] / "samples"
ODD_NAME = "=<script>[red]$\\x$\x1b[2J名"


def run(*words):
    with pytest.raises(SystemExit) as stopped:
        main([str(word) for word in words])
    return stopped.value.code


def read_csv(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def paths(keys):
    for key, inner in (keys or {}).items():
        yield from [(key,), *((key, *rest) for rest in paths(inner))]


def shape(value):
    """The keys of a JSON value, at every depth, but for those that vary."""
    skipped = ("by_card", "versions", "training")
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items() if key not in skipped}
    return shape(value[0]) if isinstance(value, list) and value else None


@pytest.mark.parametrize("command", ["evaluate", "tournament"])
def test_the_recorded_command_gives_the_same_files(command, checkpoint, tmp_path, capsys):
    file = checkpoint("my run/agent.safetensors")
    flags = ["--players", 2, "--games", 9, "--seed", 7, "--option", "max_turns=1e2", "--option", "duel_handicap=True"]
    flags += ["--against", "random"] * (command == "evaluate")

    def outputs(folder):
        return [word for kind in ("json", "csv", "html") for word in (f"--{kind}", tmp_path / folder / f"out.{kind}")]

    assert run(command, file.parent, "honest", *flags, *outputs("first")) == 0
    assert "95% interval" in capsys.readouterr().out
    report = json.loads((tmp_path / "first/out.json").read_text(encoding="utf-8"))
    assert (report["seed"], report["options"]) == (7, {"max_turns": 100, "duel_handicap": True})
    assert run(*shlex.split(report["command"])[1:], *outputs("second")) == 0
    for written in (tmp_path / "first").iterdir():
        text = written.read_text(encoding="utf-8")
        assert written.read_bytes() == (tmp_path / "second" / written.name).read_bytes()
        for fact in (hashlib.sha256(file.read_bytes()).hexdigest(), __version__, "format_version", "max_turns"):
            assert fact in text


def test_the_csv_has_the_figures_of_the_json(tmp_path):
    report = evaluate("bluffer", against=["random", "honest"], players=3, games=30, csv=tmp_path / "out.csv")
    for line, row in zip(read_csv(tmp_path / "out.csv"), report.to_dict()["results"], strict=True):
        behaviour = row.pop("behaviour")
        assert [row.pop(key) for key in ("by_game", "adaptation", "usage", "opponent_usage")] == [[], None, None, None]
        assert {key: line[key] for key in row} == {key: str(value) for key, value in row.items()}
        assert int(line["bluffs_duke"]) == behaviour["by_card"]["duke"]["bluffs"]


def test_a_tournaments_csv_has_the_matrix(tmp_path):
    report = tournament(["random", "honest"], players=2, games=20, csv=tmp_path / "out.csv")
    lines = {line["agent"]: line for line in read_csv(tmp_path / "out.csv")}
    for cell in report.cross_play:
        assert float(lines[cell.agent][f"against {cell.against}"]) == cell.win_rate


@pytest.mark.parametrize(("play", "sample"), [(evaluate, "evaluation_v1.json"), (tournament, "tournament_v1.json")])
def test_version_1_of_the_json_keeps_its_keys(play, sample, checkpoint):
    runs = [checkpoint(f"{seed}.safetensors", seed) for seed in (1, 2)]
    saved = json.loads((SAMPLES / sample).read_text(encoding="utf-8"))
    report = play(runs, players=2, games=2, **({"against": "random"} if play is evaluate else {})).to_dict()
    assert set(paths(shape(report))) >= set(paths(shape(saved)))
    assert (report["format"], report["format_version"]) == (saved["format"], 1)


@pytest.mark.parametrize("play", [evaluate, tournament])
def test_a_name_stays_text_everywhere(play, tmp_path):
    agent = load_agent("bluffer")
    agent.name = ODD_NAME
    shown = ODD_NAME.replace("\x1b", "\\x1b")
    keywords = {"against": agent} if play is evaluate else {}
    report = play([agent, "random"], players=2, games=4, csv=tmp_path / "c", html=tmp_path / "h", **keywords)
    assert shown in str(report) and "\x1b" not in str(report)
    assert f"'{shown}" in [line["agent"] for line in read_csv(tmp_path / "c")]

    page = (tmp_path / "h").read_text(encoding="utf-8")
    assert page.count("<script") == 1 and "&lt;script&gt;[red]" in page
    data = re.search(r'<script type="application/json" id="report">(.*)</script>', page)[1]
    assert json.loads(data) == report.to_dict()
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    plots = [ElementTree.fromstring(base64.b64decode(each)) for each in re.findall(r'base64,([^"]+)"', page)]
    narrow, wide = plots[::2], plots[1::2]
    assert wide and all(shown in plot.itertext() for plot in wide)
    assert all(shown[-15:] in "".join(plot.itertext()) for plot in narrow)


@pytest.mark.parametrize("width", [50, 80])
def test_a_narrow_terminal_cuts_no_figure(width):
    agent = load_agent("random")
    agent.name = "a/long/path/" * 8
    report = evaluate("honest", against=agent, players=2, games=40, options={"max_turns": 5})
    screen = io.StringIO()
    report.show(Console(file=screen, width=width, force_terminal=True, color_system=None), behaviour=False)
    (row,), text = report.results, screen.getvalue()
    for figure in (f"{row.win_rate:.1%}", f"{100 * row.low:.1f} to {100 * row.high:.1f}", f"{row.payout:+.3f}"):
        assert figure in text
    assert "truncated" in text and max(len(line) for line in text.splitlines() if "─" in line) <= width


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["evaluate", "honets"], "Did you mean 'honest'?"),
        (["evaluate", "honest", "--game", "coyote", "--players", 2], "from 3 to 6"),
        (["evaluate", "honest", "--games", 0], "games must be"),
        (["evaluate", "honest", "--option", "max_turns"], "KEY=VALUE"),
        (["tournament", "honest"], "two or more"),
    ],
)
def test_a_mistake_ends_with_status_2_and_one_line(words, message, capsys):
    assert run(*words) == 2
    out, error = capsys.readouterr()
    assert message in error and error.count("\n") == 1 and not out


def test_options_are_read_as_people_type_them():
    typed = ["Max-Turns = 1_000", "a=1e3", "b=FALSE", "variant=Trickster", "c=1.5"]
    assert parse_options(typed) == {"max_turns": 1000, "a": 1000, "b": False, "variant": "trickster", "c": "1.5"}
    with pytest.raises(BadInput, match="twice"):
        parse_options(["a=1", "A=2"])


def test_on_a_phone_every_row_of_a_wide_table_has_its_labels():
    report = evaluate("honest", against=["random", "skeptic"], players=[2, 3], games=2)
    assert re.findall(r'data-ditto="(\w+)" data-column="players"', report._page()) == ["2", "3"]


def test_a_name_keeps_its_joiners():
    name = "می\u200cرود\u200d"
    agent = type(name, (), {"act": lambda self, observation: observation["action_mask"].argmax()})
    assert name in str(evaluate(agent, against="random", players=2, games=2))
