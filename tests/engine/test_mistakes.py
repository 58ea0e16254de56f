"""A rule that cannot be compiled is reported by its file, its line and the cause."""

import runpy

import pytest
from small_runs import ROOT

from bluff_envs import BadInput, Table


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("card=s.cards[each])", "crad=s.cards[each])", "unexpected keyword argument 'crad'"),
        ("s.payout[winner] = s.stakes[loser]", "s.payout[winner] = s.stake[loser]", "there is no field 'stake'"),
        ("award_pot(s, other)", "snapshot(s)", "snapshot is not marked with @rule"),
        ("    finish(s, winner)", "    finish(s, winer)", "name 'winer' is not defined"),
    ],
)
def test_a_mistake(right, wrong, cause, tmp_path):
    text = (ROOT / "examples" / "kuhn.py").read_text(encoding="utf-8").replace("bluff_envs.register_game(", "(")
    (tmp_path / "mine.py").write_text(text.replace(right, wrong), encoding="utf-8")
    with pytest.raises(BadInput) as error:
        Table(runpy.run_path(str(tmp_path / "mine.py"))["KUHN"])
    message, line = str(error.value), text[: text.index(right)].count("\n") + 1
    assert f"mine.py, line {line}, " in message and cause in message and "\n" not in message
