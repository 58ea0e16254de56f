# Two-player Coup. The defaults for tables of two make it harder to exploit.
format_version: 3
game: coup
players: 2
minutes: 5
options:
  duel_handicap: false  # true: the first player starts with one coin
