"""Experiments: many runs of several settings, and their comparison."""
