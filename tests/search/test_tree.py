import copy
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from random_play import every_table, interpreted, random_action

from bluff_envs import BadInput, IllegalMove, Node, Table
from bluff_envs.engine import below, chance, randomness, shuffle, uniform


def leaves(node, weight=1.0):
    """The decisions that follow a run of draws, with their chances."""
    if not node.is_chance:
        return [(node, weight)]
    assert sum(each.chance for each in node.outcomes()) == pytest.approx(1)
    return [leaf for each in node.outcomes() for leaf in leaves(node.child(each.id), weight * each.chance)]


def test_coups_deal_has_the_chances_of_the_deck_and_a_first_player():
    deals = Counter()
    for node, weight in leaves(Node("coup", 2)):
        deals[str(node.table().snapshot()["hands"]), node.to_act] += weight
    pair_and_third = Fraction(3, 15) * Fraction(2, 14) * 2 * Fraction(1, 13) * Fraction(3, 12)
    assert deals[str([["duke", "duke"], ["duke", "captain"]]), 1] == pytest.approx(pair_and_third / 2)
    assert len(deals) == 2 * (15 * 15 - 5)  # nobody is dealt four of a kind


class Recording:
    """Draws as a seeded table would, and notes the outcomes that a Node would be given."""

    def __init__(self, stream):
        self.dice, self.outcomes = np.array([(stream,)], randomness.DICE)[0], []

    def _draw(self, helper, *arguments):
        token = randomness.explicit.set(None)
        try:
            return getattr(randomness, helper)(self.dice, *arguments)
        finally:
            randomness.explicit.reset(token)

    def below(self, count):
        self.outcomes.append(self._draw("below", count))
        return self.outcomes[-1]

    def draw_card(self, counts):
        card = self._draw("draw_card", counts)
        self.outcomes += [card] * int(np.count_nonzero(counts) > 1)
        return card

    def shuffle(self, cards, start, stop):
        self._draw("shuffle", cards, start, stop)
        self.outcomes += cards[start : stop - 1].tolist()


@every_table
def test_given_a_seeds_outcomes_the_tree_plays_that_seeds_game(game, options):
    table, node, rng = Table(game, seed=3, **options), Node(game, **options), np.random.default_rng(3)
    stream = randomness.streams(3, 0)[0]
    while True:
        if node.is_chance:
            recording, before = Recording(stream), node._table
            record = (before or table).records.copy()
            if before is None:
                record.view(np.uint8)[record.dtype.fields["legal"][1] :] = 0
            token = randomness.explicit.set(recording)
            with np.errstate(over="ignore"):
                node._apply_rules(record[0])
            randomness.explicit.reset(token)
            for outcome in recording.outcomes:
                node = node.child(outcome)
        here = node.table()
        assert (here.snapshot(), here.events(), here.rewards) == (table.snapshot(), table.events(), table.rewards)
        assert np.array_equal(here.observe(0, history=8)["observation"], table.observe(0, history=8)["observation"])
        if table.to_act is None:
            break
        action, stream = random_action(table, rng), table.record["rng"]
        table.play(action)
        node = node.child(action)


def test_a_setup_leaves_only_its_open_cards_to_chance():
    root = Node("coup", 2, {"start": 1, "hands": [["duke", "duke"], None], "lost": [[], ["duke"]]})
    assert [(each.name, each.chance) for each in root.outcomes()] == [
        (f"card {card}", 0.25) for card in ("assassin", "captain", "ambassador", "contessa")
    ]
    assert root.child("card captain").table().snapshot()["hands"][1] == ["captain"]
    with pytest.raises(BadInput, match="4 times"):
        Node("coup", 2, {"hands": [["duke", "duke"]] * 2})


def test_a_node_never_changes_and_survives_pickling_in_the_middle_of_a_shuffle():
    node = Node("coyote").child(2).child(16)
    assert copy.deepcopy(node) is node and node.table() is None and node.to_act is None
    assert pickle.loads(pickle.dumps(node)).child(0).outcomes() == node.child(0).outcomes()
    assert len(node.outcomes()) == 16
    with pytest.raises(IllegalMove, match="not an outcome"):
        node.child(16)


def test_a_users_game_gets_it_from_every_helper_but_uniform(monkeypatch, kuhn):
    assert [weight for _, weight in leaves(Node("kuhn"))] == pytest.approx([1 / 6] * 6)

    def deal(s):
        s.cards[:] = 0, 2
        shuffle(s, s.cards, 0, 2)
        s.stakes[:] = 1 + chance(s, 0.3), 1 + below(s, 1)

    dealt = {
        str(x.table().snapshot()["cards"] + x.table().snapshot()["stakes"]): weight
        for x, weight in leaves(Node(interpreted(monkeypatch, "kuhn", deal=deal)))
    }
    assert len(dealt) == 4
    assert dealt["['king', 'jack', 2, 1]"] == pytest.approx(0.15)
    with pytest.raises(BadInput, match="uniform"):
        Node(interpreted(monkeypatch, "kuhn", deal=uniform))
