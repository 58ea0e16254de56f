# Made coup-duel.safetensors, beside this file: the network for two players. It goes on from coup-duel_first.yaml, with
# the log barrier in place of most of the entropy bonus.
format_version: 2
game: coup
players: 2
init: runs/champion_duel_first
steps: 120_000_000
seed: 103
bots: {}
past: 0
critic_arch: [128]
average: 0.25
n_steps: 16
learning_rate: [2e-3, 3e-5]
ent_coef: [0.01, 0.003]
barrier_coef: [0.003, 0.0004]
duel_ent_coef: 0
duel_kl_coef: 0
duel_endgames: false
kl_coef: 0.3
reference_rate: 0.04
normalize_advantage: false
threads: 1
precision: float32
checkpoints: 0
eval_games: 0
