# The first of three runs that made coup.safetensors. coup_second.yaml goes on from it.
format_version: 2
game: coup
players: [3, 4, 4, 4, 5, 6]
init: pretrained
steps: 45_000_000
seed: 100
self_play: 12
past: 0
critic_arch: [128]
average: 0.2
learning_rate: [1.5e-3, 5e-5]
ent_coef: [0.02, 0.003]
barrier_coef: 0
duel_ent_coef: 0
duel_kl_coef: 0
duel_endgames: false
kl_coef: 0.25
reference_rate: 0.05
gae_lambda: 0.8
normalize_advantage: false
stage_length: 1024
threads: 1
precision: float32
checkpoints: 0
out: runs/champion_first
