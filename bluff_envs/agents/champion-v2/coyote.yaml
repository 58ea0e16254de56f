# Made coyote.safetensors, beside this file, for both variants. It goes on from coyote_third.yaml, mostly in self-play.
format_version: 3
game: coyote
init: runs/champion_v2_coyote_third
beliefs: true
lone_games: 0.08
players: [3, 4, 4, 4, 4, 5, 6]
steps: 38_000_000
seed: 316
self_play: 30
past: 0
bots: {random: 0.2, honest: 0.8, bluffer: 0.5, skeptic: 0.3, style: 2.5}
critic_arch: [128]
average: 0.25
learning_rate: [1e-3, 3e-5]
ent_coef: [0.018, 0.012]
kl_coef: 0.3
reference_rate: 0.05
gae_lambda: 0.75
stage_length: 2048
threads: 1
checkpoints: 0
eval_games: 0
