"""The files that no report or page may replace, because they hold work that cannot be had again."""

import contextlib
import os
import zipfile
from pathlib import Path

from bluff_envs.errors import BadInput
from bluff_envs.networks.checkpoint import CHECKPOINTS, CONFIG, FINAL_AGENT, LOCK, RUN_FILES, STATE
from bluff_envs.replays.format import holds_replays

SAVED_GAMES, ZIP = "saved games", "a zip"
_OF_A_RUN = (*RUN_FILES, LOCK)


def precious(path: Path) -> str | None:
    """What would be lost by writing to this path, in words, or None if it may be written."""
    file = Path(os.path.realpath(path))
    for place in (path.absolute(), file):
        for entry in (place, *place.parents[:2]):
            if entry.name.lower() in _OF_A_RUN and _is_run(entry.parent):
                return f"a file of the run {entry.parent}"
    if not file.is_file() or not file.stat().st_size:
        return None
    if ".py" in (path.suffix.lower(), file.suffix.lower()):
        return "Python code"
    try:
        with file.open("rb") as stream:
            start = stream.read(2**16)
    except OSError as error:
        raise BadInput(f"Cannot see what {path} holds: {error.strerror}. Choose another name.") from None
    if start.startswith(b"PK\x03\x04"):
        return ZIP
    if start[4:9] == b"\0\0\0\0{":  # safetensors: the length of a JSON header in eight bytes, then the header
        return "a checkpoint"
    return SAVED_GAMES if holds_replays(start) else None


def has_member(file: Path, name: str) -> bool:
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return name in archive.namelist()
    return False


def _is_run(folder: Path) -> bool:
    has = [(folder / name).exists() for name in (CONFIG, FINAL_AGENT, CHECKPOINTS)]
    return (folder / STATE).exists() or (has[0] and any(has[1:]))
