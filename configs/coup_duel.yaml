# Two-player Coup. The defaults of `duel_self_play` and `duel_ent_coef` make it hard to exploit.
format_version: 2
game: coup
players: 2
minutes: 5
options:
  duel_handicap: false  # true: the first player starts with one coin
