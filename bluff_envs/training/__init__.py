"""A training run: `train`, the config, the run folder, logging and SB3's callbacks."""
