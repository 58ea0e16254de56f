"""Checking a command's output paths before its work starts. No output may replace work that cannot be had again."""

import contextlib
import os
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from bluff_envs.errors import BadInput
from bluff_envs.files import PathLike, check_writable, user_path
from bluff_envs.networks.checkpoint import CHECKPOINTS, CONFIG, FINAL_AGENT, LOCK, RUN_FILES, STATE
from bluff_envs.replays.storage import check_appendable, holds_replays

PICTURES = ("png", "svg", "pdf")
SAVED_GAMES, ZIP = "saved games", "a zip"
_OF_A_RUN = (*RUN_FILES, LOCK)


class Named(Protocol):
    """An agent, and the file that it came from."""

    @property
    def name(self) -> str: ...
    @property
    def file(self) -> Path | None: ...


def picture_format(path: PathLike) -> str:
    form = user_path(path).suffix.lower().removeprefix(".")
    if form not in PICTURES:
        raise BadInput(f"The plot {path} must end in {', '.join(f'.{each}' for each in PICTURES)}.")
    return form


def check_outputs(
    entrants: Sequence[Named], may_replace: Callable[[Path], bool] | None = None, **paths: PathLike | None
) -> None:
    """Refuse a path that cannot be written, or that would overwrite a user's work or another output.

    Each path is to be replaced, but for `replays`, which is to be added to. No file is made or changed.
    `may_replace` says whether a zip is only an earlier output of the same kind.
    """
    taken = {os.path.realpath(each.file): f"the agent {each.name}" for each in entrants if each.file is not None}
    for kind, path in paths.items():
        if path is None:
            continue
        user_path(path, kind)
        if kind == "plot":
            picture_format(path)
        file = check_writable(path, f"{kind} file")
        place = os.path.realpath(file)
        lost = taken.get(place) or precious(file)
        if lost == ZIP and may_replace is not None and may_replace(file):
            lost = None
        if lost is not None and not (kind == "replays" and lost == SAVED_GAMES):
            raise BadInput(f"The {kind} file {path} would overwrite {lost}. Choose another name.")
        if kind == "replays" and file.is_file():
            check_appendable(file)
        taken[place] = f"the {kind} file"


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
