# Made coup.safetensors, beside this file, from the run of coup_first.yaml. It turns to the larger tables and the bots.
format_version: 1
game: coup
init: runs/coup_first
players: [2, 2, 2, 3, 4, 4, 4, 5, 6, 6]
steps: 42_000_000
threads: 1
precision: float32
self_play: 3
duel_self_play: 80
past: 0.5
bots: {random: 0.6, honest: 1.3, bluffer: 0.8, skeptic: 0.6, style: 3}
critic_arch: [128]
average: 0.15
learning_rate: [2e-3, 3e-5]
ent_coef: [0.025, 0.002]
duel_ent_coef: [0.06, 0.055]
gae_lambda: 0.8
belief_coef: 0.15
stage_length: 1024
