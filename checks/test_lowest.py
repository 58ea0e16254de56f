"""The lowest versions that pyproject.toml allows work together. checks/libraries.sh installs them."""

import os
import subprocess
import sys
from pathlib import Path

CHECKS = Path(__file__).parent


def test_the_main_jobs_work_with_the_lowest_versions(python_with, tmp_path):
    pins = subprocess.check_output([sys.executable, CHECKS / "lowest_versions.py"], text=True)
    (tmp_path / "pins.txt").write_text(pins, encoding="utf-8")
    # Another Numba compiles again, and speed is not the question.
    env = os.environ | {"NUMBA_OPT": "0", "BLUFF_ENVS_CACHE": str(tmp_path / "cache")}
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # it would find the plugins of the newer versions underneath
    command = [python_with("lowest"), "-m", "pytest", "-p", "xdist.plugin", "--tb", "short", CHECKS / "main_jobs.py"]
    ended = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
