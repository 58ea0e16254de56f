"""Exact beliefs, by walking the whole tree of a small position. It shares no code with the particle filters."""

from collections import Counter

from bluff_envs import Node


def posterior(root: Node, table, seat, probabilities, feature):
    """The chance of each value of `feature`, among the histories that `seat` cannot tell from `table`."""
    seen, key, found = table.events(seat), table.info_key(seat), Counter()

    def walk(node, weight):
        if node.is_chance:
            for outcome in node.outcomes():
                walk(node.child(outcome.id), weight * outcome.chance)
            return
        here = node.table()
        events = here.events(seat)
        if events != seen[: len(events)]:
            return
        if len(events) == len(seen):
            found[feature(here)] += weight * (here.info_key(seat) == key)
        elif node.to_act is not None:
            chances = None if node.to_act == seat else probabilities(here.observe(node.to_act))
            for action in node.legal_actions():
                walk(node.child(action), weight * (1 if chances is None else float(chances[action])))

    walk(root, 1.0)
    return {value: weight / found.total() for value, weight in found.items() if weight}


def distance(tables, feature, exact):
    """The total variation distance between a sample and exact chances."""
    counts = Counter(map(feature, tables))
    assert counts.keys() <= exact.keys()
    return sum(abs(counts[value] / len(tables) - chance) for value, chance in exact.items()) / 2
