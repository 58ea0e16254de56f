"""The examples for other libraries, each run against the real one. checks/libraries.sh installs them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKS = Path(__file__).resolve().parent
EXAMPLES = CHECKS.parent / "examples"
ISOLATED = CHECKS / "isolated.sh"
LIBRARIES_PYTHON, AGILERL_PYTHON, RLLIB_PYTHON = (
    Path(os.environ["LIBRARIES"]).absolute() / name / "bin" / "python" if "LIBRARIES" in os.environ else sys.executable
    for name in ("libraries", "agilerl", "rllib")
)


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
def test_an_example_trains(name, tmp_path):
    train([LIBRARIES_PYTHON, EXAMPLES / name], "--game coyote --steps 1 --games 8", tmp_path)


def test_agilerl_learns(tmp_path):
    assert train([AGILERL_PYTHON, EXAMPLES / "agilerl_ippo.py"], "--games 400", tmp_path) > 50


def test_supersuit_stacks_frames():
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
    subprocess.run([AGILERL_PYTHON, "-c", script], check=True)


def test_isolation_leaves_only_loopback_and_a_scratch_home(isolated):
    script = 'ip -brief link | cut -d " " -f 1; ls -A "$HOME"; echo "$RAY_USAGE_STATS_ENABLED"'
    seen = subprocess.run([isolated, "sh", "-c", script], capture_output=True, text=True, check=True)
    assert seen.stdout.split() == ["lo", "ray_bootstrap_config.yaml", "0"]


def test_rllib_trains(isolated, tmp_path):
    train([isolated, RLLIB_PYTHON, EXAMPLES / "rllib_ppo.py"], "--steps 1 --games 8", tmp_path)


def test_rllib_trains_on_a_cluster(isolated, tmp_path):
    script = """
        set -e
        "$1" -m ray.scripts.scripts get-auth-token --generate > /dev/null
        "$1" -m ray.scripts.scripts start --head --num-cpus 2 --object-store-memory 200000000 \\
            --include-dashboard false --disable-usage-stats
        "$@"
    """
    command = [isolated, "sh", "-c", script, "sh", RLLIB_PYTHON, EXAMPLES / "rllib_ppo.py"]
    train(command, "--game coyote --address auto --runners 1 --steps 1 --games 8", tmp_path)
