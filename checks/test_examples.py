"""The examples for other libraries, each run against the real one. checks/libraries.sh installs them.

Each must learn: the low end of its interval must be well above par, which is 25%.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

CHECKS = Path(__file__).resolve().parent
EXAMPLES = CHECKS.parent / "examples"
ISOLATED = CHECKS / "isolated.sh"


def train(command, arguments, folder):
    """Run a training example, and give the low end of its win rate's interval, in percent."""
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [*command, *arguments.split()], cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    found = re.search(r"^Win rate against random: (.+)% \((.+)% to (.+)%\), par 25%$", done.stdout, re.MULTILINE)
    assert found, done.stdout
    rate, low, high = map(float, found.groups())
    assert 0 <= low <= rate <= high <= 100
    return low


@pytest.fixture(scope="module")
def isolated():
    try:
        tried = subprocess.run([ISOLATED, "true"], capture_output=True, text=True)
    except OSError as error:
        pytest.skip(f"Ray runs only in a network namespace, which needs Linux: {error}")
    if tried.returncode:
        pytest.skip(f"Ray runs only in a network namespace, and none can be made here: {tried.stderr.strip()}")
    return ISOLATED


@pytest.mark.parametrize("name", ["tianshou_ppo.py", "torchrl_ppo.py"])
def test_an_example_learns(name, python_with, tmp_path):
    assert train([python_with("libraries"), EXAMPLES / name], "--game coyote --steps 8000 --games 200", tmp_path) > 33


def test_agilerl_learns(python_with, tmp_path):
    assert train([python_with("agilerl"), EXAMPLES / "agilerl_ippo.py"], "--games 400", tmp_path) > 50


def test_supersuit_stacks_frames(python_with):
    script = """if True:
        import supersuit
        from bluff_envs import coup_v0

        turns = supersuit.frame_stack_v1(coup_v0.raw_env(mask_in="info"), 2)
        together = supersuit.frame_stack_v1(coup_v0.parallel_env(mask_in="info"), 2)
        turns.reset(seed=0)
        for agent in turns.agent_iter():
            observation, _, over, _, info = turns.last()
            turns.step(None if over else info["action_mask"].argmax())
        observations, infos = together.reset(seed=0)
        while together.agents:
            observations, *_, infos = together.step({agent: infos[agent]["action_mask"].argmax() for agent in infos})
        assert len(observation) == len(observations["player_0"]) == 2 * turns.unwrapped.game.observation_size()
    """
    subprocess.run([python_with("agilerl"), "-c", script], check=True)


def test_isolation_leaves_only_loopback_and_a_scratch_home(isolated):
    script = 'ip -brief link | cut -d " " -f 1; ls -A "$HOME"; echo "$RAY_USAGE_STATS_ENABLED"'
    seen = subprocess.run([isolated, "sh", "-c", script], capture_output=True, text=True, check=True)
    assert seen.stdout.split() == ["lo", "ray_bootstrap_config.yaml", "0"]


def test_rllib_learns(isolated, python_with, tmp_path):
    assert (
        train([isolated, python_with("rllib"), EXAMPLES / "rllib_ppo.py"], "--steps 10000 --games 400", tmp_path) > 33
    )


def test_rllib_learns_on_a_cluster(isolated, python_with, tmp_path):
    script = """
        set -e
        "$1" -m ray.scripts.scripts get-auth-token --generate > /dev/null
        "$1" -m ray.scripts.scripts start --head --num-cpus 2 --object-store-memory 200000000 \\
            --include-dashboard false --disable-usage-stats
        "$@"
    """
    command = [isolated, "sh", "-c", script, "sh", python_with("rllib"), EXAMPLES / "rllib_ppo.py"]
    assert train(command, "--game coyote --address auto --runners 1 --steps 10000 --games 200", tmp_path) > 30
