import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "examples" / "kuhn_exploitability.py"


def test_the_trainer_comes_near_the_equilibrium_of_kuhn_poker():
    pytest.importorskip("pyspiel")
    output = subprocess.check_output([sys.executable, EXAMPLE], text=True)
    uniform, trained = (float(line.split()[-1]) for line in output.splitlines()[-2:])
    assert uniform == 0.458
    assert trained <= 0.01
