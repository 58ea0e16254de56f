# Made skull.safetensors, beside this file: the default run on one core. Its five minutes gave 51425553 steps.
format_version: 3
game: skull
minutes: 5
seed: 0
threads: 1
