#!/bin/sh
# Install Tianshou, TorchRL, AgileRL and RLlib for test_examples.py, and the lowest versions of our own dependencies for
# test_lowest.py. From the repository's root, with the project's virtual environment active:
#
#     sh checks/libraries.sh FOLDER && LIBRARIES=FOLDER python -m pytest checks/test_examples.py checks/test_lowest.py
#
# They go into environments in FOLDER that also see the active one's packages. So torch is not installed again, and the
# active environment keeps its versions. To make only some of the environments, name them after FOLDER.
set -eu

folder=$1
shift
site='import sysconfig; print(sysconfig.get_path("purelib"))'
torch=$(python -c 'from importlib.metadata import version; print(version("torch"))')
link=$(python -c 'import sys; print(f"import site; site.addsitedir({sys.argv[1]!r})")' "$(python -c "$site")")

installs=
for name in ${*:-libraries agilerl rllib lowest}; do
    python -m venv --without-pip "$folder/$name"
    layered="$folder/$name/bin/python"
    printf '%s\n' "$link" > "$("$layered" -c "$site")/active_environment.pth"
    if [ "$name" = lowest ]; then python checks/lowest_versions.py; else cat "checks/requirements-$name.txt"; fi \
        > "$folder/$name.txt"
    "$layered" -m pip install --quiet --no-compile --no-warn-conflicts "torch==$torch" -r "$folder/$name.txt" &
    installs="$installs $!"
done
for install in $installs; do
    wait "$install"
done
