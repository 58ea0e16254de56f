#!/bin/sh
# The table in docs/reference/recipe.md: short runs of the defaults with one change each, over three seeds.
# From the repository's root: sh benchmarks/ablations.sh coup. Further arguments go to sweep, such as --jobs 1.
set -eu
game=$1
shift
out=runs/ablations-$game
code=benchmarks/ablations.py
case $game in
    coup) blind=$code:NoMemory ;;
    coyote) blind=$code:NoTotals ;;
esac
common="--players 4 --variant base --steps 2e6 --seeds 3 --config benchmarks/ablations.yaml $*"
measure="--against style --games 8000"

sweep() { bluff-envs sweep --game "$game" --out "$out" $common "$@"; }
sweep
sweep --vary 'bots={}' --vary past=0
sweep --vary optimizer=adam --vary 'learning_rate=[2e-3,1e-4]'
for change in belief_coef=0 critic_sees_secrets=false ent_coef=0 average=0 "network=$blind"; do
    sweep --vary "$change"
done
[ "$game" = coup ] && sweep --vary history=8
bluff-envs compare "$out" --network "$blind" $measure

if [ "$game" = coyote ]; then
    bluff-envs sweep --game $code:ABSOLUTE_BIDS --out "$out-absolute" $common
    bluff-envs compare "$out-absolute" --game $code:ABSOLUTE_BIDS $measure
fi
