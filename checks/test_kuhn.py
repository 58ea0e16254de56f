import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "kuhn_exploitability.py"


def test_the_trainer_comes_near_the_equilibrium_of_kuhn_poker():
    output = subprocess.check_output([sys.executable, EXAMPLE], text=True)
    uniform, trained = (float(line.split()[-1]) for line in output.splitlines()[-2:])
    assert uniform == 0.458
    assert trained <= 0.01
