"""Taking agents and their games to other programs."""
