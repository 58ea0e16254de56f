"""The actor-critic, its checkpoints, and the kernels that run it fast on a CPU."""
