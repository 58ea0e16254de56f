# The first of the two runs that made coup.safetensors. Half of its tables are duels, which take the most work.
format_version: 1
game: coup
players: [2, 2, 2, 2, 2, 3, 4, 4, 5, 6]
steps: 90_000_000
threads: 1
precision: float32
self_play: 8
duel_self_play: 80
past: 1
bots: {random: 1, honest: 1.2, bluffer: 0.7, skeptic: 0.7, style: 3}
net_arch: [256, 192]
average: 0.12
learning_rate: [3.5e-3, 5e-5]
ent_coef: [0.08, 0.008]
duel_ent_coef: [0.14, 0.045]
gae_lambda: 0.7
belief_coef: 0.15
stage_length: 1024
out: runs/coup_first
