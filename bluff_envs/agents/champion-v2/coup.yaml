# Made coup.safetensors, beside this file: the network for three to six players. It goes on from coup_first.yaml, with
# the log barrier, more bots and `champion-v1` as an opponent.
format_version: 3
game: coup
init: runs/champion_v2_first
beliefs: true
players: [3, 4, 4, 4, 4, 4, 5, 6]
steps: 80_000_000
seed: 302
self_play: 20
opponent: [champion-v1]
opponent_weight: 4
past: 0
bots: {random: 0.3, honest: 1, bluffer: 1.5, skeptic: 0.7, style: 4}
critic_arch: [128]
average: 0.25
learning_rate: [1.2e-3, 5e-5]
gae_lambda: 0.6
normalize_advantage: false
stage_length: 1024
ent_coef: [0.006, 0.004]
endgame_ent_coef: [0.02, 0.012]
barrier_coef: [0.002, 0.0006]
kl_coef: 0.2
endgame_kl_coef: 0.4
threads: 1
precision: float32
checkpoints: 8
eval_games: 0
