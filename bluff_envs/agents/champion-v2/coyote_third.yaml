# The third of the runs that made coyote.safetensors. It has less entropy than the second.
format_version: 3
game: coyote
init: runs/champion_v2_coyote_second
beliefs: true
lone_games: 0.08
players: [3, 4, 4, 4, 4, 4, 5, 6]
steps: 50_000_000
seed: 310
self_play: 14
opponent: [champion-v1]
opponent_weight: 6
past: 0
bots: {random: 0.2, honest: 1.5, bluffer: 1, skeptic: 0.7, style: 5}
critic_arch: [128]
average: 0.2
learning_rate: [1e-3, 5e-5]
ent_coef: [0.016, 0.008]
kl_coef: 0.3
reference_rate: 0.05
gae_lambda: 0.75
stage_length: 2048
threads: 1
checkpoints: 3
eval_games: 0
out: runs/champion_v2_coyote_third
