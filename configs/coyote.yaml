# Coyote's base game at every table size. Without `variant`, one agent learns both variants.
format_version: 3
game: coyote
variant: base
minutes: 5
