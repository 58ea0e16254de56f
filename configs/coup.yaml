# Coup at every table size. docs/reference/training.md lists the other keys and their defaults.
format_version: 2
game: coup
minutes: 5
