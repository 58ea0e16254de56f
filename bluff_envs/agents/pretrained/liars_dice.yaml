# Made liars_dice.safetensors, beside this file: the default run on one core. Its five minutes gave 27142930 steps.
format_version: 3
game: liars_dice
minutes: 5
seed: 0
threads: 1
