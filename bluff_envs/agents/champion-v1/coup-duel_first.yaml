# The first of the runs that made coup-duel.safetensors. It is pure self-play, from random weights.
format_version: 2
game: coup
players: 2
steps: 90_000_000
seed: 100
bots: {}
past: 0
average: 0.25
n_steps: 16
learning_rate: [3e-3, 5e-5]
ent_coef: [0.06, 0.008]
barrier_coef: 0
duel_ent_coef: 0
duel_kl_coef: 0
duel_endgames: false
kl_coef: 0.6
reference_rate: 0.04
normalize_advantage: false
threads: 1
precision: float32
checkpoints: 0
out: runs/champion_duel_first
