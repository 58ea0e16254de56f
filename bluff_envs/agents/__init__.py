"""Everything that can take a seat: bots, networks and users' own agents."""
