# Liar's Dice, with its Perudo variant, at every table size.
format_version: 3
game: liars_dice
minutes: 5
