"""OpenSpiel's own algorithms on our games: CFR and MCCFR on Kuhn poker, and MCCFR and ISMCTS on Coup.

pip install -e '.[openspiel]'
python examples/open_spiel_solvers.py
"""

import argparse
from typing import Any

import kuhn  # noqa: F401  (registers the game)
import numpy as np
import pyspiel
from open_spiel.python.algorithms import cfr, expected_game_score, exploitability, ismcts, mcts
from open_spiel.python.algorithms.external_sampling_mccfr import ExternalSamplingSolver
from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver

import bluff_envs
from bluff_envs.adapters import open_spiel


def solve_kuhn() -> None:
    game = pyspiel.load_game("bluff_kuhn")
    solver = cfr.CFRPlusSolver(game)
    for _ in range(100):
        solver.evaluate_and_update_policy()
    value = expected_game_score.policy_value(game.new_initial_state(), [solver.average_policy()] * 2)[0]
    print(f"Kuhn poker by CFR+: the first player's value is {value:.4f}, and -1/18 is {-1 / 18:.4f}")

    sampler = ExternalSamplingSolver(game)
    for _ in range(500):
        sampler.iteration()
    print(f"Kuhn poker by MCCFR: exploitability {exploitability.exploitability(game, sampler.average_policy()):.3f}")


def make_ismcts(game: Any, seat: int, seed: int) -> Any:
    rng = np.random.RandomState(seed)
    return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), uct_c=1.5, max_simulations=40, random_state=rng)


def play_coup(games: int) -> None:
    solver = OutcomeSamplingSolver(pyspiel.load_game("bluff_coup", {"players": 2}))
    for _ in range(200):  # far too few to play well: Coup's tree is huge
        solver.iteration()
    agents = [open_spiel.as_agent(solver.average_policy(), "MCCFR"), open_spiel.as_agent(make_ismcts, "ISMCTS")]
    bluff_envs.evaluate(agents, game="coup", against="random", players=2, games=games).show()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", type=int, default=40)
    arguments = parser.parse_args()
    np.random.seed(0)  # OpenSpiel's MCCFR draws from NumPy's global generator
    solve_kuhn()
    play_coup(arguments.games)
