format_version: 2
game: coup
players: [2, 3, 4, 5, 6]
variant: base
options: {}
steps: 3000
minutes: null
seed: 1
out: sweep/gamma=0.9/seed-1
opponent: []
opponent_weight: 10.0
self_play: 7.0
duel_self_play: 60.0
past: 1.0
past_size: 1
bots: {random: 0.3, honest: 1.0, bluffer: 1.0, skeptic: 0.7, style: 3.0}
attackers: 0.0
attacker_every: 4000000
attacker_steps: 2000000
attacker_size: 4
mixed_tables: 0.2
net_arch: [2]
critic_arch: [2]
activation_fn: relu
critic_sees_secrets: true
history: 0
network: null
init: null
average: 0.1
n_envs: 32
n_steps: 16
batch_size: 4096
optimizer: adam
n_epochs: 1
learning_rate: [0.006, 0.0001]
ent_coef: [0.03, 0.003]
duel_ent_coef: [0.12, 0.04]
barrier_coef: [0.008, 0.0]
clip_range: 0.2
gamma: 0.9
gae_lambda: 0.7
normalize_advantage: true
vf_coef: 0.5
belief_coef: 0.2
kl_coef: 0.0
duel_kl_coef: 1.2
duel_endgames: true
reference_rate: 0.05
reference_every: 1
max_grad_norm: 1.0
target_kl: null
loss: null
shaping: {}
by_players: {}
threads: 1
device: cpu
precision: float32
stage_length: 16
checkpoints: 1
eval_every: null
eval_against: []
eval_players: []
curve_games: null
eval_games: 0
