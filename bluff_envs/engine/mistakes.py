"""Numba's report of a rule that it cannot compile, cut down to the file, the line and the cause."""

import linecache
import re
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


def mistake_in_a_rule(error: Exception) -> BadInput:
    """The innermost fault comes first in Numba's report, and its causes are listed before its place."""
    report = re.sub(r"\x1b\[\d*m", "", str(error))
    places = [(found, found[1] or found[3], int(found[2] or found[4])) for found in _PLACE.finditer(report)]
    own = next((each for each in places if not any(part in str(Path(each[1]).resolve()) for part in _OURS)), None)
    before = report if own is None else report[: own[0].end()]
    innermost = before.rpartition("Failed in nopython mode pipeline")[2]
    lines = [line.strip() for line in innermost.splitlines()[innermost != before :] if line.strip()]
    cause = lines[0][:300].rstrip(".") if lines else type(error).__name__
    for pattern, words in _CAUSES.items():
        if found := re.search(pattern, innermost):
            cause = words.format(next(filter(None, found.groups())))
            break
    if own is None:
        return BadInput(f"A rule cannot be compiled: {cause}.")
    file, number = str(Path(own[1]).resolve()), own[2]
    return BadInput(
        f"A rule cannot be compiled. {file}, line {number}, `{linecache.getline(file, number).strip()}`: {cause}."
    )
