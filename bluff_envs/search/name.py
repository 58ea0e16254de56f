"""The names of searching agents: `NAME+search`, `NAME+search:64` and `NAME+search:worlds=64,weight=20`."""

import os
import re
from dataclasses import dataclass, fields, replace
from typing import Any

from bluff_envs.errors import BadInput, brief, real_number, unknown, whole_number

MAX_WORLDS = 100_000
MAX_DEPTH = 2000
"""The most moves in any playout."""
_NAME = re.compile(r"(.+?)\s*\+\s*search\s*(?::([^/\\]*))?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Budget:
    worlds: int = 512
    weight: float = 100.0
    """The logits that a move gains for winning every playout."""
    depth: int | None = None
    """With a critic, a playout stops at the seat's first decision after this many moves. See `Simulator`."""

    def __post_init__(self) -> None:
        whole_number("worlds", self.worlds, 1, MAX_WORLDS)
        if self.depth is not None:
            whole_number("depth", self.depth, 1, MAX_DEPTH)
        real_number("The search's weight", self.weight, 0, 10_000)

    @property
    def suffix(self) -> str:
        changed = [f"{x.name}={getattr(self, x.name):g}" for x in fields(self) if getattr(self, x.name) != x.default]
        return "+search" + (f":{','.join(changed)}" if changed else "")


def _parts(given: object) -> re.Match[str] | None:
    text = os.fspath(given) if isinstance(given, str | os.PathLike) else None
    parts = _NAME.fullmatch(text.strip()) if isinstance(text, str) and "search" in text.lower() else None
    return None if parts is None or os.path.exists(str(text)) else parts  # noqa: PTH110  (it never raises)


def without_search(given: Any) -> Any:
    """The network that a searching agent's name holds, and any other agent as it is."""
    return given if (parts := _parts(given)) is None else parts[1]


def budget_in(given: object) -> Budget | None:
    """The budget that a name asks for, or None if it names no search. A user's file of that name comes first."""
    if (parts := _parts(given)) is None:
        return None
    budget = Budget()
    for setting in filter(str.strip, (parts[2] or "").lower().split(",")):
        key, _, text = (part.strip() for part in setting.rpartition("="))
        if key not in ("", "worlds", "weight", "depth"):
            raise unknown("setting of search", key, ("worlds", "weight", "depth"))
        try:
            value = float(text)
        except ValueError:
            raise BadInput(f"search needs a number, as in +search:worlds=64, not {brief(text)}.") from None
        whole = int(value) if value.is_integer() else value
        budget = replace(budget, **{key or "worlds": value if key == "weight" else whole})  # type: ignore[arg-type]
    return budget
