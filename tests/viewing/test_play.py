import io
import re
import shutil
import signal
from pathlib import Path

import pytest
from rich.console import Console
from viewing.games import without_scene

import bluff_envs
from bluff_envs import loading
from bluff_envs.engine.scene import Scene
from bluff_envs.errors import IllegalMove
from bluff_envs.replays.storage import read_replay
from bluff_envs.viewing.menu import Menu
from bluff_envs.viewing.terminal_game import TerminalGame

COUP = ("play", "bluffer", "--seed", 1, "--hint", "honest")
COYOTE = (*COUP, "--game", "coyote", "--variant", "trickster")
COUP_MOVES = "1\n" * 500
COYOTE_MOVES = "challenge\nbid 1\ndiscard open\npoint bidder\n" * 200


class First:
    """Plays the first legal move, whatever its cards."""

    def choose(self, view):
        return view.legal_moves()[0]


def sit(table, lines, opponent=First, width=100):
    """The person is in seat 0. An exception among the lines is raised in its turn."""
    lines = iter(lines)

    def ask(prompt):
        line = next(lines, EOFError)
        if not isinstance(line, str):
            raise line
        return line

    agent, out = bluff_envs.load_agent(opponent, table.game, 1), io.StringIO()
    adviser = bluff_envs.load_agent("honest", table.game, 1)
    TerminalGame(table, [None] + [agent] * (table.num_players - 1), adviser, ask, Console(file=out, width=width)).run()
    return out.getvalue()


@pytest.mark.parametrize(("command", "moves"), [(COUP, COUP_MOVES), (COYOTE, COYOTE_MOVES)], ids=["coup", "coyote"])
def test_a_piped_game_ends_shows_the_bluffs_and_is_saved(run, command, moves):
    status, out, _ = run(*command, "--seat", 2, "--save", "my games/a.jsonl", typed=moves)
    assert status == 0
    during, after = re.split(r"^Game over", out, flags=re.MULTILINE)
    assert not re.search(r"\(a bluff\)|\(true\)|bluffed|seed", during)
    replay = read_replay("my games/a.jsonl")
    assert replay.agents == ["bluffer", "bluffer", "human", "bluffer"]
    assert replay.result is not None
    bluffs = [claim["seat"] for claims in replay.claims for claim in claims if claim["bluff"] and claim["seat"] != 2]
    told = {int(seat): int(count) for seat, count in re.findall(r"player_(\d) bluffed in (\d+)", after)}
    assert told == {seat: bluffs.count(seat) for seat in bluffs} != {}


def test_typos_commands_and_hints_do_not_change_the_game(run):
    run(*COUP, "--save", "a.jsonl", typed=COUP_MOVES)
    noise = "\nincom\n0\n99\n²\n" + "9" * 5000 + "\n[/bold]\x1b[2J\nHINT\nrules\nlog\nhelp\n"
    status, out, _ = run(*COUP, "--save", "a.jsonl", typed=noise.encode() + b"\xff\xfe!\n" + COUP_MOVES.encode())
    assert status == 0
    assert read_replay("a.jsonl", 1) == read_replay("a.jsonl", 2)
    for text in ("'incom' is not a legal move", "There is no move 99", "Hint: honest would play", "--number 2"):
        assert text in out
    assert bluff_envs.get_game("coup").rules in out
    assert "\x1b" not in out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_piped_input_as_windows_writes_it(run, encoding):
    assert run(*COUP, typed=COUP_MOVES.replace("\n", "\r\n").encode(encoding))[1].count("Game over") == 1


@pytest.mark.parametrize("typed", ["", "1\n", "1\nquit\n1\n"])
def test_leaving_is_clean_and_saves_the_game_so_far(run, typed):
    status, out, _ = run(*COUP, "--save", "a.jsonl", typed=typed)
    assert status == 0
    assert "You left the game." in out
    assert "Game over" not in out and "every card" not in out
    replay = read_replay("a.jsonl")
    assert (replay.result, replay.seats.count(0)) == (None, min(len(typed), 1))


