"""Solve an endgame of Coup exactly, and measure how far agents can be exploited in it.

pip install -e '.[openspiel]'
python examples/coup_endgame.py

Each player has one hidden card. The first has 3 coins and one turn left: the second has 12, and must launch a coup.
"""

import argparse
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyspiel
from scipy.optimize import linprog

from bluff_envs.adapters import open_spiel

SETUP = {"start": 0, "coins": [3, 12], "lost": [["ambassador"], ["captain"]]}


class Choice(NamedTuple):
    """An information state. A sequence is the number of one seat's run of moves."""

    state: Any
    before: int
    """The sequence that leads here."""
    moves: dict[int, int]
    """The sequence after each action."""


Choices = list[dict[str, Choice]]
Policy = dict[str, list[tuple[int, float]]]


def sequence_form(game: Any) -> tuple[Choices, Any]:
    """Each seat's information states, and the first seat's payoff for each pair of sequences."""
    choices: Choices = [{}, {}]
    counts, payoffs = [1, 1], defaultdict[tuple[int, ...], float](float)

    def walk(state: Any, reach: float, sequences: tuple[int, ...]) -> None:
        if state.is_terminal():
            payoffs[sequences] += reach * state.returns()[0]
        elif state.is_chance_node():
            for outcome, probability in state.chance_outcomes():
                walk(state.child(outcome), reach * probability, sequences)
        else:
            seat, key, legal = state.current_player(), state.information_state_string(), state.legal_actions()
            if key not in choices[seat]:
                moves = {action: counts[seat] + place for place, action in enumerate(legal)}
                choices[seat][key] = Choice(state, sequences[seat], moves)
                counts[seat] += len(legal)
            for action, sequence in choices[seat][key].moves.items():
                walk(state.child(action), reach, (sequence, sequences[1]) if seat == 0 else (sequences[0], sequence))

    walk(game.new_initial_state(), 1.0, (0, 0))
    matrix = np.zeros(counts)
    for sequences, payoff in payoffs.items():
        matrix[sequences] = payoff
    return choices, matrix


def solve(choices: Choices, matrix: Any) -> tuple[float, Policy]:
    """The first player's value and an equilibrium, by the linear program of Koller, Megiddo and von Stengel."""
    flows = [np.zeros((1 + len(own), size)) for own, size in zip(choices, matrix.shape, strict=True)]
    for own, flow in zip(choices, flows, strict=True):  # a state's moves are together as likely as the way there
        flow[0, 0] = 1
        for row, (_, before, moves) in enumerate(own.values(), 1):
            flow[row, before], flow[row, list(moves.values())] = -1, 1
    policy, values = Policy(), []
    for seat, payoffs in enumerate((matrix, -matrix.T)):
        own, other = flows[seat], flows[1 - seat]
        best = linprog(
            -np.eye(1, len(payoffs) + len(other), len(payoffs))[0],
            A_ub=np.hstack([-payoffs.T, other.T]),
            b_ub=np.zeros(payoffs.shape[1]),
            A_eq=np.hstack([own, np.zeros((len(own), len(other)))]),
            b_eq=np.eye(1, len(own))[0],
            bounds=[(0, None)] * len(payoffs) + [(None, None)] * len(other),
        )
        values.append(-best.fun)
        for key, (_, _, moves) in choices[seat].items():
            weights = np.maximum(best.x[list(moves.values())], 1e-12)  # a state that is never reached gets any move
            policy[key] = list(zip(moves, weights / weights.sum(), strict=True))
    return values[0], policy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("agents", nargs="*", default=["random", "pretrained", "champion"])
    agents, game = parser.parse_args().agents, open_spiel.load_game("coup", players=2, setup=SETUP)
    choices, matrix = sequence_form(game)
    value, equilibrium = solve(choices, matrix)
    print(f"With best play the first player wins {(1 + value) / 2:.2%}.")
    policies, states = (
        {"the solution": equilibrium},
        {key: each.state for key, each in (choices[0] | choices[1]).items()},
    )
    for name in agents:
        agent = open_spiel.as_policy(game, name)
        policies[name] = {key: list(agent.action_probabilities(state).items()) for key, state in states.items()}
    print("Exploitability, in points of win rate:")
    tree = pyspiel.convert_to_cached_tree(game)  # it is walked many times
    for name, policy in policies.items():
        gain = pyspiel.exploitability(tree, pyspiel.TabularPolicy(policy))
        print(f"  {name}: {50 * gain:z.2f}")  # a win pays 1 and a loss -1


if __name__ == "__main__":
    main()
