format_version: 3
game: coup
players: 3
variant: base
options: {}
steps: 600
minutes: null
seed: 0
out: run_v3
opponent: []
opponent_weight: 10.0
self_play: 7.0
past: 1.0
past_size: 1
bots: {random: 0.3, honest: 1.0, bluffer: 1.0, skeptic: 0.7, style: 3.0}
attackers: 0.0
attacker_every: 4000000
attacker_steps: 2000000
attacker_size: 4
mixed_tables: 0.2
net_arch: [4]
critic_arch: [4]
activation_fn: relu
critic_sees_secrets: true
history: 0
beliefs: true
memory: gru
memory_size: 2
lone_games: 0.05
network: null
init: null
average: 0.1
n_envs: 16
n_steps: 16
batch_size: 64
per_process: false
optimizer: adam
n_epochs: 1
learning_rate: [0.006, 0.0001]
ent_coef: [0.03, 0.003]
endgame_ent_coef: [0.12, 0.04]
barrier_coef: [0.008, 0.0]
clip_range: 0.2
gamma: 1.0
gae_lambda: 0.7
normalize_advantage: true
sample_share: 1.0
vf_coef: 0.5
belief_coef: 0.2
kl_coef: 0.0
endgame_kl_coef: 1.2
reference_rate: 0.05
reference_every: 1
max_grad_norm: 1.0
target_kl: null
loss: null
shaping: {}
by_players:
  '2': {self_play: 60.0}
threads: 1
device: cpu
precision: float32
stage_length: 32
checkpoints: 0
eval_every: null
eval_against: []
eval_players: []
curve_games: null
eval_games: 0
