format_version: 2
game: coyote
players: 3
variant: [base, trickster]
options: {}
steps: 600
minutes: null
seed: 0
out: run_v2
opponent: []
opponent_weight: 10.0
self_play: 7.0
duel_self_play: 60.0
past: 1.0
past_size: 1
bots: {random: 0.3, honest: 1.0, bluffer: 1.0, skeptic: 0.7, style: 3.0}
mixed_tables: 0.2
net_arch: [4]
critic_arch: [4]
activation_fn: relu
critic_sees_secrets: true
history: 0
network: null
init: null
average: 0.08
n_envs: 16
n_steps: 16
batch_size: 64
optimizer: adam
n_epochs: 1
learning_rate: [0.006, 0.0001]
ent_coef: [0.08, 0.005]
duel_ent_coef: [0.15, 0.05]
clip_range: 0.2
gamma: 1.0
gae_lambda: 0.7
normalize_advantage: true
vf_coef: 0.5
belief_coef: 0.2
max_grad_norm: 1.0
target_kl: null
loss: null
shaping: {}
threads: 1
device: cpu
precision: float32
stage_length: 32
checkpoints: 0
eval_games: 0
