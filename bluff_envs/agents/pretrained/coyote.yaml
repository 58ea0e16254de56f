# Made coyote.safetensors, beside this file. It has the default recipe, with a larger network and slower learning.
format_version: 1
game: coyote
players: [3, 4, 4, 4, 5, 6]
steps: 100_000_000
threads: 1
precision: float32
self_play: 10
past: 1.5
bots: {random: 0.3, honest: 0.8, bluffer: 0.6, skeptic: 0.4, style: 2.4}
net_arch: [256, 192]
average: 0.06
learning_rate: [3.5e-3, 5e-5]
ent_coef: [0.065, 0]
gae_lambda: 0.7
belief_coef: 0.2
stage_length: 2048
