# Towards the equilibrium of any small game of two players. Add --game, one --variant and the game's options, and then
# measure the run with `exploit --attacker exact`.
#
# An equilibrium needs mixed moves, which self-play circles round. KL regularisation to a reference policy damps that,
# so the entropy bonus can fade. Averaged weights land near the centre.
format_version: 3
players: 2
minutes: 10
bots: {}
past: 0
kl_coef: 0.5
reference_rate: 0.1
normalize_advantage: false
ent_coef: [0.09, 0.003]
barrier_coef: 0
belief_coef: 0
gae_lambda: 1
learning_rate: [3e-3, 1e-4]
average: 0.2
net_arch: [128, 64]
sample_share: 1
n_envs: 2048
n_steps: 8
batch_size: 4096
eval_games: 0
