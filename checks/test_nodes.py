"""`torchrun --nnodes 2`, with each node in a network namespace of its own. A cable joins them, and nothing else."""

import os
import shutil
import subprocess
import sys

import pytest

ADDRESSES = ["10.77.0.1", "10.77.0.2"]
SCRIPT = """
import hashlib
import bluff_envs
from stable_baselines3.common.callbacks import BaseCallback

class Report(BaseCallback):
    def _on_step(self):
        return True

    def _on_training_end(self):
        print("weights", hashlib.sha256(self.model.policy.parameters_to_vector().tobytes()).hexdigest())

small = dict(n_envs=64, n_steps=16, batch_size=256, stage_length=64, threads=1, bots={}, quiet=True, callback=Report())
bluff_envs.train(out="run", steps=10_000, **small)
print("steps", bluff_envs.train(out="run", steps=20_000, resume=True, **small).steps)
"""


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@pytest.fixture
def namespaces():
    names, made = [f"bluff-{os.getpid()}-{node}" for node in range(2)], []
    if shutil.which("ip") is None:
        pytest.skip("needs Linux's ip command")
    try:
        try:
            for name in names:
                ip("netns", "add", name)
                made.append(name)
            ip("link", "add", "cable", "netns", names[0], "type", "veth", "peer", "name", "cable", "netns", names[1])
        except subprocess.CalledProcessError as error:
            pytest.skip(f"cannot make network namespaces here: {error.stderr.decode().strip()}")
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "cable")
            for link in ("cable", "lo"):
                ip("-n", name, "link", "set", link, "up")
        yield names
    finally:
        for name in made:
            ip("netns", "delete", name)


def test_two_nodes_with_no_shared_disk_train_and_then_resume_in_the_same_processes(namespaces, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    nodes = []
    try:
        for node, name in enumerate(namespaces):
            (tmp_path / name).mkdir()
            torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes", "2", "--node-rank", str(node)]
            command = ["ip", "netns", "exec", name, *torchrun, "--master-addr", ADDRESSES[0], tmp_path / "script.py"]
            env = os.environ | {"GLOO_SOCKET_IFNAME": "cable"}
            nodes.append(subprocess.Popen(command, cwd=tmp_path / name, env=env, stdout=subprocess.PIPE, text=True))
        first, second = (node.communicate(timeout=400)[0] for node in nodes)
    finally:
        for node in nodes:
            node.terminate()
    assert [node.returncode for node in nodes] == [0, 0]
    assert first == second
    assert first.split()[::2] == ["weights", "weights", "steps"]
    assert int(first.split()[-1]) >= 20_000
    assert [(tmp_path / name / "run" / "agent.safetensors").exists() for name in namespaces] == [True, False]
