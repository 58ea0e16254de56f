# Does a memory learn an opponent's style over a match? Compare with --set memory=none.
format_version: 3
game: coup
players: 2
match: 10
memory: gru
init: pretrained
steps: 10_000_000
# Only `style`, which draws new traits for each match. A best response needs no mixing.
bots: {style: 1}
self_play: 0
past: 0
lone_games: 0
ent_coef: [0.02, 0]
barrier_coef: 0
kl_coef: 0
# A rollout spans some games, and a discount keeps the returns of a long match from drowning those of a move.
n_envs: 256
n_steps: 128
batch_size: 2048
gamma: 0.97
learning_rate: [3e-3, 1e-4]
eval_games: 0
