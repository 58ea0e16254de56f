"""Writes a small sample of every format into a new folder: python tests/release/samples.py tests/samples/COMMIT

Run it with the release installed.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from stable_baselines3.common.callbacks import BaseCallback

import bluff_envs

# A stage is one update on one minibatch, so its loss is computed before the optimiser moves a weight.
TINY = {"n_envs": 32, "n_steps": 16, "stage_length": 16, "net_arch": [2], "critic_arch": [2], "past_size": 1}
TINY |= {"steps": 3000, "checkpoints": 1, "threads": 1, "precision": "float32", "eval_games": 0}
ADAM = TINY | {"optimizer": "adam"}
DUEL_KEYS = """\
duel_self_play: 3
duel_ent_coef: [0.4, 0.2]
duel_kl_coef: 5
duel_endgames: false
by_players:
  2: {ent_coef: 0.1}
  3: {kl_coef: 2, bots: {honest: 5}}
"""
SWEEP = {"vary": {"gamma": [0.9, 1]}, "seeds": 2, "jobs": 1, "quiet": True} | ADAM
EXPLOIT = {"players": 2, "games": 4, "steps": 500, "n_envs": 32, "n_steps": 16, "threads": 1}
EXPLOIT |= {"net_arch": [2], "critic_arch": [2], "optimizer": "adam", "checkpoints": 1}


class StopHalfWay(BaseCallback):
    def _on_step(self):
        return self.num_timesteps < 1500


def write_reports(run, sweep):
    """Into the working folder, as JSON and CSV."""

    def files(kind):
        return {"json": f"{kind}.json", "csv": f"{kind}.csv"}

    bluff_envs.evaluate([run, "honest"], against="random", players=2, games=4, **files("evaluation"))
    bluff_envs.tournament([run, "honest"], players=2, games=4, **files("tournament"))
    bluff_envs.compare([sweep, run], against="random", players=2, games=4, curves=True, **files("comparison"))
    bluff_envs.exploit("honest", out="exploiter", **EXPLOIT, **files("exploitation"))


def write_stopped_run(name, config, settings):
    """Beside the run go the metrics with which the release finishes it."""
    run = bluff_envs.train(config, out=name, callback=StopHalfWay(), quiet=True, **settings)
    shutil.copytree(name, "finished")
    bluff_envs.train(out="finished", resume=True, quiet=True)
    shutil.copy("finished/metrics.csv", f"{name}_finished.csv")
    shutil.rmtree("finished")
    return run


def write_served():
    """A table in its second game, with the host to move, and a table that waits for a guest."""
    from server import Seat, serving

    with serving("served") as client:
        playing, waiting = (
            Seat(client, client.post("/api/tables", json=table).json())
            for table in (
                {"game": "coup", "name": "Zoë", "seats": ["human", "honest", "champion"]},
                {"game": "coyote", "variant": "trickster", "seats": ["human", "human", "bluffer"]},
            )
        )
        playing.post("rematch", number=playing.finish()["number"])
        playing.move(playing.wait_until("moves"))
        seats = {"playing": playing.granted, "waiting": waiting.granted, "state": playing.wait_until("moves")}
    Path("served_seats.json").write_text(json.dumps(seats), encoding="utf-8")


def write_all():
    Path("duel_keys.yaml").write_text(DUEL_KEYS, encoding="utf-8")
    write_stopped_run("default_run", None, TINY)
    write_stopped_run("duel_keys_run", "duel_keys.yaml", ADAM)

    first = bluff_envs.sweep(out="sweep", member=0, **SWEEP).runs[0].path
    bluff_envs.train(first / "config.yaml", seed=1, out=first.with_name("seed-1"), callback=StopHalfWay(), quiet=True)

    class Save(BaseCallback):
        def _on_step(self):
            return True

        def _on_training_end(self):
            self.model.save("callback.zip")

    evaluating = {"eval_every": 1500, "eval_against": "random", "curve_games": 4}
    run = bluff_envs.train(out="run", callback=Save(), quiet=True, **ADAM, **evaluating)
    bluff_envs.export(run, "exported.zip")
    bluff_envs.export(run, "exported.onnx")
    write_reports("run", "sweep")
    write_served()
    bluff_envs.dataset("served/games.jsonl", "dataset.npz", history=2, secrets=True)

    for folder in list(Path().rglob("tensorboard")):  # its files are named after the computer
        shutil.rmtree(folder)
    for file in [*Path().rglob("*.png"), *Path().rglob("*lock")]:
        file.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    write_all()
