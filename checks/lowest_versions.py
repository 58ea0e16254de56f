"""Prints the lowest versions that pyproject.toml allows for the package and its tests, as a requirements file.

torch is left out, since another build of it is a download of several GB.
"""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in map(Requirement, project["dependencies"] + project["optional-dependencies"]["test"]):
    if requirement.name != "torch":
        [lowest] = [each.version for each in requirement.specifier if each.operator == ">="]
        print(f"{requirement.name}=={lowest}")
