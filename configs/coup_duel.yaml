# Two-player Coup. Most games are self-play, by the default `duel_self_play`.
format_version: 1
game: coup
players: 2
minutes: 5
options:
  duel_handicap: false  # true: the first player starts with one coin
