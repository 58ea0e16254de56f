"""Numba's report of a rule that it cannot compile, cut down to the file, the line and the cause."""

import linecache
import re
import traceback
from pathlib import Path

from bluff_envs.errors import BadInput

_PLACE = re.compile(r'File "([^"]+)", line (\d+)|During: .* at (.+) \((\d+)\)')
_OURS = (str(Path(__file__).parent), "/numba/", "\\numba\\")
_CAUSES = {
    r"(got an unexpected keyword argument '\w+'|missing a required argument: '\w+'|too many positional arguments)": (
        "the call does not fit the function's signature: {}"
    ),
    r"Field '(\w+)' was not found in record|Unknown attribute '(\w+)' of type Record": "there is no field {!r}",
    r"Untyped global name '(\w+)': Cannot determine Numba type of <class 'function'>": "{} is not marked with @rule",
    r"Untyped global name '(\w+)'": "a rule cannot use {}. It may use numbers, tuples, NumPy arrays and other rules",
    r"NameError: (name '\w+' is not defined)": "{}",
    r"(Cannot unify .*? for '\w+|Can't unify return type)": "a name or a result has two types: {}",
    r"No implementation of function Function\(<(?:built-in )?function (\w+)": ("{} cannot take these arguments"),
}


def mistake_in_a_rule(error: Exception) -> BadInput | None:
    """None for a fault of another kind. The innermost fault comes first in Numba's report, and then its place."""
    if isinstance(error, KeyError):  # how Numba says that a record lacks a field
        frames = (frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__))
        found = [each.loc for each in frames if type(each).__name__ == "GetAttrConstraint"]  # type: ignore[union-attr]
        return _at(found[-1].filename, found[-1].line, f"there is no field {error}") if found else None
    if not type(error).__module__.startswith("numba."):
        return None
    report = re.sub(r"\x1b\[\d*m", "", str(error))
    places = [
        (each.end(), Path(each[1] or each[3]).resolve(), int(each[2] or each[4])) for each in _PLACE.finditer(report)
    ]
    end, file, number = next((x for x in places if not any(part in str(x[1]) for part in _OURS)), (None, None, 0))
    _, nested, innermost = report[:end].rpartition("Failed in nopython mode pipeline")
    lines = [line.strip() for line in innermost.splitlines()[bool(nested) :] if line.strip()]
    causes = (words.format(x[x.lastindex or 0]) for key, words in _CAUSES.items() if (x := re.search(key, innermost)))
    cause = next(causes, lines[0][:300].rstrip(".") if lines else type(error).__name__)
    if file is None:
        return BadInput(f"A rule cannot be compiled: {cause}.")
    if name := re.fullmatch(r"name '(\w+)' is not defined", cause):  # Numba names only the line that calls its rule
        source = enumerate(linecache.getlines(str(file)), 1)
        number = next((at for at, line in source if re.search(rf"^[^#\"]*(?<![\w.]){name[1]}\b", line)), number)
    return _at(str(file), number, cause)


def _at(file: str, number: int, cause: str) -> BadInput:
    line = linecache.getline(file, number).strip()
    return BadInput(f"A rule cannot be compiled. {file}, line {number}, `{line}`: {cause}.")
