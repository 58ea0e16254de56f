"""The same as `bluff-envs evaluate`. Run it with --help for the options."""

from bluff_envs.cli import run_command

if __name__ == "__main__":
    run_command("evaluate")