def test_ctrl_c_leaves_cleanly():
    assert sit(bluff_envs.Table("coup", seed=1), ["1", KeyboardInterrupt]).endswith("You left the game.\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_game_so_far(run, monkeypatch, number):
    replies = iter(["1"])
    monkeypatch.setattr("bluff_envs.cli.play._ask", lambda prompt: next(replies, None) or signal.raise_signal(number))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    try:
        assert run(*COUP, "--save", "a.jsonl")[0] == 0
    finally:
        signal.signal(signal.SIGINT, before)
    assert read_replay("a.jsonl").seats.count(0) == 1


def test_coyote_is_played_by_name_with_bids_as_a_range():
    table = bluff_envs.Table("coyote", 3, seed=1, setup={"start": 0})
    out = sit(table, ["1", "bid 81", " BID  7"])
    assert "bid -15 to bid 80" in out
    assert "Type a move's name, such as 'bid 1'." in out
    assert [event.number for event in table.events() if event.kind == "bid"] == [7, 8, 9]


@pytest.mark.parametrize(
    ("game", "setups", "moves"),
    [
        (
            "coup",
            [
                {"hands": [["duke", "captain"], others, others]}
                for others in (["duke", "contessa"], ["assassin", "captain"])
            ],
            ["hint", "tax", "log", "help", "hint", "steal 1", "income", "income"],
        ),
        (
            "coyote",
            [{"cards": [own, 3, 4], "centre": centre} for own, centre in ((20, "?"), ("max0", -5))],
            ["hint", "bid 10", "hint", "log", "help", "bid 20", "hint"],
        ),
    ],
)
def test_the_output_does_not_depend_on_hidden_cards(game, setups, moves):
    tables = [bluff_envs.Table(game, 3, seed, setup | {"start": 0}) for seed, setup in enumerate(setups)]
    first, second = (sit(table, moves) for table in tables)
    assert len(tables[0].events()) >= 10 and tables[0].events() != tables[1].events()
    assert first == second


def test_pretrained_is_the_default_opponent_and_adviser(run, checkpoint, monkeypatch):
    file = Path(checkpoint("coup", history=2))
    monkeypatch.setattr(loading, "shipped_files", lambda name, game: {loading.ANY_SIZE: file})
    assert run("play", "--seed", 1)[1].count("pretrained") == 3
    assert re.search(r"Hint: pretrained would play [a-z_ 0-9]+ \(\d+%\)", run("play", "honest", typed="hint\n")[1])


def test_an_agents_name_stays_text(run, checkpoint):
    shutil.copy(checkpoint("coup"), "[bold]x")
    assert "[bold]x" in run("play", "[bold]x", "--hint", "honest", "--seed", 1)[1]
    hostile = type("Hostile", (First,), {"name": "[/]\x1b[2J"})
    out = sit(bluff_envs.Table("coup", seed=1), [], hostile)
    assert "[/]\\x1b[2J" in out and "\x1b" not in out


def test_a_game_without_a_scene_can_be_played():
    assert "Game over" in sit(bluff_envs.Table(without_scene("coup"), seed=1), COUP_MOVES.split(), "random")


def test_a_hand_stays_on_one_line():
    table = bluff_envs.Table("coup", 2, seed=1, setup={"start": 0, "hands": [["duke", "assassin"], None]})
    assert "[duke] [assassin]" in sit(table, [], width=80)


def test_what_the_menu_understands():
    menu = Menu(["foreign_aid", "steal player_1", "steal player_2", "block duke"], Scene([]))
    typed = ["2", "Foreign Aid", "steal 2", "STEAL player 1", "block"]
    assert [menu.moves.index(menu.read(text)) for text in typed] == [1, 0, 2, 1, 3]
    with pytest.raises(IllegalMove, match=r"Choose from: steal player_1, steal player_2\.$"):
        menu.read("steal")
    with pytest.raises(IllegalMove, match="Did you mean 'hint'"):
        menu.read("hnit")


def test_the_menu_forgives_spacing_and_never_guesses_a_number():
    menu = Menu(["challenge", *(f"bid {amount}" for amount in range(6, 80))], Scene([]))
    assert menu.read("bid7") == "bid 7"
    with pytest.raises(IllegalMove, match=r"legal move\. Choose from: bid 6"):
        menu.read("bid5")
    with pytest.raises(IllegalMove, match=r"Did you mean 'bid'\?"):
        menu.read("bidd 5")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["honset"], "Did you mean 'honest'"),
        (["honest", "--game", "cop"], "Did you mean 'coup'"),
        (["honest", "--variant", "trickster"], "use --game coyote"),
        (["honest", "--players", 7], "from 2 to 6"),
        (["honest", "--seat", 4], "--seat must be"),
        (["honest", "--seed", -1], "seed must be"),
        (["honest", "--hint", "nobody"], "Unknown agent"),
        (["honest", "random", "--players", 2], "room for 1 of the 2"),
        (["honest", "--players", 2, "--option", "num_players=3"], "given twice"),
        (["honest", "--hint", "honest", "--save", "."], "is a folder"),
    ],
)
def test_a_mistake_is_refused_before_the_game(run, arguments, message):
    status, out, errors = run("play", *arguments, typed=COUP_MOVES)
    assert (status, out) == (2, "")
    assert message in errors
