"""The errors that a user's mistake raises, and the checks that word them."""

import difflib
import itertools
import numbers
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any


class BadInput(ValueError):
    """A user's mistake. The message names the cause and the fix, and commands end on it with status 2."""


class IllegalMove(BadInput):
    """A move that the seat to act may not make. The table is unchanged."""


class TrainingFailed(RuntimeError):
    """A run had to stop. Its folder keeps the last good state, and commands end on it with status 1."""


JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
"""Python calls these unprintable, but Persian and emoji are spelt with them."""
_LONGEST_LIST = 2**20
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80
_BRIEF.maxlevel = 3


def brief(value: object) -> str:
    """`repr`, cut short so that a huge value cannot flood a message."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    return _BRIEF.repr(value)


def printable(text: object) -> str:
    """Text with control characters written as escapes, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or c in JOINERS else c.encode("unicode_escape").decode() for c in str(text))


def one_line(text: str) -> str:
    """Without line ends, or characters that cannot be seen or that turn text round. Joiners within a word stay."""
    words = unicodedata.normalize("NFC", text).split()
    words = ["".join(each for each in word if each.isprintable() or each in JOINERS) for word in words]
    return " ".join(word for word in words if word.strip(JOINERS))


def storable(text: str) -> str:
    """Without lone surrogates, such as half an emoji, which UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()


def csv_cell(value: Any) -> Any:
    """A value that a spreadsheet will not run as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def unknown(what: str, name: object, known: Iterable[object]) -> BadInput:
    """The error for a name that is not in `known`, with the nearest one."""
    names = [str(each) for each in known]
    nearest = difflib.get_close_matches(name[:200].lower(), names, n=1) if isinstance(name, str) else []
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return BadInput(f"Unknown {what} {brief(name)}.{hint} {choices}")


def needs_extra(what: str, extra: str) -> str:
    """The message for a missing optional library. The package is in no index, so its name would not install it."""
    return f"{what} needs an extra. In your clone of bluff_envs, run: pip install -e '.[{extra}]'"


def whole_number(what: str, value: Any, low: int, high: int) -> int:
    """`value` as an int from `low` to `high`. Booleans and floats are refused."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise BadInput(f"{what} must be a whole number from {low:,} to {high:,}, not {brief(value)}.")
    return int(value)


def is_sequence(value: Any) -> bool:
    """Whether a value stands for a list: a tuple, an array, a range, a generator and the like, but not text."""
    if isinstance(value, str | bytes | Mapping | type) or not isinstance(value, Iterable):
        return False
    if hasattr(value, "ndim"):  # first, since NumPy's arrays have a method `choose`
        return bool(value.ndim)
    return not any(hasattr(value, name) for name in ("act", "act_batch", "choose"))


def as_list(what: str, value: Any) -> list[Any]:
    """A sequence's entries, with NumPy's and torch's as Python's own."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)  # its own order may differ from one process to the next
    if not hasattr(value, "tolist"):
        entries = list(itertools.islice(value, _LONGEST_LIST + 1))
    else:
        entries = list(value[: _LONGEST_LIST + 1].tolist())
    if len(entries) > _LONGEST_LIST:
        raise BadInput(f"{what} has over {_LONGEST_LIST:,} entries. Give fewer.")
    return entries


def truth(what: str, value: Any) -> bool:
    """`bool(value)`, for the switches that have always taken any value."""
    try:
        return bool(value)
    except (ValueError, RuntimeError):
        raise BadInput(f"{what} must be True or False, not {brief(value)}.") from None


def switch(what: str, value: Any) -> bool:
    """`value` as a bool. Text such as "false" is refused, since it would count as true."""
    if not (isinstance(value, numbers.Integral) or type(value).__name__ in ("bool", "bool_")) or value not in (0, 1):
        raise BadInput(f"{what} must be True or False, not {brief(value)}.")
    return bool(value)


def real_number(what: str, value: Any, low: float, high: float) -> float:
    """`value` as a float from `low` to `high`. Booleans and NaN are refused."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= value <= high:  # type: ignore[operator]
        raise BadInput(f"{what} must be a number from {low:g} to {high:g}, not {brief(value)}.")
    return float(value)
