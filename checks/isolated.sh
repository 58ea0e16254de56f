#!/bin/sh
# Run a command that may start Ray, where Ray can reach nothing: checks/isolated.sh COMMAND...
#
# A Ray that starts asks the cloud metadata addresses which provider it is on, unless ~/ray_bootstrap_config.yaml
# exists. So the command gets a scratch HOME with that file, and a network with only loopback. It also gets its own
# process ids, so that whatever it leaves running ends with it. Without these namespaces the command is not run.
# Ray may not start by itself with its defaults (AUTO_CONNECT), and takes loopback as its address (..._CLUSTER).
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
echo '{}' > "$scratch/ray_bootstrap_config.yaml"

as_root=--map-root-user
[ "$(id -u)" != 0 ] || as_root=

export XDG_CACHE_HOME="${XDG_CACHE_HOME:-$HOME/.cache}" # keep the compiled games
env -u RAY_ADDRESS HOME="$scratch" RAY_TMPDIR="$scratch" RAY_USAGE_STATS_ENABLED=0 \
    RAY_ENABLE_AUTO_CONNECT=0 RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 \
    unshare $as_root --net --pid --mount-proc --kill-child sh -c 'ip link set lo up && "$@"' sh "$@"
