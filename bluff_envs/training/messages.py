"""What training says before it starts and after it ends."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from bluff_envs.agents.own_games import game_source
from bluff_envs.engine.game import get_game
from bluff_envs.loading import parse_agent
from bluff_envs.networks.checkpoint import BEST_AGENT
from bluff_envs.ppo.config import Config
from bluff_envs.ppo.learner import Learner
from bluff_envs.ppo.schedule import Progress
from bluff_envs.training.progress import Display
from bluff_envs.training.state import TrainerState


def starting(path: Path, state: TrainerState, learner: Learner) -> str:
    config, hardware, ranks = state.config, learner.hardware, learner.ranks
    sizes = ", ".join(map(str, sorted(set(config.players))))
    variants = "" if config.variant == ["base"] else f" ({', '.join(dict.fromkeys(config.variant))})"
    budget = f"{config.steps:,} steps" if config.steps else f"{config.minutes:g} min"
    machine = f"{hardware.device}, {str(hardware.dtype).removeprefix('torch.')}"
    machine += f", {ranks.size} processes" if ranks.size > 1 else ""
    verb = f"Resuming at step {state.progress.steps:,}:" if state.progress.steps else "Training"
    return f"{verb} {config.game}{variants} at tables of {sizes} for {budget} ({machine}), in {path}"


def already_finished(path: Path, state: TrainerState, restored: list[str]) -> str:
    mended = f" Restored from its saved state: {', '.join(restored)}." if restored else ""
    return f"{path} is finished, at {_spent(state.progress)}.{mended} To extend it, give more --steps or --minutes."


def ended(display: Display, path: Path, reached: Progress, saved: TrainerState, whole_command: bool) -> None:
    """`reached` is how far the agent got. The run resumes from `saved`, which may be earlier."""
    config = saved.config
    if saved.finished:
        display.say(f"Trained for {_spent(reached)}. The agent, its metrics and its curve are in {path}")
        if saved.best is not None:
            display.say(
                f"{BEST_AGENT} is its agent at step {saved.best.steps:,}, which scored {saved.best.score:.1%}. "
                "Picking the best flatters that score, so measure it again with evaluate."
            )
        if not saved.groups.get("optimizer"):
            display.say("It learned nothing: its rollouts had too few outcomes. Raise n_envs, n_steps or stage_length.")
        if config.uses("attackers") and not saved.progress.exploiters:
            display.say(
                "No exploiter was trained: one joins at the first new iteration after attacker_every steps. "
                "Train for longer, or lower attacker_every or stage_length."
            )
        return
    display.say(f"Stopped, and saved the agent at {_spent(reached)}.")
    flags: list[object] = ["--out", path, "--resume"]
    for name, kept in zip(config.opponent, saved.opponents, strict=True):
        flags += ["--opponent", name] if kept is None else []
    flags += own_code(config)
    if any(parse_agent(name, get_game(config.game)).runs_code for name in config.eval_against):
        flags += ["--set", f"eval_against={json.dumps(config.eval_against)}"]
    flags += ["--set", f"loss={config.loss}"] if config.loss else []
    command = command_line("train", *flags) if whole_command else f"add --out {path} --resume to the same command"
    display.say(f"To go on from step {saved.progress.steps:,}: {command}")


def next_commands(display: Display, path: Path, config: Config) -> None:
    own = own_code(config)
    options = [word for key, x in config.options.items() for word in ("--option", f"{key}={str(x).lower()}")]
    display.say()
    display.say("Next:")
    display.say(f"  every bot at every table size:  {command_line('evaluate', path, *own, *options)}")
    display.say(f"  train against it:               {command_line('train', '--opponent', path, *own)}")
    display.say(f"  play against it:                {command_line('play', '--against', path, *own, *options)}")


def own_code(config: Config) -> list[str]:
    """The flags that every command needs for this run's agent."""
    flags = {"--game": game_source(get_game(config.game)), "--network": config.network}
    return [word for flag, name in flags.items() if name for word in (flag, name)]


def _spent(progress: Progress) -> str:
    return f"{progress.steps:,} steps in {progress.seconds / 60:.1f} min"


def command_line(name: str, *arguments: object) -> str:
    """A command line that works as this one was started, with or without an activated environment."""
    script = Path(sys.executable).with_name("bluff-envs")
    if shutil.which(script.name, path=script.parent) is None:  # outside a virtual environment it may be elsewhere
        start = [sys.executable, "-m", "bluff_envs"]
    elif str(script.parent) in os.environ.get("PATH", "").split(os.pathsep):
        start = [script.name]
    else:
        start = [str(script)]
        with contextlib.suppress(ValueError, OSError):  # it is elsewhere, or the working folder is gone
            start = [str(script.relative_to(Path.cwd()))]
    words = [*start, name, *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
