"""`bluff-envs serve`: tables that people play at in a browser. `docs/watching.md` is the guide."""
