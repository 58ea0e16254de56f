# The first of the runs that made coyote.safetensors. It gives `champion-v1` public beliefs.
format_version: 3
game: coyote
init: champion-v1
beliefs: true
players: [3, 4, 4, 4, 4, 4, 5, 6]
steps: 45_000_000
seed: 303
self_play: 16
opponent: [champion-v1]
opponent_weight: 4
past: 0
bots: {random: 0.3, honest: 0.8, bluffer: 0.6, skeptic: 0.4, style: 3}
critic_arch: [128]
average: 0.25
learning_rate: [1.2e-3, 5e-5]
ent_coef: [0.015, 0.006]
kl_coef: 0.3
reference_rate: 0.05
gae_lambda: 0.7
stage_length: 2048
threads: 1
precision: float32
checkpoints: 5
eval_games: 0
out: runs/champion_v2_coyote_first
