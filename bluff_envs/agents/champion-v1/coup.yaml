# Made coup.safetensors, beside this file: the network for three to six players. It goes on from coup_second.yaml, and
# trains the endgames as duels.
format_version: 2
game: coup
players: [3, 4, 4, 4, 4, 5, 6, 6]
self_play: 12
past: 0
critic_arch: [128]
average: 0.25
learning_rate: [1.2e-3, 3e-5]
gae_lambda: 0.8
normalize_advantage: false
stage_length: 1024
threads: 1
precision: float32
checkpoints: 0
eval_games: 0
init: runs/champion_second
steps: 36_000_000
seed: 102
ent_coef: [0.01, 0.002]
kl_coef: 0.2
barrier_coef: 0
duel_ent_coef: [0.025, 0.006]
duel_kl_coef: 0.4
duel_endgames: true
by_players:
  5: {kl_coef: 0.1}
  6: {kl_coef: 0.08}
