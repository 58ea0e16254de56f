"""Asking the processor for memory before it is needed. A batch outgrows the fast caches, and its tables lie too far
apart for the processor to guess the next one."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from bluff_envs.engine.compiling import rule

_LINE = 64
_FOR_WRITING, _KEEP_CLOSE, _DATA = 1, 3, 1


@rule
def prefetch(array: Any, start: int, length: int) -> None:
    """A hint for `length` bytes from byte `start` of an array. It reads nothing, so any address is safe."""
    for offset in range(0, length + _LINE - 1, _LINE):
        _prefetch_line(array, start + offset)


def _prefetch_line(array: Any, offset: int) -> None:
    """In plain Python there is nothing to do."""


@overload(_prefetch_line)
def _compiled_prefetch_line(array, offset):  # type: ignore[no-untyped-def]
    return lambda array, offset: _instruction(array.ctypes.data + offset)


@intrinsic
def _instruction(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = cgutils.voidptr_t, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(
            function, [builder.inttoptr(arguments[0], pointer), *map(number, (_FOR_WRITING, _KEEP_CLOSE, _DATA))]
        )

    return types.void(types.intp), generate
