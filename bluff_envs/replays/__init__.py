"""Saved games, and the files that hold them."""
