"""Sampled worlds differ in few cards, so the seat to act sees the same in many. A network is asked only once."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bluff_envs.agents.agent import Masks
from bluff_envs.engine.compiling import array, compile_kernel
from bluff_envs.engine.layout import Floats


def once_each(function: Callable[[Floats, Masks], NDArray[Any]], inputs: Floats, masks: Masks) -> NDArray[Any]:
    """`function(inputs, masks)`, called on the distinct rows alone. Rows are told apart by a hash."""
    _, firsts, places = np.unique(row_keys(inputs, masks), return_index=True, return_inverse=True)
    return function(inputs.take(firsts, axis=0), masks.take(firsts, axis=0)).take(places, axis=0)


def row_keys(inputs: Floats, masks: Masks) -> NDArray[np.uint64]:
    keys = np.empty(len(inputs), np.uint64)
    _kernel()(inputs.view(np.uint32), masks, _factors(inputs.shape[1] + masks.shape[1]), keys)
    return keys


def _hash(inputs: Any, masks: Any, factors: Any, keys: Any) -> None:
    for row in range(len(keys)):
        key = np.uint64(0)
        for column in range(inputs.shape[1]):
            key += np.uint64(inputs[row, column]) * factors[column]
        for column in range(masks.shape[1]):
            key += np.uint64(masks[row, column]) * factors[np.uint64(inputs.shape[1] + column)]
        keys[row] = key


@functools.cache
def _factors(count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)


@functools.cache
def _kernel() -> Callable[..., None]:
    return compile_kernel(_hash, "hash_rows", (array(np.uint32, 2), array(np.int8, 2), *[array(np.uint64)] * 2))
