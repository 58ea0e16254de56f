"""What training says before it starts and after it ends."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from bluff_envs.agents.bots import ladder
from bluff_envs.arena.evaluation import evaluate
from bluff_envs.engine.game import get_game
from bluff_envs.learning.distributed import Ranks
from bluff_envs.learning.hardware import Hardware
from bluff_envs.learning.run.progress import Display
from bluff_envs.learning.run.state import TrainerState
from bluff_envs.learning.schedule import Progress


def starting(path: Path, state: TrainerState, hardware: Hardware, ranks: Ranks) -> str:
    config = state.config
    sizes = ", ".join(map(str, sorted(set(config.players))))
    variants = "" if config.variant == ["base"] else f" ({', '.join(dict.fromkeys(config.variant))})"
    budget = f"{config.steps:,} steps" if config.steps else f"{config.minutes:g} min"
    machine = f"{hardware.device}, {str(hardware.dtype).removeprefix('torch.')}"
    machine += f", {ranks.size} ranks" if ranks.size > 1 else ""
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
        if not saved.groups.get("optimizer"):
            display.say("It learned nothing: its rollouts had too few outcomes. Raise n_envs, n_steps or stage_length.")
        return
    display.say(f"Stopped, and saved the agent at {_spent(reached)}.")
    flags: list[object] = ["--out", path, "--resume"]
    for name, kept in zip(config.opponent, saved.opponents, strict=True):
        flags += ["--opponent", name] if kept is None else []
    flags += ["--network", config.network] if config.network else []
    flags += ["--set", f"loss={config.loss}"] if config.loss else []
    command = _command("train", *flags) if whole_command else f"add --out {path} --resume to the same command"
    display.say(f"To go on from step {saved.progress.steps:,}: {command}")


def results(display: Display, path: Path, state: TrainerState, network: Any) -> None:
    """Play the final agent against the ladder at one table size, and name the next commands."""
    config = state.config
    game, sizes = get_game(config.game), config.players
    if config.eval_games:
        display.say()
        evaluate(
            path,
            game=game,
            against=ladder(game),
            players=game.default_players if game.default_players in sizes else sizes[0],
            variant=list(dict.fromkeys(config.variant)),
            games=config.eval_games,
            options=config.options,
            network=network,
        ).show(behaviour=False)
    own = ["--network", config.network] if config.network else []
    display.say()
    display.say("Next:")
    display.say(f"  every bot at every table size:  {_command('evaluate', path, *own)}")
    display.say(f"  train against it:               {_command('train', '--opponent', path, *own)}")
    display.say(f"  play against it:                {_command('play', '--against', path, *own)}")


def _spent(progress: Progress) -> str:
    return f"{progress.steps:,} steps in {progress.seconds / 60:.1f} min"


def _command(name: str, *arguments: object) -> str:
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
