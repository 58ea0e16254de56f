# Made coup-duel.safetensors, beside this file: the network for two players. It goes on from coup-duel_first.yaml,
# against exploiters that read its cards.
format_version: 3
game: coup
init: runs/champion_v2_duel_first
beliefs: true
players: 2
steps: 36_000_000
seed: 306
self_play: 40
attackers: 40
attacker_every: 2_000_000
attacker_steps: 2_000_000
attacker_size: 12
by_players: {}
bots: {}
past: 0
critic_arch: [128]
average: 0.25
n_steps: 16
learning_rate: [2e-3, 1e-4]
ent_coef: [0.008, 0.005]
barrier_coef: [0.001, 0.0005]
endgame_ent_coef: 0
endgame_kl_coef: 0
kl_coef: 0.3
reference_rate: 0.04
normalize_advantage: false
threads: 1
checkpoints: 0
eval_games: 0
