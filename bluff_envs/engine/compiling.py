"""Turning rules into machine code, with a disk cache that is safe to share between processes."""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
import platformdirs
from filelock import FileLock
from numba.core import event
from numba.extending import register_jitable

from bluff_envs.engine.mistakes import mistake_in_a_rule
from bluff_envs.errors import BadInput

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_lock = threading.RLock()
_KEPT: list[Any] = []  # the owners of the machine code that `compile_direct` has handed out


def rule(function: Function) -> Function:
    """Let compiled code call this function. It stays an ordinary function when Python calls it.

    Unlike a `numba.njit` dispatcher it pickles by name, so the kernels that close over it hit Numba's disk cache.
    """
    for file in _files_of(function):
        with contextlib.suppress(OSError):
            _contents(file)
    return cast(Function, register_jitable(error_model="numpy")(function))


class _Listener(event.Listener):
    def __init__(self, call: Callable[[], None]) -> None:
        self._call = call

    def on_start(self, happening: Any) -> None:
        self._call()

    def on_end(self, happening: Any) -> None:
        pass


def announce_compiling(listener: Callable[[], None]) -> contextlib.AbstractContextManager[Any]:
    """Within the block, call `listener` once, when the first kernel turns out not to be in the cache."""
    once = _Listener(functools.cache(listener))
    return cast(contextlib.AbstractContextManager[Any], event.install_listener("numba:compile", once))


@contextlib.contextmanager
def _safe_interrupts() -> Iterator[None]:
    """Hold Ctrl-C back until the compiler's next pass. Inside LLVM's callbacks it would be lost, with half a kernel."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    waiting: list[Any] = []

    def deliver() -> None:
        if waiting and threading.current_thread() is threading.main_thread():
            waiting.clear()
            handler(signal.SIGINT, None)

    signal.signal(signal.SIGINT, lambda number, frame: waiting.append(number))
    try:
        with event.install_listener("numba:run_pass", _Listener(deliver)):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        deliver()


def array(dtype: Any, dimensions: int = 1) -> Any:
    """The type of a C-contiguous array, for a kernel's signature."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")


def compile_kernel(
    function: Function, name: str, arguments: Iterable[Any], uses: Iterable[Callable[..., Any]] = (), nogil: bool = True
) -> Function:
    """Compile `function` for exactly these argument types, or load it from the cache.

    `name` must be unique to the kernel. `uses` lists the rules that it closes over: Numba does not notice edits to
    a callee in another file, so the cache is keyed on the package's sources and on theirs.
    """
    if numba.config.DISABLE_JIT:
        return np.errstate(over="ignore")(function)  # the random stream wraps on purpose
    function.__qualname__ = name
    signature = tuple(arguments)
    with _lock:
        folder = _cache_folder(name, [function, *uses])
        if folder is not None:
            # A full disk costs time, not the run. A fault in the rules is raised again below.
            with contextlib.suppress(Exception), FileLock(folder / "lock"):  # Numba takes no lock of its own
                try:
                    return _compile(function, signature, folder, nogil)
                except BadInput:
                    raise
                except (pickle.UnpicklingError, EOFError, ValueError, RuntimeError):
                    for damaged in folder.rglob("*.nb[ic]"):
                        damaged.unlink()
                    return _compile(function, signature, folder, nogil)
        return _compile(function, signature, None, nogil)


def compile_direct(
    function: Function, name: str, arguments: Iterable[Any], uses: Iterable[Callable[..., Any]] = ()
) -> Function:
    """As `compile_kernel`, for work so short that the call itself counts, such as one table's move.

    The kernel keeps Python's global lock, and does not check the types of its arguments.
    """
    kernel: Any = compile_kernel(function, name, arguments, uses, nogil=False)
    if numba.config.DISABLE_JIT:
        return cast(Function, kernel)
    _KEPT.append(kernel)
    return cast(Function, kernel.get_overload(kernel.signatures[0]))


def _compile(function: Function, signature: tuple[Any, ...], folder: Path | None, nogil: bool) -> Function:
    kernel = numba.njit(nogil=nogil, error_model="numpy")(function)
    if folder is not None:
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            kernel.enable_caching()
        finally:
            numba.config.CACHE_DIR = users_folder
    try:
        with _safe_interrupts():
            kernel.compile(signature)
    except Exception as error:
        if (mistake := mistake_in_a_rule(error)) is None:
            raise
        raise mistake from None
    kernel.disable_compile()
    return cast(Function, kernel)


def _cache_folder(name: str, functions: list[Callable[..., Any]]) -> Path | None:
    """The kernel's own cache folder, or None where there is no source to key it on or nowhere to write."""
    root = os.environ.get("BLUFF_ENVS_CACHE") or numba.config.CACHE_DIR or platformdirs.user_cache_dir("bluff_envs")
    try:
        digest = hashlib.sha256(_machine_and_engine())
        for file in sorted({file for function in functions for file in _sources(function)}):
            digest.update(_contents(file))
        folder = Path(root) / f"{name}-{digest.hexdigest()[:16]}"
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _files_of(function: Callable[..., Any]) -> list[Path]:
    file = Path(function.__code__.co_filename)
    if file.parent.parent == _PACKAGE / "games":  # its constants come from the files beside it
        return [file, *filter(Path.exists, map(file.with_name, ("state.py", "rules.py", "observation.py")))]
    return [file]


@functools.cache
def _contents(file: Path) -> bytes:
    """A source as it was at import. After an edit, a running process must not file old code under the new key."""
    return file.read_bytes()


def _sources(function: Callable[..., Any]) -> set[Path]:
    """The file of a function, and of every rule and module that it reaches by name or closes over."""
    files: set[Path] = set()
    seen, waiting = set(), [function]
    while waiting:
        current = waiting.pop()
        if current in seen:
            continue
        seen.add(current)
        files.update(_files_of(current))
        waiting.extend(
            each.cell_contents for each in current.__closure__ or () if inspect.isfunction(each.cell_contents)
        )
        for name in current.__code__.co_names:
            value = current.__globals__.get(name)
            members = vars(value) if inspect.ismodule(value) and value not in (np, numba) else {}
            reached = [value, *(members.get(each) for each in current.__code__.co_names)]
            waiting.extend(each for each in reached if inspect.isfunction(each))
    return files


@functools.cache
def _machine_and_engine() -> bytes:
    machine = (
        sys.version,
        numba.__version__,
        np.__version__,
        numba.config.BOUNDSCHECK,
        llvmlite.binding.get_host_cpu_name(),
        numba.core.codegen.get_host_cpu_features(),
    )
    shared = ("compiling", "events", "layout", "randomness", "state")
    return repr(machine).encode() + b"".join(_contents(Path(__file__).with_name(f"{each}.py")) for each in shared)


def _forget_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_lock)
