"""A linear layer's forward and backward pass in float32, skipping the zeros of its input.

Most of an observation, of a ReLU's output and of its gradient is zero. A BLAS multiplies those too, and takes about
twice as long.

Every product goes the same way. Its dense side is cut into tiles of TILE columns, which stay in the fastest cache. Its
sparse side is taken BLOCK rows at a time, with a list of each row's nonzero places.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bluff_envs.engine.compiling import array, compile_kernel, rule
from bluff_envs.engine.layout import Floats
from bluff_envs.engine.prefetching import prefetch
from bluff_envs.networks.simd import LANES, SET_BITS, TILE, TINY, list_nonzero, transpose_square, weighted_sum

BLOCK = 96
DEPTH = 96
"""The most rows of a tile that are in use at once."""
_NO_FLOOR = -np.inf
_SAMPLE = 16  # rows, by which the share of zeros is judged


def forward(inputs: Floats, weight: Floats, bias: Floats, relu: bool) -> Floats:
    """`inputs @ weight.T + bias`, through a ReLU or not. The caller checks that the arrays are C-contiguous and fit."""
    out = np.empty((len(inputs), len(weight)), np.float32)
    _compiled(_forward)(inputs, weight, bias, 0.0 if relu else _NO_FLOOR, out)
    return out


def backward(
    gradient: Floats, inputs: Floats, weight: Floats, relu_output: Floats | None, to_inputs: bool
) -> tuple[Floats | None, Floats, Floats]:
    """From the gradient of `forward`'s output, those of its inputs, its weight and its bias."""
    of_inputs = np.empty_like(inputs if to_inputs else inputs[:0])
    of_weight, of_bias = np.empty_like(weight), np.zeros(len(weight), np.float32)
    active = gradient[:0] if relu_output is None else relu_output
    _compiled(_backward)(gradient, inputs, weight, active, of_inputs, of_weight, of_bias)
    return of_inputs if to_inputs else None, of_weight, of_bias


