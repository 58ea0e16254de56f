# Made coyote.safetensors, beside this file, for both variants. It goes on from coyote_first.yaml, and also meets
# `pretrained`.
format_version: 2
game: coyote
players: [3, 4, 4, 4, 5, 5, 6, 6]
init: runs/champion_coyote_first
steps: 24_000_000
seed: 102
self_play: 10
opponent: [pretrained]
opponent_weight: 8
past: 0
bots: {random: 0.3, honest: 0.8, bluffer: 0.6, skeptic: 0.4, style: 3}
critic_arch: [128]
average: 0.3
learning_rate: [7e-4, 3e-5]
ent_coef: [0.012, 0.003]
kl_coef: 0.3
reference_rate: 0.05
gae_lambda: 0.8
stage_length: 2048
threads: 1
precision: float32
checkpoints: 0
eval_games: 0
