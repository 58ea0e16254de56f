# Does a memory learn an opponent's style over a match? Compare with --set memory=none. One round of Liar's Dice is too
# short to show a style, so what is learned of it must come from earlier games.
format_version: 3
game: liars_dice
players: 2
variant: base
options: {dice: 1, one_round: true}
match: 10
memory: gru
steps: 4_000_000
# Each match draws one of two opponents: one never bluffs, and one always does. A best response needs no mixing.
bots: {honest: 1, "honest:bluff=1": 1}
self_play: 0
past: 0
lone_games: 0
ent_coef: [0.03, 0]
net_arch: [128, 64]
# A rollout spans a match, and a discount keeps the returns of later games from drowning those of this one.
n_envs: 1024
n_steps: 32
batch_size: 1024
gamma: 0.5
eval_games: 0
