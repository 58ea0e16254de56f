"""Beliefs about hidden cards, and search at play time."""
