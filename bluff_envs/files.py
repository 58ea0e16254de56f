"""Reading users' files within a size limit, and writing files whole or not at all."""

import contextlib
import glob
import json
import os
import secrets
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from bluff_envs.errors import BadInput, brief

PathLike = str | os.PathLike[str]
PARTIAL_SUFFIX = ".partial"
_RENAME_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)  # seconds


def user_path(path: PathLike, what: str = "A path") -> Path:
    """A path as a user typed it, with `~` expanded."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(os.fspath(path)):
        raise BadInput(f"{what} must be the path of a file or folder, not {brief(path)}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path.expanduser raises on an unknown user)


def pinned(path: PathLike | None) -> Path | None:
    """A path that means the same file after a user's code has changed the working folder."""
    return None if path is None else user_path(path).absolute()


def read_bytes(path: PathLike, what: str, limit: int) -> bytes:
    """A copy of a file of at most `limit` bytes. `what` names its kind in errors."""
    file = user_path(path, f"The {what}")
    try:
        if file.is_dir():
            raise BadInput(f"The {what} {file} is a folder. Give a file.")
        if file.stat().st_size <= limit:
            with file.open("rb") as stream:
                data = b"".join(_chunks(stream, limit))
            if len(data) <= limit:
                return data
    except OSError as error:
        raise BadInput(f"Cannot read the {what} {file}: {error.strerror}. Check the path.") from None
    raise BadInput(f"The {what} {file} is over the limit of {limit / 2**20:g} MiB. Check that it is the right file.")


def _chunks(stream: BinaryIO, limit: int) -> Iterator[bytes]:
    """Read until just past `limit`: a pipe has no size to check beforehand."""
    while limit >= 0 and (chunk := stream.read(2**20)):
        limit -= len(chunk)
        yield chunk


def read_text(path: PathLike, what: str, limit: int) -> str:
    """A text file in UTF-8, UTF-16 or UTF-32, with its byte order mark dropped and its line ends made `\\n`."""
    data = read_bytes(path, what, limit)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise BadInput(
            f"The {what} {user_path(path)} is not UTF-8 or UTF-16 text (see byte {error.start}). Save it as UTF-8."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_writable(path: PathLike, what: str) -> Path:
    """Make the folder of an output file, and refuse now what would fail after long work.

    It also removes what a killed process left of its attempt to write this file.
    """
    file = user_path(path)
    try:
        if file.is_dir():
            raise BadInput(f"The {what} {file} is a folder. Give a file name.")
        if _is_stream(file):
            return file
        target = Path(os.path.realpath(file))
        target.parent.mkdir(parents=True, exist_ok=True)
        probe = _partial(target)
        probe.touch()
        probe.unlink(missing_ok=True)  # another process may be checking the same file
        drop_partials(target.parent, glob.escape(target.name))
    except OSError as error:
        raise BadInput(f"Cannot write the {what} {file}: {error.strerror}. Choose another place.") from None
    return file


def write_whole(path: PathLike, content: bytes | str, *, patient: bool = True, durable: bool = True) -> None:
    """Replace a file in one step. After a crash or a full disk it holds the old content or the new.

    A link stays, and its target is replaced. A pipe or a terminal cannot be replaced, so it is written to.
    Windows refuses while another program has the file open, as virus scanners briefly do: if `patient`, this retries.
    If not `durable`, it does not wait for the disk, so the file survives a killed process but perhaps not a power cut.
    """
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    with replacing(path, patient=patient, durable=durable) as stream:
        stream.write(data)


@contextlib.contextmanager
def replacing(path: PathLike, *, patient: bool = True, durable: bool = True) -> Iterator[BinaryIO]:
    """`write_whole` for content that is written a piece at a time."""
    file = user_path(path)
    try:
        waits = _RENAME_WAITS if patient else ()
        target = Path(os.path.realpath(file))
        with file.open("wb") if _is_stream(file) else _replacement(target, waits, durable) as stream:
            yield stream
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None


def _is_stream(file: Path) -> bool:
    """Whether this is a pipe or a character device. Refuses what is neither that, a file nor a folder."""
    try:
        mode = file.stat().st_mode
    except FileNotFoundError:
        return False
    if stat.S_ISSOCK(mode) or stat.S_ISBLK(mode):
        raise BadInput(f"{file} is a socket or a disk, not a file. Give a file name.")
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


@contextlib.contextmanager
def _replacement(file: Path, waits: tuple[float, ...], durable: bool) -> Iterator[BinaryIO]:
    partial = _partial(file)
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            if durable:
                os.fsync(stream.fileno())
        for wait in waits:
            try:
                partial.replace(file)
                return
            except PermissionError:
                time.sleep(wait)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def _partial(file: Path) -> Path:
    return file.with_name(f".{file.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")


def drop_partials(folder: Path, pattern: str) -> None:
    """Remove the unfinished attempts to write the files whose names match the pattern."""
    for partial in folder.glob(f".{pattern}.{'?' * 8}{PARTIAL_SUFFIX}"):
        with contextlib.suppress(OSError):
            partial.unlink()
