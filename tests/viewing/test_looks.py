"""How each hand looked to the table."""

import pytest
from viewing.games import TABLES, played

from bluff_envs import Table, load_agent
from bluff_envs.viewing.looks import Onlooker


def test_an_honest_tax_shows_a_duke_and_an_unknown_seat_shows_nothing():
    table = Table("coup", 3, 0, {"start": 0, "hands": [["captain", "contessa"], None, None]})
    onlooker = Onlooker([load_agent("honest"), load_agent("random"), None])
    dealt = onlooker.looks(table, "tax")
    table.play("tax")
    claimant, other, unknown = onlooker.looks(table, None)
    assert dealt[0]["probabilities"] == other["probabilities"] == [round(1 - 12 * 11 / (15 * 14), 2)] * 5
    assert claimant["probabilities"][0] > 0.9 and claimant["truth"] == [False, False, True, False, True]
    assert unknown is None and Onlooker([None, None]).heading({}) is None


def test_a_network_with_a_memory_is_read_as_if_that_were_empty(shared_run):
    table, agent = Table("coup", 2, 0, {"start": 0}), shared_run(memory="gru", memory_size=8).agent
    onlookers = Onlooker([None, agent], agent), Onlooker([agent.stateless()] * 2)
    for move in ("tax", "pass", "income"):
        assert onlookers[0].looks(table, move) == onlookers[1].looks(table, move) != [None, None]
        table.play(move)
    assert onlookers[0].heading({agent.name: "mine"})["models"] == ["mine with an empty memory"] * 2


@pytest.mark.parametrize(("game", "options"), TABLES)
def test_the_looks_do_not_depend_on_any_hidden_card(game, options):
    replay, agent = played(game, options), load_agent("bluffer", game)
    real, blind, seen = Onlooker([agent] * 6), Onlooker([agent] * 6), set()
    for at, (table, move) in enumerate(zip(replay.tables(), replay.moves[:60], strict=False)):
        twin = table.resample(table.to_act, at)
        other = twin.resample((table.to_act + 1) % 6, at)  # this changes what the mover knows too
        twin = other if move.move in other.legal_moves() else twin
        own, twins = (
            [look and tuple(look["probabilities"]) for look in onlooker.looks(each, move.move)]
            for onlooker, each in ((real, table), (blind, twin))
        )
        assert own == twins
        seen.update(own)
    assert len(seen) > 10
