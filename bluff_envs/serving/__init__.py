"""`bluff-envs serve`: tables that people play at in a browser. `docs/reference/watching.md` is the guide."""
