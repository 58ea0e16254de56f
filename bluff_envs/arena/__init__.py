"""Playing matches: `evaluate` and `tournament`."""
