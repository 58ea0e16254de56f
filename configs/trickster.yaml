# Coyote's Trickster variant at every table size.
format_version: 2
game: coyote
variant: trickster
minutes: 5
