"""The tensors in a file that `torch.save(module.state_dict())` wrote, read as data.

The file's index is a pickle, but it is never unpickled: its opcodes are only listed, and the few that a state dict uses
are followed to names, numbers and shapes. `torch.load(weights_only=True)` runs no code either, but a small file can
still make it allocate or hash without limit.
"""

import io
import math
import pickletools
import zipfile
from typing import Any, NamedTuple

import numpy as np

from bluff_envs.engine.layout import Floats

MAX_MEMBERS = 4096
MAX_INDEX_BYTES = 2**18
MAX_DIMENSIONS = 8
_DTYPES = {"torch FloatStorage": "f4", "torch DoubleStorage": "f8", "torch HalfStorage": "f2"}
_DTYPES |= {"torch LongStorage": "i8", "torch IntStorage": "i4", "torch BoolStorage": "u1"}  # in an extractor's buffers
_VALUES = ("GLOBAL", "BINUNICODE", "BININT", "BININT1", "BININT2", "LONG1", "NEWTRUE", "NEWFALSE", "NONE")
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


class TooLarge(Exception):
    """A zip, or a part of one, is past its limit."""


class Archive:
    """A zip in memory, whose members cannot unpack to more than they declare."""

    def __init__(self, data: bytes) -> None:
        if data.count(b"PK\x01\x02") > MAX_MEMBERS:  # the mark of each entry in the directory
            raise TooLarge(f"it has over {MAX_MEMBERS:,} members")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.names = self._zip.namelist()
        self.unpacked_size = sum(member.file_size for member in self._zip.infolist())

    def read(self, name: str, limit: int) -> bytes:
        member = self._zip.getinfo(name)
        if member.file_size > limit:
            raise TooLarge(f"a member unpacks to over the limit of {limit / 2**20:g} MiB")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("zipfile cannot bound the output of other methods")
        with self._zip.open(member) as stream:
            return stream.read(member.file_size + 1)  # a read without a size inflates first and cuts afterwards


class Tensor(NamedTuple):
    """Where a tensor's numbers are."""

    storage: str
    dtype: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class StateDict:
    """Holds at most `limit` bytes. A damaged file raises whatever its damage leads to, so callers catch broadly."""

    def __init__(self, data: bytes, limit: int) -> None:
        self._archive, self._limit = Archive(data), limit
        if self._archive.unpacked_size > limit:
            raise TooLarge(f"its weights unpack to over the limit of {limit / 2**20:g} MiB")
        self._folder = self._archive.names[0].partition("/")[0]
        self.tensors = _follow(self._archive.read(f"{self._folder}/data.pkl", MAX_INDEX_BYTES))
        order = f"{self._folder}/byteorder"
        self._order = ">" if order in self._archive.names and self._archive.read(order, 8) == b"big" else "<"
        self._storages: dict[str, bytes] = {}

    def read(self, name: str) -> Floats:
        """A copy of one tensor. Check its shape first: a stride of 0 makes a large tensor from one number."""
        tensor = self.tensors[name]
        if tensor.storage not in self._storages:
            self._storages[tensor.storage] = self._archive.read(f"{self._folder}/data/{tensor.storage}", self._limit)
        numbers = np.frombuffer(self._storages[tensor.storage], self._order + tensor.dtype)
        last = tensor.offset + sum((size - 1) * step for size, step in zip(tensor.shape, tensor.strides, strict=True))
        if last >= len(numbers) or math.prod(tensor.shape) == 0:
            raise ValueError("a tensor lies outside its storage")
        strides = [step * numbers.itemsize for step in tensor.strides]
        view = np.ndarray(tensor.shape, numbers.dtype, numbers, tensor.offset * numbers.itemsize, strides)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array(view, np.float32, order="C")


def _follow(index: bytes) -> dict[str, Tensor]:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}

    def take(start: int) -> tuple[Any, ...]:
        items = tuple(stack[start:])
        del stack[start:]
        return items

    argument: Any
    for opcode, argument, _ in pickletools.genops(index):
        name = opcode.name
        if name in _VALUES:
            stack.append(argument)
        elif name == "MARK":
            marks.append(len(stack))
        elif name in ("BINPUT", "LONG_BINPUT"):
            memo[argument] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[argument])
        elif name == "TUPLE" or name in _TUPLES:
            stack.append(take(marks.pop() if name == "TUPLE" else len(stack) - _TUPLES[name]))
        elif name == "EMPTY_DICT":
            stack.append({})
        elif name in ("SETITEM", "SETITEMS"):
            items = take(marks.pop() if name == "SETITEMS" else len(stack) - 2)
            stack[-1].update(zip(map(_text, items[::2]), items[1::2], strict=True))
        elif name == "REDUCE":
            stack.append(_stand_in(*take(len(stack) - 2)))
        elif name == "BUILD":  # the modules' version numbers
            stack.pop()
        elif name not in ("PROTO", "BINPERSID", "STOP"):
            raise ValueError(f"a state dict has no {name}")
    if not all(isinstance(value, Tensor) for value in stack[-1].values()):
        raise ValueError("not a state dict")
    return dict(stack[-1])


def _stand_in(function: Any, arguments: Any) -> Any:
    """Plain data for a call that the pickle asks for."""
    if _text(function) == "collections OrderedDict":
        return {}
    if function != "torch._utils _rebuild_tensor_v2":
        raise ValueError("a state dict makes no other call")
    (_, kind, storage, _, _), offset, shape, strides = arguments[:4]
    if not len(shape) == len(strides) <= MAX_DIMENSIONS:
        raise ValueError("not a tensor's shape")
    if not all(type(x) is int and 0 <= x < 2**40 for x in (offset, *shape, *strides)):
        raise ValueError("not a tensor's shape")
    return Tensor(_text(storage), _DTYPES.get(_text(kind), "not a number"), offset, tuple(shape), tuple(strides))


def _text(value: Any) -> str:
    """Only text is ever hashed or compared: nested tuples that share their parts would take for ever."""
    if not isinstance(value, str):
        raise ValueError("not a name")
    return value
