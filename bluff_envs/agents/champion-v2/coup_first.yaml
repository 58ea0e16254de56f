# The first of the runs that made coup.safetensors. It gives `champion-v1` public beliefs.
format_version: 3
game: coup
init: champion-v1
beliefs: true
players: [3, 4, 4, 4, 4, 4, 5, 6]
steps: 100_000_000
seed: 301
self_play: 30
past: 0
critic_arch: [128]
average: 0.2
learning_rate: [1.2e-3, 1e-4]
gae_lambda: 0.8
normalize_advantage: false
stage_length: 1024
ent_coef: [0.01, 0.006]
endgame_ent_coef: [0.025, 0.015]
kl_coef: 0.2
endgame_kl_coef: 0.4
barrier_coef: 0
threads: 1
precision: float32
checkpoints: 10
eval_games: 0
out: runs/champion_v2_first
