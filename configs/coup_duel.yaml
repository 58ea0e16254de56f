# Two-player Coup. Most games are self-play, which makes the agent hard to exploit.
format_version: 1
game: coup
players: 2
minutes: 5
options:
  duel_handicap: false  # true: the first player starts with one coin