class FrozenMlp:
    """Linear layers with a ReLU between them, as one call on weights that are cut into tiles once."""

    def __init__(self, layers: Sequence[tuple[Floats, Floats]]) -> None:
        self._layers = layers
        self._widths = np.array([layers[0][0].shape[1], *(len(weight) for weight, _ in layers)])
        parts = []
        for weight, bias in layers:
            room = _padded(len(weight)) - len(weight)
            tiles = np.pad(weight, ((0, room), (0, 0))).reshape(-1, TILE, weight.shape[1]).transpose(0, 2, 1)
            parts += [np.pad(bias, (0, room)), tiles.ravel()]
        self._packed = _aligned(sum(map(len, parts)))
        self._packed[:] = np.concatenate(parts)
        self._inputs, self._outputs = int(self._widths[0]), int(self._widths[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenMlp, (self._layers,)  # the size of a tile depends on the processor

    def __call__(self, inputs: Floats) -> Floats:
        if inputs.shape[1] != self._inputs:
            raise ValueError(f"The network takes rows of {self._inputs} numbers, not {inputs.shape[1]}.")
        out = np.empty((len(inputs), self._outputs), np.float32)
        _compiled(_mlp)(inputs, self._packed, self._widths, out)
        return out


@rule
def _padded(columns: int) -> int:
    """Up to whole tiles."""
    return -(-columns // TILE) * TILE


@rule
def _aligned(size: int) -> Any:
    """An empty array that starts on a cache line: a vector that straddles two takes twice as long to load."""
    room = np.empty(size + 16, np.float32)
    start = -np.int64(room.ctypes.data) % 64 // 4
    return room[start : start + size]


@rule
def _aligned_zeros(size: int) -> Any:
    zeros = _aligned(size)
    for index in range(size):
        zeros[index] = 0
    return zeros


@rule
def _copy(source: Any, at: int, out: Any, out_at: int, count: int) -> None:
    for index in range(count):
        out[np.uint64(out_at + index)] = source[np.uint64(at + index)]


@rule
def _transpose(source: Any, at: int, stride: int, rows: int, columns: int, out: Any, out_at: int, step: int) -> None:
    """`stride` and `step` are the distances between rows in `source` and in `out`."""
    even_rows, even_columns = rows - rows % LANES, columns - columns % LANES
    for row in range(0, even_rows, LANES):
        for column in range(0, even_columns, LANES):
            transpose_square(source, at + row * stride + column, stride, out, out_at + column * step + row, step)
    for row in range(rows):
        for column in range(even_columns if row < even_rows else 0, columns):
            out[out_at + column * step + row] = source[at + row * stride + column]


@rule
def _cut_into_tiles(source: Any, rows: int, columns: int, tiles: Any) -> None:
    for first in range(0, columns, TILE):
        for row in range(rows):
            _copy(source, row * columns + first, tiles, first * rows + row * TILE, min(TILE, columns - first))


@rule
def _tiles_of_transpose(weight: Any) -> Any:
    outputs, inputs = weight.shape
    tiles, flat = _aligned_zeros(_padded(outputs) * inputs), weight.reshape(-1)
    for first in range(0, outputs, TILE):
        _transpose(flat, first * inputs, inputs, min(TILE, outputs - first), inputs, tiles, first * inputs, TILE)
    return tiles


@rule
def _index(values: Any, at: int, stride: int, rows: int, columns: int, places: Any, ends: Any) -> None:
    """List the nonzero places of each row. Those of row r are `places[ends[r]:ends[r + 1]]`."""
    count = ends[0] = 0
    for row in range(rows):
        start = at + row * stride
        for first in range(0, columns - LANES + 1, LANES):
            count = list_nonzero(values, start, first, SET_BITS, places, count)
        for column in range(columns - columns % LANES, columns):
            places[np.uint64(count)] = column
            count += int(not abs(values[np.uint64(start + column)]) <= TINY)
        ends[row + 1] = count


@rule
def _product(values: Any, rows: int, inputs: int, tiles: Any, bias: Any, floor: float, out: Any, outputs: int) -> None:
    """`out = max(values @ tiles + bias, floor)`, where `bias` is padded to whole tiles."""
    slices = -(-inputs // DEPTH)
    if rows < LANES or 3 * _nonzero(values, inputs) < _SAMPLE * inputs:  # few rows of a tile are in use as it is
        slices = 1
    block, depth = min(rows, BLOCK), -(-inputs // (slices * LANES)) * LANES
    places, ends = np.empty(block * depth + LANES, np.int32), np.empty(block + 1, np.int64)
    sums, share = _aligned(block * len(bias)), 4 * depth * TILE // len(bias)
    for top in range(0, rows, BLOCK):
        height, ahead = min(BLOCK, rows - top), 4 * (top + BLOCK) * inputs
        for near in range(0, inputs, depth):
            last = near + depth >= inputs
            _index(values, top * inputs + near, inputs, height, min(depth, inputs - near), places, ends)
            for first in range(0, outputs, TILE):
                tile, whole = tiles[first * inputs + near * TILE :], first + TILE <= outputs
                old, old_at, old_step = (sums, first * height, TILE) if near else (bias, first, 0)
                new, at, step = (
                    (out, top * outputs + first, outputs) if last and whole else (sums, first * height, TILE)
                )
                for row in range(height):
                    if rows > BLOCK:  # fetch a part of the next block while the arithmetic goes on
                        prefetch(values, ahead, share)
                        ahead += share
                    weighted_sum(
                        values, (top + row) * inputs + near, places, ends[row], ends[row + 1], tile,
                        old, old_at + row * old_step, floor if last else _NO_FLOOR, new, at + row * step,
                    )  # fmt: skip
                if last and not whole:
                    for row in range(height):
                        _copy(sums, at + row * TILE, out, (top + row) * outputs + first, outputs - first)


@rule
def _add_transposed_product(sparse: Any, left: int, dense: Any, right: int, rows: int, room: Any, out: Any) -> None:
    """Add `sparse.T @ dense` for one block, in which they have `left` and `right` columns. `out` is in tiles."""
    turned, tiles, places, ends = room
    _transpose(sparse, 0, left, rows, left, turned, 0, rows)
    _index(turned, 0, rows, left, rows, places, ends)
    for first in range(0, right, TILE):
        for row in range(rows):
            _copy(dense, row * right + first, tiles, row * TILE, min(TILE, right - first))
        for row in range(left):
            at = first * left + row * TILE
            weighted_sum(turned, row * rows, places, ends[row], ends[row + 1], tiles, out, at, _NO_FLOOR, out, at)


@rule
def _nonzero(values: Any, columns: int) -> int:
    """How many there are in the first rows."""
    count = 0
    for index in range(min(len(values), _SAMPLE * columns)):
        count += int(values[index] != 0)
    return count


@rule
def _pass_back(gradient: Any, relu_output: Any, top: int, rows: int, out: Any, of_bias: Any) -> None:
    """Copy a block of the gradient through the ReLU, if there is one, and add it to the bias's."""
    columns = len(of_bias)
    for row in range(rows):
        for column in range(columns):
            at = np.uint64(row * columns + column)
            passes = not len(relu_output) or relu_output[top + row, column] > 0
            out[at] = value = gradient[top + row, column] * np.float32(passes)
            of_bias[column] += value


def _forward(inputs: Any, weight: Any, bias: Any, floor: float, out: Any) -> None:
    padded, tiles = np.zeros(_padded(len(bias)), np.float32), _tiles_of_transpose(weight)
    _copy(bias, 0, padded, 0, len(bias))
    _product(inputs.reshape(-1), len(inputs), inputs.shape[1], tiles, padded, floor, out.reshape(-1), len(weight))


def _backward(
    gradient: Any, values: Any, weight: Any, relu_output: Any, of_inputs: Any, of_weight: Any, of_bias: Any
) -> None:
    (outputs, inputs), rows, flat = weight.shape, len(values), values.reshape(-1)
    passed = _aligned(max(len(of_inputs), BLOCK) * outputs)  # all of it is kept only if the inputs need it
    _pass_back(gradient, relu_output, 0, min(rows, _SAMPLE), passed, np.zeros_like(of_bias))
    cost_by_gradient = _nonzero(passed[: rows * outputs], outputs) * _padded(inputs)
    by_gradient = cost_by_gradient <= _nonzero(flat, inputs) * _padded(outputs)  # which side to take as the sparse one
    left, right = (outputs, inputs) if by_gradient else (inputs, outputs)
    places, ends = np.empty(left * BLOCK + LANES, np.int32), np.empty(left + 1, np.int64)
    room, sums = (
        (_aligned(left * BLOCK), _aligned_zeros(BLOCK * TILE), places, ends),
        _aligned_zeros(left * _padded(right)),
    )
    for top in range(0, rows, BLOCK):
        height, block = min(BLOCK, rows - top), passed[top * outputs if len(of_inputs) else 0 :]
        _pass_back(gradient, relu_output, top, height, block, of_bias)
        sparse, dense = (block, flat[top * inputs :]) if by_gradient else (flat[top * inputs :], block)
        _add_transposed_product(sparse, left, dense, right, height, room, sums)
    out = of_weight.reshape(-1)
    for first in range(0, right, TILE):
        if by_gradient:
            for row in range(left):
                _copy(sums, first * left + row * TILE, out, row * inputs + first, min(TILE, right - first))
        else:
            _transpose(sums, first * left, TILE, left, min(TILE, right - first), out, first * inputs, inputs)
    if len(of_inputs):
        tiles, no_bias = _aligned_zeros(_padded(inputs) * outputs), np.zeros(_padded(inputs), np.float32)
        _cut_into_tiles(weight.reshape(-1), outputs, inputs, tiles)
        _product(passed, rows, outputs, tiles, no_bias, _NO_FLOOR, of_inputs.reshape(-1), inputs)


def _mlp(inputs: Any, packed: Any, widths: Any, out: Any) -> None:
    for top in range(0, len(inputs), 4 * BLOCK):
        rows = min(4 * BLOCK, len(inputs) - top)
        values, at = inputs[top : top + rows].reshape(-1), 0
        for layer in range(1, len(widths)):
            last, before, width = layer == len(widths) - 1, widths[layer - 1], widths[layer]
            result = out[top : top + rows].reshape(-1) if last else np.empty(rows * width, np.float32)
            bias, tiles = packed[at : at + _padded(width)], packed[at + _padded(width) :]
            _product(values, rows, before, tiles, bias, _NO_FLOOR if last else 0.0, result, width)
            values, at = result, at + (1 + before) * len(bias)


@functools.cache
def _compiled(kernel: Callable[..., None]) -> Callable[..., None]:
    matrix, vector = array(np.float32, 2), array(np.float32)
    signatures: dict[Any, Any] = {
        _forward: (matrix, matrix, vector, array(np.float64).dtype, matrix),
        _backward: (*[matrix] * 6, vector),
        _mlp: (matrix, vector, array(np.int64), matrix),
    }
    return compile_kernel(kernel, f"sparse{kernel.__name__}", signatures[kernel])
