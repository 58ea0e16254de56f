"""The exact best response in Liar's Dice with one six-faced die each, against OpenSpiel's Python `exploitability`."""

import time

import pyspiel
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import UniformRandomPolicy

import bluff_envs


def ours(faces: int = 6) -> float:
    options = {"dice": 1, "faces": faces, "one_round": True}
    report = bluff_envs.exploit("random", game="liars_dice", options=options, attacker="exact", setup={"start": 0})
    return report.exploitability


def theirs() -> float:
    game = pyspiel.load_game("liars_dice")
    return float(exploitability(game, UniformRandomPolicy(game)))


if __name__ == "__main__":
    ours(2)  # compiling is not counted
    seconds = []
    for name, measure in (("bluff_envs", ours), ("OpenSpiel", theirs)):
        start, found = time.perf_counter(), measure()
        seconds.append(time.perf_counter() - start)
        print(f"{name}: {found:.7f} in {seconds[-1]:.2f} s")
    print(f"{seconds[1] / seconds[0]:.1f} times as fast")
