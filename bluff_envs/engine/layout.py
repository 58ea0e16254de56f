"""The named fields of an observation: one list gives the offsets, the bounds and the table in the docs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Field:
    """A part of an observation. `low` and `high` are in the game's units, and values are clipped to them."""

    name: str
    doc: str
    shape: tuple[int, ...] = ()
    low: float = 0
    high: float = 1
    unit: float | None = None
    """What counts as 1 in the flat vector: a power of two, so that no precision is lost. By default it covers
    the bounds."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def divisor(self) -> float:
        return self.unit or 2.0 ** math.ceil(math.log2(max(abs(self.low), abs(self.high))))


class Layout:
    """Fields laid end to end in a flat float32 vector, each divided by its `divisor`."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = tuple(fields)
        self.dtype = np.dtype((np.record, [(each.name, np.float32, each.shape) for each in fields]))
        sizes = [each.size for each in fields]
        self.size = sum(sizes)
        self.divisors: Floats = np.repeat([each.divisor for each in fields], sizes).astype(np.float32)
        self.low: Floats = np.repeat([each.low for each in fields], sizes).astype(np.float32) / self.divisors
        self.high: Floats = np.repeat([each.high for each in fields], sizes).astype(np.float32) / self.divisors
        ends = np.cumsum(sizes).tolist()
        self.slices = {each.name: slice(end - each.size, end) for each, end in zip(fields, ends, strict=True)}

    def unpack(self, vectors: NDArray[Any]) -> dict[str, Floats]:
        """The fields of one vector or of a batch, in the game's units."""
        values = vectors[..., : self.size].astype(np.float32) * self.divisors
        return {
            each.name: values[..., self.slices[each.name]].reshape(values.shape[:-1] + each.shape)
            for each in self.fields
        }
