"""Information-set Monte Carlo tree search, for any game. Try it:

    bluff-envs evaluate examples/ismcts.py:ISMCTS --against random --players 4 --games 40

Each simulation deals the hidden cards anew and walks one shared tree of moves (single-observer ISMCTS). The deals are
uniform, so the search learns nothing from what the others have claimed.
"""

import math
import random
from dataclasses import dataclass, field

from bluff_envs import Table, View


@dataclass
class Node:
    """The statistics of a move, from the side of the seat that makes it."""

    visits: int = 0
    available: int = 0  # the simulations in which the move was legal: that depends on the deal
    payout: float = 0.0
    children: dict[tuple[int, str], "Node"] = field(default_factory=dict)

    def priority(self, exploration: float) -> float:
        if not self.visits:
            return math.inf
        return self.payout / self.visits + exploration * math.sqrt(math.log(self.available) / self.visits)


class ISMCTS:
    def __init__(self, simulations: int = 200, exploration: float = 1.0) -> None:
        self.simulations = simulations
        self.exploration = exploration

    def choose(self, view: View) -> str:
        moves = view.legal_moves()
        if len(moves) == 1:
            return moves[0]
        rng, root = random.Random(view.seed), Node()
        for _ in range(self.simulations):
            self.simulate(root, view.resample(seed=rng.getrandbits(31)), rng)
        (_, move), best = max(root.children.items(), key=lambda item: (item[1].visits, item[1].payout))
        view.note = f"mean payout {best.payout / best.visits:+.2f} over {best.visits} simulations"
        return move

    def simulate(self, node: Node, table: Table, rng: random.Random) -> None:
        path = []
        while (seat := table.to_act) is not None:  # down the tree, as far as the first untried move
            moves = table.legal_moves()
            rng.shuffle(moves)
            options = {move: node.children.setdefault((seat, move), Node()) for move in moves}
            for option in options.values():
                option.available += 1
            move, node = max(options.items(), key=lambda item: item[1].priority(self.exploration))
            table.play(move)
            path.append((seat, node))
            if not node.visits:
                break
        while table.to_act is not None:  # then at random to the end
            table.play(rng.choice(table.legal_moves()))
        for seat, node in path:
            node.visits += 1
            node.payout += table.rewards[seat]
