from pathlib import Path

import pytest
import yaml
from random_play import play

from bluff_envs import IllegalMove, Table

CASES = [
    case
    for name in ("scenarios.yaml", "rulings.yaml", "dice_and_discs.yaml")
    for case in yaml.safe_load(Path(__file__).with_name(name).read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
@pytest.mark.parametrize("seed", [0, 1])
def test_scenario(case, seed):
    table = play(Table(case["game"], seed=seed, setup=case["setup"], **case["options"]), case["moves"])
    position = table.snapshot() | {"rewards": table.rewards}
    for key, expected in case["expect"].items():
        if key == "legal":
            assert sorted(table.legal_moves()) == sorted(expected)
        elif key == "also_legal":
            assert set(expected) <= set(table.legal_moves())
        elif key == "illegal":
            for move in expected:
                with pytest.raises(IllegalMove):
                    table.play(move)
        elif key == "hands":
            assert [sorted(hand) for hand in position[key]] == [sorted(hand) for hand in expected]
        else:
            assert position[key] == expected, key


def test_a_proved_card_may_be_drawn_again():
    setup = {"start": 0, "hands": [["duke", "captain"], ["duke", "duke"]]}
    moves = ["0 tax", "1 challenge", "0 reveal duke"]
    hands = [play(Table("coup", 2, seed, setup), moves).snapshot()["hands"][0] for seed in range(100)]
    assert 0 < sum("duke" in hand for hand in hands) < 25


def test_coyotes_draws_apply_to_the_first_round_only():
    setup = {"start": 0, "cards": [1, 2, 3], "centre": 4, "draws": [20, 15]}
    moves = ["0 bid 1", "1 challenge", "1 discard open"]
    assert Table("coyote", 3, 0, setup).snapshot()["deck"][:2] == [20, 15]
    assert len({play(Table("coyote", 3, seed, setup), moves).snapshot()["deck"][0] for seed in range(50)}) > 10


def test_the_full_view_marks_claims():
    coup = Table("coup", 2, 0, {"start": 0, "hands": [["captain", "duke"], ["duke", "duke"]]})
    play(coup, ["0 steal player_1", "1 pass", "1 block captain"])
    assert [(e.kind, e.bluff) for e in coup.events() if e.bluff is not None] == [("steal", False), ("block", True)]
    coyote = play(Table("coyote", 3, 0, {"start": 0, "cards": [1, 2, 3], "centre": 4}), ["0 bid 10", "1 bid 11"])
    assert [(e.number, e.bluff) for e in coyote.events() if e.bluff is not None] == [(10, False), (11, True)]
    assert all(event.bluff is None for table in (coup, coyote) for event in table.events(0))
