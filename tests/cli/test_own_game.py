"""`--game file.py:name`."""

import io
import json
import sys

import pytest
from small_runs import ROOT, SMALL_FLAGS

from bluff_envs.agents import own_games
from bluff_envs.cli import main
from bluff_envs.engine import game as registry

KUHN = f"{ROOT / 'examples' / 'kuhn.py'}:KUHN"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command with only the package's own games registered, as a new process would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(own_games, "_SOURCES", {})
    built_in = {key: game for key, game in registry._GAMES.items() if game.name in ("coup", "coyote")}

    def run(line, *more, status=0):
        monkeypatch.setattr(registry, "_GAMES", dict(built_in))
        with pytest.raises(SystemExit) as ended:
            main([*line.split(), *more])
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.out + printed.err

    return run


@pytest.mark.slow
def test_every_command_takes_it(command, tmp_path, monkeypatch):
    game = ["--game", KUHN]
    assert "kuhn.py:KUHN" in command("train --steps 2000 --out run", *game, *SMALL_FLAGS).partition("Next:")[2]
    command("evaluate run --games 4 --json a.json --replays games.jsonl", *game)
    assert "kuhn.py:KUHN" in json.loads((tmp_path / "a.json").read_text())["command"]
    command("tournament run random --games 4", *game)
    command("compare run --games 4", *game)
    command("exploit run --steps 500 --games 4 --out attack", *game, *SMALL_FLAGS)
    command("replay games.jsonl", *game)
    command("replay run random", *game)
    monkeypatch.setattr(sys, "stdin", io.StringIO("bet\nbet\n"))
    command("play run", *game)
    for line in ("evaluate run", "replay games.jsonl", "compare run", "train --out run --resume"):
        assert "--game file.py:name" in command(line, status=2)


def test_a_stored_file_never_names_it(command, tmp_path):
    (tmp_path / "mine.py").write_text("open('ran', 'w').close()\nGAME = 3")
    for text in ("game: mine.py:GAME", "by_game: {'mine.py:GAME': {gamma: 1}}"):
        (tmp_path / "config.yaml").write_text(text)
        assert "--game" in command("train --config config.yaml", status=2)
    assert "name the Game in it" in command("evaluate random --game mine.py", status=2)
    assert not (tmp_path / "ran").exists()
    assert "is 3, not a Game" in command("evaluate random --game mine.py:GAME", status=2)
