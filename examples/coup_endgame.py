"""Solve an endgame of Coup exactly, and measure how far agents can be exploited in it.

python examples/coup_endgame.py

Each player has one hidden card. The first has 3 coins and one turn left: the second has 12, and must launch a coup.
"""

import argparse

import bluff_envs
from bluff_envs.search.exact import game_value

SETUP = {"start": 0, "coins": [3, 12], "lost": [["ambassador"], ["captain"]]}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("agents", nargs="*", default=["random", "pretrained", "champion-v1"])
    agents = parser.parse_args().agents
    print(f"With best play the first player wins {(1 + game_value(bluff_envs.Node('coup', 2, SETUP))) / 2:.2%}.")
    print("Exploitability, in points of win rate:")
    for name in agents:
        print(f"  {name}: {100 * bluff_envs.exploit(name, game='coup', attacker='exact', setup=SETUP).above_par:.2f}")
