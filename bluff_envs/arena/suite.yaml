# The benchmark's suite. Scores are published against it, so it never changes: another suite gets another version.
# `critic` values positions for the control variate.
version: 1
games:
  coup_v0: {players: [2, 5], against: [honest, expert, champion-v2], critic: champion-v2}
  coyote_v0: {players: [3, 5], against: [honest, expert, champion-v2], critic: champion-v2}
  liars_dice_v0: {players: [2, 5], against: [honest, expert, pretrained], critic: pretrained}
  skull_v0: {players: [3, 5], against: [honest, expert, pretrained], critic: pretrained}
