import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples" / "optuna_search.py"


def test_pruned_trials_stop_early(tmp_path):
    flags = ["--trials", "5", "--steps", "40000", "--out", tmp_path]
    output = subprocess.check_output([sys.executable, EXAMPLE, *flags], text=True)
    pruned = int(re.search(r"Pruned (\d) of 5", output)[1])
    last_points = [file.read_text().splitlines()[-1].split(",")[0] for file in tmp_path.glob("*/evaluations.csv")]
    assert pruned == sum(point != "40000" for point in last_points) > 0
