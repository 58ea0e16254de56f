# The settings that the ablations start from: the defaults without a game's own, as a config of version 1 gives them.
format_version: 1
checkpoints: 0
