# Two-player Coup. The defaults of the `duel_` keys make it harder to exploit.
format_version: 2
game: coup
players: 2
minutes: 5
options:
  duel_handicap: false  # true: the first player starts with one coin
