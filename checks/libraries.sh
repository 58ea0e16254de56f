#!/bin/sh
# Install Tianshou, TorchRL, AgileRL and RLlib for checks/test_examples.py. From the repository's root, with the project's
# virtual environment active:
#
#     sh checks/libraries.sh FOLDER && LIBRARIES=FOLDER python -m pytest checks/test_examples.py
#
# They go into environments in FOLDER that also see the active one's packages. So torch is not installed again, and the
# active environment keeps its versions, though AgileRL and RLlib pin older ones.
set -eu

site='import sysconfig; print(sysconfig.get_path("purelib"))'
torch=$(python -c 'from importlib.metadata import version; print(version("torch"))')
link=$(python -c 'import sys; print(f"import site; site.addsitedir({sys.argv[1]!r})")' "$(python -c "$site")")

installs=
for name in libraries agilerl rllib; do
    python -m venv --without-pip "$1/$name"
    layered="$1/$name/bin/python"
    printf '%s\n' "$link" > "$("$layered" -c "$site")/active_environment.pth"
    "$layered" -m pip install --quiet --no-compile "torch==$torch" -r "checks/requirements-$name.txt" &
    installs="$installs $!"
done
for install in $installs; do
    wait "$install"
done
