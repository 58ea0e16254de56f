# Made coup.safetensors, beside this file. It has the default recipe, with a larger network and more self-play.
format_version: 1
game: coup
players: [2, 2, 3, 4, 4, 5, 6]
minutes: 40
threads: 1
net_arch: [384, 256]
critic_arch: [256, 128]
self_play: 4
past: 1.5
bots: {random: 0.4, honest: 1, bluffer: 0.7, skeptic: 0.6, style: 3}
learning_rate: [4e-3, 5e-5]
ent_coef: [0.1, 0.025]
belief_coef: 0.1
n_envs: 4096
batch_size: 8192
