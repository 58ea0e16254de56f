# The second of three runs that made coup.safetensors. It goes on from coup_first.yaml, with more large tables.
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
init: runs/champion_first
steps: 55_000_000
seed: 101
ent_coef: [0.015, 0.003]
kl_coef: 0.25
barrier_coef: 0
duel_ent_coef: 0
duel_kl_coef: 0
duel_endgames: false
by_players:
  5: {kl_coef: 0.12, ent_coef: [0.008, 0.001]}
  6: {kl_coef: 0.08, ent_coef: [0.006, 0.001]}
out: runs/champion_second
