#!/bin/sh
# Run the examples against the real Tianshou, TorchRL and RLlib. Call it from the repository's root, with the project's
# virtual environment active. Arguments go to pytest.
#
# The libraries go into two temporary environments that also see the active one's packages. So torch is not installed
# again, and the active environment keeps its versions, though RLlib pins an older gymnasium.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
site='import sysconfig; print(sysconfig.get_path("purelib"))'
torch=$(python -c 'from importlib.metadata import version; print(version("torch"))')

link=$(python -c 'import sys; print(f"import site; site.addsitedir({sys.argv[1]!r})")' "$(python -c "$site")")

for name in libraries rllib; do
    python -m venv --without-pip "$scratch/$name"
    layered="$scratch/$name/bin/python"
    printf '%s\n' "$link" > "$("$layered" -c "$site")/active_environment.pth"
    "$layered" -m pip install --quiet --no-compile "torch==$torch" -r "checks/requirements-$name.txt"
done

LIBRARIES_PYTHON="$scratch/libraries/bin/python" RLLIB_PYTHON="$scratch/rllib/bin/python" \
    python -m pytest checks/test_examples.py -rs "$@"
