# The second of the runs that made coyote.safetensors. More entropy and a log barrier make it try rare bids.
format_version: 3
game: coyote
init: runs/champion_v2_coyote_first
beliefs: true
players: [3, 4, 4, 4, 4, 4, 5, 6]
steps: 90_000_000
seed: 309
self_play: 18
opponent: [champion-v1]
opponent_weight: 2
past: 0
bots: {random: 0.2, honest: 1.5, bluffer: 1, skeptic: 0.7, style: 5}
critic_arch: [128]
average: 0.15
learning_rate: [1.5e-3, 2e-4]
ent_coef: [0.04, 0.015]
barrier_coef: [0.0004, 0.00005]
kl_coef: 0.3
reference_rate: 0.05
gae_lambda: 0.55
stage_length: 2048
threads: 1
checkpoints: 6
eval_games: 0
out: runs/champion_v2_coyote_second
