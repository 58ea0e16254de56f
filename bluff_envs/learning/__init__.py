"""A released import path. The code is in `ppo` and `training`."""
