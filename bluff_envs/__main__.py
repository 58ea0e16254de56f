"""`python -m bluff_envs` is `bluff-envs`."""

from bluff_envs.cli import main

if __name__ == "__main__":
    main()
