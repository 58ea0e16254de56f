# Coyote's Trickster variant at every table size.
format_version: 3
game: coyote
variant: trickster
minutes: 5
