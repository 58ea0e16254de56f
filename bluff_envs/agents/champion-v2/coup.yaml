# Made coup.safetensors, beside this file: the network for three to six players. It goes on from coup_first.yaml,
# against exploiters that read its cards.
format_version: 3
game: coup
init: runs/champion_v2_first
beliefs: true
players: [3, 4, 4, 4, 4, 4, 5, 6]
steps: 30_000_000
seed: 305
self_play: 20
past: 0
mixed_tables: 0.8
by_players:
  4: {attackers: 13}
attacker_every: 3_750_000
attacker_steps: 3_500_000
attacker_size: 8
critic_arch: [128]
average: 0.25
learning_rate: [1.2e-3, 1e-4]
gae_lambda: 0.8
normalize_advantage: false
stage_length: 512
ent_coef: [0.006, 0.004]
endgame_ent_coef: [0.015, 0.01]
kl_coef: 0.2
endgame_kl_coef: 0.2
barrier_coef: 0
threads: 1
checkpoints: 0
eval_games: 0
