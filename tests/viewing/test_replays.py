import dataclasses
import io
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from viewing.games import TABLES, played

import bluff_envs
from bluff_envs.errors import BadInput
from bluff_envs.replays import storage
from bluff_envs.replays.format import Move, Replay
from bluff_envs.replays.storage import ReplayWriter, read_replay, read_replays

SAMPLE = Path(__file__).parents[1] / "samples" / "replays_v1.jsonl"
TEXT = SAMPLE.read_text(encoding="utf-8")
FIRST, SECOND = TEXT.splitlines()
fuzz = settings(derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "games.jsonl"


def test_the_sample_of_version_1_still_replays():
    coup, coyote = read_replays(SAMPLE)
    assert (coup.game, coup.seed, coup.index, coup.agents) == ("coup", 1, 2, ["random", "random"])
    assert coup.moves[:2] == [Move("foreign_aid", "a note", replaced=True), Move("pass")]
    assert coup.claims[4] == [{"kind": "exchange", "seat": 1, "card": "ambassador", "bluff": True}]
    assert coyote.result == {"winner": 1, "truncated": False, "rewards": [-0.5, 1.0, -0.5]}
    assert coup.to_json() == json.loads(FIRST)


@pytest.mark.parametrize(("game", "options"), [*TABLES, ("coup", {"max_turns": 3})])
def test_a_game_is_on_disk_at_once_and_replays_exactly(file, game, options):
    replay = played(game, options)
    with ReplayWriter(file) as writer:
        writer.write(replay)
        assert list(read_replays(file)) == [replay]
    tables = list(read_replay(file).tables())
    assert tables[0].snapshot() == bluff_envs.Table(game, seed=1, index=3, **options).snapshot()
    assert [table.to_act for table in tables] == [*replay.seats, None]
    assert replay.result["rewards"] == tables[-1].rewards
    assert replay.result["truncated"] == ("max_turns" in options)
    marks = [(event.seat, event.bluff) for event in tables[-1].events() if event.bluff is not None]
    assert [(claim["seat"], claim["bluff"]) for claims in replay.claims for claim in claims] == marks


def test_any_note_survives_and_a_huge_one_is_cut(file):
    notes = ["a\nb\u2028\r\x00\ud800é", "x" * 20_000]
    moves = [Move("income", note) for note in notes]
    with ReplayWriter(file) as writer:
        writer.write(Replay.from_moves("coup", {"num_players": 2}, 2**64 - 1, 0, ["a", "b"], moves))
    replay = read_replay(file)
    assert [move.note for move in replay.moves] == [notes[0], "x" * 10_000]
    assert replay.result is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\r\n", "\n\n", ""])
def test_files_as_editors_save_them_are_read_and_added_to(file, encoding, ending):
    file.write_bytes(f"{FIRST}\r\n{SECOND}{ending}".encode(encoding))
    games = list(read_replays(SAMPLE))
    assert list(read_replays(file)) == games
    with ReplayWriter(file) as writer:
        writer.write(games[0])
    assert list(read_replays(file)) == [*games, games[0]]


@pytest.mark.parametrize("kept", [1, 2, 15, 200, len(SECOND) - 1])
def test_games_before_a_cut_stay_readable_and_are_kept_by_a_writer(file, kept):
    file.write_text(f"{FIRST}\n{SECOND[:kept]}", encoding="utf-8")
    games = read_replays(file)
    first = next(games)
    with pytest.raises(BadInput, match=r"Line 2 .* is cut off"):
        next(games)
    with ReplayWriter(file) as writer:
        writer.write(first)
    assert list(read_replays(file)) == [first, first]


@pytest.mark.parametrize(
    "content",
    [
        *(b"my notes", b'{"results": []}\n', b"{\n}\n", b"{", b"\x89PNG\0\xff", f"{FIRST[:99]}\n{SECOND}\n".encode()),
        *(f"{FIRST}\n{SECOND[:kept]}{FIRST}".encode() for kept in (1, 10, 99)),
        f"{FIRST}\n{SECOND} and a remark".encode(),
        f"{FIRST}\n{SECOND.replace('},', '}', 1)}".encode(),
    ],
    ids=range(11),
)
def test_a_writer_leaves_other_files_alone(file, content):
    file.write_bytes(content)
    with pytest.raises(BadInput, match="Nothing was added"):
        ReplayWriter(file)
    assert file.read_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", SECOND[:200]], ids=len)
def test_games_that_share_the_last_line_are_kept(file, ending, encoding):
    file.write_text(f"{FIRST}\n{FIRST}{SECOND}{ending}", encoding=encoding)
    first, second = read_replays(SAMPLE)
    with ReplayWriter(file) as writer:
        writer.write(first)
    assert list(read_replays(file)) == [first, first, second, first] and writer.games == 4


def test_a_cut_at_any_byte_is_told_from_damage(file):
    line = FIRST.replace("a note", "é \\u00e9 }").encode()
    for kept in [*range(1, 330), *range(len(line) - 70, len(line))]:
        file.write_bytes(line + b"\n" + line[:kept])
        assert storage.check_appendable(file)[1] == len(line) + 1, line[:kept]


@pytest.mark.parametrize("change", ["replaced", "edited", "deleted"])
def test_a_writer_follows_its_path(tmp_path, change):
    file, (first, second) = tmp_path / "folder" / "games.jsonl", read_replays(SAMPLE)
    with ReplayWriter(file) as writer:
        writer.write(first)
        if change != "edited":
            shutil.rmtree(file.parent)
        if change != "deleted":
            file.parent.mkdir(exist_ok=True)
            file.write_text(SECOND, encoding="utf-16")
        writer.write(first)
    assert list(read_replays(file)) == ([first] if change == "deleted" else [second, first])


def test_adding_a_game_parses_only_the_ends_of_the_file(file, monkeypatch):
    file.write_text(TEXT * 50 + SECOND[:200], encoding="utf-8")
    replay, parse, lines = read_replay(SAMPLE), storage._records_in, []
    monkeypatch.setattr(storage, "_records_in", lambda line, *a, **k: lines.append(line) or parse(line, *a, **k))
    with ReplayWriter(file) as writer:
        writer.write(replay)
        writer.write(replay)
    assert len(lines) == 2 and file.read_text(encoding="utf-8") == TEXT * 50 + f"{FIRST}\n" * 2


def test_another_encoding_is_named(file):
    file.write_text(FIRST.replace("random", "José"), encoding="cp1252")
    with pytest.raises(BadInput, match=r"Line 1 .* not UTF-8.*Windows-1252"):
        read_replay(file)


def test_a_full_disk_leaves_only_whole_games_and_the_writer_goes_on(file, monkeypatch):
    class Filling(io.FileIO):
        full = False

        def write(self, data):
            if self.full:
                raise OSError(28, "No space left on device")
            self.full = True
            return super().write(data[:50])

    replay = read_replay(SAMPLE)
    with ReplayWriter(file) as writer:
        writer.write(replay)
        with monkeypatch.context() as patch, pytest.raises(OSError, match=file.name):
            patch.setattr(Path, "open", lambda path, mode, buffering: Filling(path, mode))
            writer.write(replay)
        assert list(read_replays(file)) == [replay]
        writer.write(replay)
    assert list(read_replays(file)) == [replay] * 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "newer format version 2"),
        ('"game_version":0', '"game_version":7', "coup v7 is not registered"),
        ("bluff_envs.replay", "other", "not a saved game"),
        ('"coup"', '"os:system"', "Unknown game"),
        ('"seed":1', '"seed":2', "does not replay"),
        ('"seed":1,', "", "'seed' is missing"),
        ('"seed":1', '"seed":1,"seed":1', "'seed' twice"),
        ('"seed":1', '"names":["Ann"],"seed":1', "names must be 2 names"),
        ('"max_turns"', '"setup"', "Unknown coup option"),
        ('"bluff":true', '"bluff":false', "claims of move 5"),
        ('"seat":1', '"seat":0', "seat of move 1"),
        ('"winner":1', '"winner":0', "the result"),
        ('"foreign_aid"', '"pass"', "Move 1: .* not a legal move"),
        ('"a note"', "[" * 100_000, "is damaged"),
        (FIRST, "", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_changed_file_is_refused_with_the_cause(file, old, new, message):
    file.write_text(FIRST.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(BadInput, match=message) as error:
        list(read_replays(file))
    assert file.name in str(error.value)


def test_stepping_checks_the_game():
    with pytest.raises(BadInput, match="does not replay"):
        next(dataclasses.replace(read_replay(SAMPLE), index=0).tables())


def test_an_oversized_game_is_neither_read_nor_written(file, monkeypatch):
    replay = read_replay(SAMPLE)
    monkeypatch.setattr(storage, "MAX_LINE", 500)
    with pytest.raises(BadInput, match="over the limit"):
        read_replay(SAMPLE)
    with ReplayWriter(file) as writer, pytest.raises(BadInput, match="too long"):
        writer.write(replay)


def read_or_refuse(file):
    """Whatever is accepted must replay to the result that it gives."""
    try:
        games = list(read_replays(file))
    except BadInput as error:
        assert file.name in str(error)
        return
    for game in games:
        assert list(game.tables())[-1].winner == (game.result or {}).get("winner")


@fuzz
@given(st.integers(0, len(TEXT)), st.integers(0, 40), st.binary(max_size=6))
def test_fuzzed_bytes(file, start, length, inserted):
    file.write_bytes(TEXT[:start].encode() + inserted + TEXT[start + length :].encode())
    read_or_refuse(file)


def slots(value):
    for key in value if isinstance(value, dict) else range(min(len(value), 3)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=4,
)


@fuzz
@given(st.sampled_from([FIRST, SECOND]), st.integers(0, 99), JSON)
def test_fuzzed_values(file, line, choice, value):
    record = json.loads(line)
    places = list(slots(record))
    holder, key = places[choice % len(places)]
    holder[key] = value
    file.write_text(json.dumps(record), encoding="utf-8")
    read_or_refuse(file)
