# Skull at every table size.
format_version: 3
game: skull
minutes: 5
