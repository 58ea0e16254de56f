import numpy as np
import pytest
from viewing.games import TABLES, played, without_scene

import bluff_envs
from bluff_envs.engine.events import Event
from bluff_envs.errors import BadInput
from bluff_envs.viewing import art, draw, show
from bluff_envs.viewing.board import board_of, lines_of

SIZES = [("coup", {"num_players": n}) for n in range(2, 7)] + [("coyote", {"num_players": n}) for n in range(3, 7)]


@pytest.mark.parametrize(("game", "options"), SIZES)
def test_pictures_have_one_size_and_follow_the_game(game, options):
    tables = list(played(game, options).tables())
    pictures = [draw(table, viewer) for table in (tables[0], tables[1], tables[-1]) for viewer in (None, 0)]
    assert {(picture.shape, picture.dtype) for picture in pictures} == {((656, 1152, 3), np.dtype(np.uint8))}
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)
    pictures[0][:] = 0
    assert draw(tables[0], None).any()


@pytest.mark.parametrize(("game", "options"), TABLES)
def test_a_seat_sees_the_same_whatever_is_hidden_from_it(game, options, capsys):
    def printed(table, viewer):
        show(table, viewer)
        return capsys.readouterr().out

    tables = list(played(game, options).tables())[:-1]
    phases = {table.snapshot()["phase"]: table for table in tables}
    for table in phases.values():
        for seat in (table.to_act, (table.to_act + 1) % 6):
            twins = (table.resample(seat, seed) for seed in range(20))
            twin = next(twin for twin in twins if twin.snapshot() != table.snapshot())
            assert np.array_equal(draw(table, seat), draw(twin, seat))
            assert printed(table, seat) == printed(twin, seat)
    twin = tables[0].resample(0, seed=1)
    assert not np.array_equal(draw(tables[0], None), draw(twin, None))
    assert printed(tables[0], None) != printed(twin, None)


@pytest.mark.parametrize(("game", "options"), TABLES)
def test_no_text_is_cut_short_at_a_table_of_six(game, options, monkeypatch):
    written, lettering = set(), art._lettering
    monkeypatch.setattr(art, "_lettering", lambda *text: written.add(text) or lettering(*text))
    for table in list(played(game, options).tables())[::2]:
        draw(table, None)
    assert not [text for text, size in written if text.endswith("...") or size < 12]
    assert any("(a bluff)" in text for text, _ in written)


def test_the_terminal_shows_cards_coins_the_claim_and_who_is_to_move(capsys):
    setup = {"start": 0, "hands": [["captain"], ["duke", "contessa"]], "lost": [["assassin"], []], "coins": [1, 5]}
    table = bluff_envs.Table("coup", 2, seed=1, setup=setup)
    table.play("tax")
    show(table, 1)
    seen = " ".join(capsys.readouterr().out.split())
    assert "player_0 [hidden] (lost assassin) 1 coin claims duke" in seen
    assert "> player_1 [duke] [contessa] 5 coins" in seen
    assert "bluff" not in seen
    show(table, None)
    assert "player_0 claimed duke to take tax (a bluff)." in capsys.readouterr().out


def test_runs_of_events_share_a_line():
    table = bluff_envs.Table("coup", seed=1)
    events = [Event("pass", 0), Event("pass", 1), Event("pass", 2), Event("pass", 1), *[Event("draw", 3)] * 2]
    lines = lines_of(table.game, events, board_of(table, 0, ["you", "player_1", "player_2", "player_3"]))
    assert [line.text for line in lines] == [
        "You, player_1 and player_2 passed; player_1 passed.",
        "player_3 drew a card, twice.",
    ]


def test_a_game_without_a_scene_is_shown_in_words(capsys):
    table = bluff_envs.Table(without_scene("coup"), 6, seed=1)
    show(table, 0)
    assert "coins: [2, 2, 2, 2, 2, 2]" in capsys.readouterr().out
    assert np.array_equal(draw(table, 0), draw(table.resample(0, seed=1), 0))
    assert not np.array_equal(draw(table, None), draw(table.resample(0, seed=1), None))


@pytest.mark.parametrize("viewer", [-1, 4, "player_0", 1.0])
def test_a_viewer_must_be_a_seat(viewer):
    for render in (draw, show):
        with pytest.raises(BadInput, match="seat must be"):
            render(bluff_envs.Table("coup", 4), viewer)
