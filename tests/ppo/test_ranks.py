"""Two ranks on loopback, with the environment that torchrun gives them."""

import os
import socket
import sys

import pytest
from small_runs import SMALL, start, state_of

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")]

HARDENED = SMALL | {"kl_coef": 0.2, "attackers": 3, "attacker_every": 8000, "attacker_steps": 1500}
HARDENED |= {"eval_every": 10_000, "eval_against": "random", "curve_games": 8}
SCRIPT = f"""
import hashlib, os, sys
import bluff_envs
from stable_baselines3.common.callbacks import BaseCallback

class Report(BaseCallback):
    def _on_step(self):
        if self.model.learner.ranks.rank and sys.argv[2] == "drift":
            self.model.policy.action_net.bias.data += 1e-6
            self.model.n_epochs = 3  # only rank 0's values count
        if self.model.learner.ranks.rank and sys.argv[2] == "die" and self.num_timesteps > 12_000:
            os._exit(9)
        return True

    def _on_training_end(self):
        print(hashlib.sha256(self.model.policy.parameters_to_vector().tobytes()).hexdigest())
        print(hashlib.sha256(self.model.learner.rollout.batch.observations.tobytes()).hexdigest())

if sys.argv[2] == "again":
    first = bluff_envs.train(out=sys.argv[1] + "-first", steps=2000, quiet=True, **{SMALL})
    assert first.agent.training["steps"] == first.steps

bluff_envs.train(out=sys.argv[1], steps=30_000, resume=True, quiet=True, callback=Report(), **{HARDENED})
"""


def launch(folder, mode="exact"):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, "-c", SCRIPT, str(folder), mode]
    return [start(command, env=os.environ | shared | {"RANK": str(rank)}) for rank in range(2)]


def finish(ranks):
    outputs = [rank.communicate(timeout=300) for rank in ranks]
    assert [rank.returncode for rank in ranks] == [0, 0], outputs
    return [output.split() for output, _ in outputs]


def test_ranks_keep_the_same_weights_and_a_lost_rank_ends_the_run_resumably(tmp_path):
    (weights, tables), (other_weights, other_tables) = finish(launch(tmp_path / "whole", "again"))
    assert weights == other_weights
    assert tables != other_tables
    assert {"reference", "attacker.1"} <= state_of(tmp_path / "whole").groups.keys()
    assert [each.steps for each in state_of(tmp_path / "whole").evaluations] == [10_000, 20_000, 30_000]

    leader, follower = launch(tmp_path / "lost", "die")
    follower.communicate(timeout=300)
    assert "Another rank was lost" in leader.communicate(timeout=60)[1]
    assert state_of(tmp_path / "lost").progress.steps < 30_000
    assert [words[0] for words in finish(launch(tmp_path / "lost"))] == [weights, weights]


def test_a_rank_that_rounds_differently_does_not_drift_away(tmp_path):
    (weights, _), (other_weights, _) = finish(launch(tmp_path, "drift"))
    assert weights == other_weights
