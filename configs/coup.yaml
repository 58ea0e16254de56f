# Coup at every table size. docs/reference/training.md lists the other keys and their defaults.
format_version: 3
game: coup
minutes: 5
