import json
import sys

import pytest
import yaml
from small_runs import ROOT, SMALL_FLAGS, start

from bluff_envs.cli import COMMANDS, main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        return ended.value.code, *capsys.readouterr()

    return run


def test_help_lists_every_command(run):
    status, output, _ = run("--help")
    assert status == 0
    assert all(name in output for name in COMMANDS)


def test_a_warning_is_one_line_without_its_source(tmp_path):
    command = start([sys.executable, "-m", "bluff_envs", "export", "champion-v2", "a.zip", "--players=4"], cwd=tmp_path)
    assert command.communicate()[1] == "Warning: a.zip plays as if champion-v2 had seen no earlier move.\n"


def test_training_writes_plain_lines_then_results_and_the_next_command(run):
    status, output, _ = run("train", *SMALL_FLAGS, "--set", "eval_games=40", "--steps", "2e3", "--out", "my run")
    assert status == 0
    assert "\x1b" not in output
    assert "\r" not in output
    for part in ("100%", "/s", "wins against", "95% interval", "expert", "evaluate"):
        assert part in output
    assert run("train", *SMALL_FLAGS, "--steps", 1000, "--opponent", "my run")[0] == 0


def test_print_config_trains_nothing(run, tmp_path):
    status, output, _ = run("train", "--config", ROOT / "configs" / "trickster.yaml", "--players", 5, "--print-config")
    assert status == 0
    assert {key: yaml.safe_load(output)[key] for key in ("variant", "players")} == {
        "variant": "trickster",
        "players": 5,
    }
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["train", "--game", "poker"], "poker"),
        (["train", "--steps", "-5"], "steps"),
        (["train", "--steps", "5", "--minutes", "1"], "only one"),
        (["train", "--opponent", "hones"], "honest"),
        (["train", "--opponent", "runs/none"], "runs/none"),
        (["train", "--opponent", "\x1b[2Jx"], r"\x1b"),
        (["train", "--config", "none.yaml"], "none.yaml"),
        (["train", "--set", "n_envs"], "KEY=VALUE"),
        (["train", "--set", "net_arch=[8192,8192,8192]"], "limit"),
        (["train", "--network", "json:loads"], "BaseFeaturesExtractor"),
        (["train", "--resume"], "--out"),
        (["exploit", "nobody"], "nobody"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(run, tmp_path, arguments, named):
    status, _, errors = run(*arguments)
    assert status == 2
    assert named in errors
    assert errors.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_the_evaluate_script(tmp_path):
    flags = ["--against", "random", "--players", "3", "--games", "100", "--json", "out.json"]
    process = start([sys.executable, str(ROOT / "training" / "evaluate.py"), "honest", *flags], cwd=tmp_path)
    assert "honest" in process.communicate()[0]
    [result] = json.loads((tmp_path / "out.json").read_text(encoding="utf-8"))["results"]
    assert result["games"] == 102
    assert 0.5 < result["low"] <= result["win_rate"] <= result["high"] <= 1
