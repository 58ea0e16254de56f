"""The three vector routines under `sparse.py`, written in LLVM's IR because Numba cannot keep an array in registers.

They take flat C-contiguous arrays and offsets into them, and check no bounds. Each has a twin in plain Python, which
says what it does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, overload

LANES = 8
TILE = 128 if "+avx512f" in codegen.get_host_cpu_features() else 64
"""How many sums are kept at once: eight vector registers, which hides the latency of a multiply-add."""
TINY = 1e-30
"""Anything smaller counts as zero, which also keeps out denormal numbers. Some processors are very slow on those."""
SET_BITS = np.array([sorted(range(LANES), key=lambda bit: not byte >> bit & 1) for byte in range(256)], np.int32)
"""For each byte, the places of its set bits, and then the others."""

_FLOAT, _INT, _BYTE = ir.FloatType(), ir.IntType(32), ir.IntType(8)


def list_nonzero(values: Any, at: int, first: int, set_bits: Any, places: Any, count: int) -> int:
    """Of the LANES values from `at + first`, write the places of the nonzero ones from `places[count]` on.

    Places count from `at`. Returns the new count. It may write LANES entries, whatever it finds.
    """
    found = first + np.flatnonzero(~(np.abs(values[at + first : at + first + LANES]) <= TINY))
    places[count : count + len(found)] = found
    return count + len(found)


def weighted_sum(
    values: Any, at: int, places: Any, start: int, stop: int, tile: Any, initial: Any, initial_at: int,
    floor: float, out: Any, out_at: int,
) -> None:  # fmt: skip
    """Write TILE numbers: `initial`, plus `values[at + k]` times row k of `tile` for each k in `places[start:stop]`.

    Sums below `floor` become `floor`, so 0 is a ReLU.
    """
    chosen = places[start:stop]
    sums = initial[initial_at : initial_at + TILE] + values[at + chosen] @ tile.reshape(-1, TILE)[chosen]
    out[out_at : out_at + TILE] = np.maximum(sums, floor)


def transpose_square(source: Any, at: int, stride: int, out: Any, out_at: int, out_stride: int) -> None:
    """Transpose LANES rows of LANES numbers. The strides are the distances between rows."""
    lanes = np.arange(LANES)
    out[out_at + lanes[:, None] * out_stride + lanes] = source[at + lanes * stride + lanes[:, None]]


def _load(builder: Any, array: Any, at: Any, kind: Any, width: int) -> Any:
    pointer = builder.bitcast(builder.gep(array, [at]), ir.VectorType(kind, width).as_pointer())
    return builder.load(pointer, align=4, typ=ir.VectorType(kind, width))


def _store(builder: Any, vector: Any, array: Any, at: Any) -> None:
    builder.store(vector, builder.bitcast(builder.gep(array, [at]), vector.type.as_pointer()), align=4)


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _repeat(builder: Any, value: Any, width: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, 1), ir.Undefined), value, _INT(0))
    return _shuffle(builder, single, single, [0] * width)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _list_nonzero(builder: Any, values: Any, at: Any, first: Any, set_bits: Any, places: Any, count: Any) -> Any:
    sizes = _call(builder, f"llvm.fabs.v{LANES}f32", _load(builder, values, builder.add(at, first), _FLOAT, LANES))
    byte = builder.bitcast(builder.fcmp_unordered(">", sizes, _repeat(builder, _FLOAT(TINY), LANES)), _BYTE)
    found = _load(builder, set_bits, builder.mul(builder.zext(byte, at.type), at.type(LANES)), _INT, LANES)
    _store(builder, builder.add(found, _repeat(builder, builder.trunc(first, _INT), LANES)), places, count)
    return builder.add(count, builder.ctpop(builder.zext(byte, count.type)))


def _weighted_sum(
    builder: Any, values: Any, at: Any, places: Any, start: Any, stop: Any, tile: Any, initial: Any, initial_at: Any,
    floor: Any, out: Any, out_at: Any,
) -> None:  # fmt: skip
    sums = cgutils.alloca_once_value(builder, _load(builder, initial, initial_at, _FLOAT, TILE))
    with cgutils.for_range(builder, stop, start) as loop:
        place = builder.zext(builder.load(builder.gep(places, [loop.index])), at.type)
        weight = _repeat(builder, builder.load(builder.gep(values, [builder.add(at, place)])), TILE)
        row = _load(builder, tile, builder.mul(place, at.type(TILE)), _FLOAT, TILE)
        builder.store(_call(builder, f"llvm.fmuladd.v{TILE}f32", weight, row, builder.load(sums)), sums)
    total, floors = builder.load(sums), _repeat(builder, floor, TILE)
    _store(builder, builder.select(builder.fcmp_ordered("<", total, floors), floors, total), out, out_at)


def _transpose_square(builder: Any, source: Any, at: Any, stride: Any, out: Any, out_at: Any, out_stride: Any) -> None:
    rows = [_load(builder, source, builder.add(at, builder.mul(stride, at.type(k))), _FLOAT, LANES) for k in range(8)]
    for gap in (1, 2, 4):  # swap the corners of ever larger blocks
        low = [lane + LANES - gap if lane & gap else lane for lane in range(LANES)]
        for k in (k for k in range(LANES) if not k & gap):
            pair = rows[k], rows[k + gap]
            rows[k], rows[k + gap] = _shuffle(builder, *pair, low), _shuffle(builder, *pair, [x + gap for x in low])
    for k, row in enumerate(rows):
        _store(builder, row, out, builder.add(out_at, builder.mul(out_stride, at.type(k))))


def _compile_as(function: Callable[..., Any], write_ir: Callable[..., Any], result: Any) -> None:
    """Have compiled code run `write_ir` for `function`. It gets arrays as pointers, and numbers as int64 or float32."""

    @intrinsic
    def routine(typing_context: Any, given: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            plain = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else context.cast(builder, value, kind, types.float32 if isinstance(kind, types.Float) else types.int64)
                for kind, value in zip(given, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
            ]
            return write_ir(builder, *plain)

        return result(given), generate

    overload(function, strict=False)(lambda *arguments: lambda *arguments: routine(arguments))


_compile_as(list_nonzero, _list_nonzero, types.int64)
_compile_as(weighted_sum, _weighted_sum, types.void)
_compile_as(transpose_square, _transpose_square, types.void)
