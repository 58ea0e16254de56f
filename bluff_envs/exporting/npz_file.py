"""Writing a NumPy `.npz` a few rows at a time, so that memory stays flat."""

import contextlib
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from bluff_envs.files import check_writable, replacing

_FAST = 1  # zlib's level. Observations are mostly zeros, so this already makes them over ten times smaller.


class NpzWriter:
    """An array's header holds its length, so the rows wait in temporary files until all are known."""

    def __init__(self, path: Path) -> None:
        self._path, self.rows = path, 0
        self._stack = contextlib.ExitStack()
        self._spools: dict[str, tuple[IO[bytes], np.ndarray, list[int]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add(self, columns: Mapping[str, np.ndarray]) -> None:
        """The same columns each time, all of one length."""
        if not self._spools:
            check_writable(self._path, "dataset file")
        for name, values in columns.items():
            if name not in self._spools:
                spool: IO[bytes] = self._stack.enter_context(tempfile.TemporaryFile(dir=self._path.parent))  # noqa: SIM115
                self._spools[name] = spool, values[:0].copy(), []
            spool, _, sizes = self._spools[name]
            sizes.append(spool.write(zlib.compress(np.ascontiguousarray(values).data, _FAST)))
        self.rows += len(values)

    def finish(self, small: Mapping[str, Any]) -> None:
        """Write the file, with these arrays beside the columns."""
        check_writable(self._path, "dataset file")  # this makes its folder again, if that was deleted meanwhile
        with replacing(self._path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, True, _FAST) as archive:
            for name, value in small.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.lib.format.write_array(member, np.asarray(value), allow_pickle=False)
            for name, (spool, empty, sizes) in self._spools.items():
                header = np.lib.format.header_data_from_array_1_0(empty) | {"shape": (self.rows, *empty.shape[1:])}
                spool.seek(0)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array_header_1_0(member, header)
                    for size in sizes:
                        member.write(zlib.decompress(spool.read(size)))
