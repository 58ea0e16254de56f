# The first of two runs that made coyote.safetensors. coyote.yaml goes on from it.
format_version: 2
game: coyote
players: [3, 4, 4, 4, 5, 6]
init: pretrained
steps: 55_000_000
seed: 101
self_play: 10
bots: {random: 0.3, honest: 0.8, bluffer: 0.6, skeptic: 0.4, style: 2.4}
critic_arch: [128]
average: 0.25
learning_rate: [1.3e-3, 3e-5]
ent_coef: [0.035, 0.003]
kl_coef: 0.3
reference_rate: 0.05
gae_lambda: 0.8
stage_length: 2048
threads: 1
precision: float32
checkpoints: 0
eval_games: 0
out: runs/champion_coyote_first
