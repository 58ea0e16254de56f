"""Importing `module:name` and `file.py:name`. This runs code, so the text must come from an argument or a flag."""

import ast
import functools
import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from bluff_envs.errors import BadInput, unknown
from bluff_envs.files import read_bytes, user_path


def names_code(text: str) -> bool:
    """Whether text has the form `module:name` or `file.py:name`."""
    source, _, name = text.rpartition(":")
    return _dotted(name) and (source.lower().endswith(".py") or _dotted(source))


def import_named(text: str, what: str = "") -> Any:
    if not names_code(text):
        raise BadInput(f"{what}{text!r} does not name code. Write module:name or file.py:name.")
    source, _, name = text.rpartition(":")
    module = _import(source)
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        raise unknown(f"name in {source}:", name, [x for x in vars(module) if not x.startswith("_")]) from None


def source_file(text: str) -> Path | None:
    """The file of the module that `import_named(text)` imports, if it has one."""
    file = getattr(_import(text.rpartition(":")[0]), "__file__", None)
    return Path(file) if file is not None and Path(file).is_file() else None


def code_hint(file: Path) -> str:
    """`file.py:Name` for each class in a file that has `act` or `choose`. The file is read, and not run."""
    try:
        body = ast.parse(read_bytes(file, "Python file", 2**20)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        body = []
    names = [
        node.name
        for node in body
        if isinstance(node, ast.ClassDef) and any(getattr(each, "name", "") in ("act", "choose") for each in node.body)
    ]
    return " or ".join(f"{file}:{name}" for name in names[:5] or ["Name"])


class Origin:
    """Pickled before an imported object, this imports its file again in the process that unpickles it."""

    def __init__(self, text: str) -> None:
        source, _, name = text.rpartition(":")
        self._text = f"{user_path(source).resolve()}:{name}" if source.lower().endswith(".py") else text

    def __reduce__(self) -> tuple[Any, ...]:
        return _reimport, (self._text,)


def _reimport(text: str) -> Origin:
    import_named(text)
    return Origin(text)


def _dotted(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def _import(source: str) -> ModuleType:
    try:
        return _import_file(user_path(source)) if source.lower().endswith(".py") else _import_module(source)
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"Cannot import {source}: {type(error).__name__}: {error}. Check that it runs.") from error


def _import_module(name: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:  # an installed command does not look here by itself
        sys.path.append(str(Path.cwd()))
    return importlib.import_module(name)


def _import_file(file: Path) -> ModuleType:
    if not file.is_file():
        raise BadInput(f"There is no file {file}. Check the path.")
    file = file.resolve()
    name = f"{file.stem.replace('.', '_')}_{hashlib.sha256(bytes(file) + file.read_bytes()).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        if spec is None or spec.loader is None:
            raise BadInput(f"{file} is not a Python file. Give one that ends in .py.")
        if str(file.parent) not in sys.path:  # as for a script, so that it can import the files beside it
            sys.path.append(str(file.parent))
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
