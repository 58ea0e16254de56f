"""A faster `FrozenMlp` for runs of rows that differ in few places, such as one position with each possible hand.

The first layer is linear, so it is applied to the difference from the row before, which is mostly zeros.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import array, compile_kernel
from bluff_envs.engine.layout import Floats
from bluff_envs.networks.sparse import FrozenMlp


class AlikeMlp:
    """It needs at least two layers."""

    def __init__(self, layers: Sequence[tuple[Floats, Floats]]) -> None:
        weight, bias = layers[0]
        self._first, self._rest = FrozenMlp([(weight, np.zeros_like(bias))]), FrozenMlp(layers[1:])
        self._bias = bias.copy()

    def __call__(self, inputs: Floats, masks: object = None) -> Floats:
        """It takes masks only so that it can stand in a `Policy`."""
        differences, starts = np.empty_like(inputs), np.empty(len(inputs), np.bool_)
        _compiled(_subtract)(inputs, starts, differences)
        hidden = self._first(differences)
        _compiled(_add_up)(hidden, starts, self._bias)
        return self._rest(hidden)


def _subtract(inputs: Any, starts: Any, out: Any) -> None:
    """A row starts a new run, and stays as it is, unless its difference has under half as many nonzeros."""
    for row in range(len(inputs)):
        before, nonzero, changed = max(row - 1, 0), np.int32(0), np.int32(0)
        for column in range(inputs.shape[1]):
            nonzero = np.int32(nonzero + (inputs[row, column] != 0))
            changed = np.int32(changed + (inputs[row, column] != inputs[before, column]))
        starts[row] = row == 0 or 2 * changed >= nonzero
        share = np.float32(not starts[row])
        for column in range(inputs.shape[1]):
            out[row, column] = inputs[row, column] - share * inputs[before, column]


def _add_up(hidden: Any, starts: Any, bias: Any) -> None:
    """In place, and through the ReLU."""
    sums = bias.copy()
    for row in range(len(hidden)):
        if starts[row]:
            for column in range(len(sums)):
                sums[column] = bias[column]
        for column in range(len(sums)):
            sums[column] += hidden[row, column]
            hidden[row, column] = max(sums[column], np.float32(0))


@functools.cache
def _compiled(kernel: Callable[..., None]) -> Callable[..., None]:
    last = array(np.float32, 2 if kernel is _subtract else 1)
    return compile_kernel(kernel, f"alike{kernel.__name__}", (array(np.float32, 2), array(np.bool_), last))
