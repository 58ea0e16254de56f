# The first of the runs that made coup-duel.safetensors. It gives `champion-v1` public beliefs.
format_version: 3
game: coup
init: champion-v1
beliefs: true
players: 2
steps: 45_000_000
seed: 304
bots: {}
past: 0
critic_arch: [128]
average: 0.25
n_steps: 16
learning_rate: [2e-3, 3e-5]
ent_coef: [0.01, 0.004]
barrier_coef: [0.003, 0.0006]
endgame_ent_coef: 0
endgame_kl_coef: 0
kl_coef: 0.3
reference_rate: 0.04
normalize_advantage: false
threads: 1
precision: float32
checkpoints: 3
eval_games: 0
out: runs/champion_v2_duel_first
