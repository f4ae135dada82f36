"""Reading .npz files, so that no size that one states is believed before it is checked."""

from __future__ import annotations

import io
import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from ..errors import ParamError
from . import checks
from .checks import Array
from .files import FilePath, reading

_NPY: Any = np.lib.format
_MAX_HEADER_BYTES = 10_000  # NumPy has this limit too, but applies it only after reading.


class _DamageError(Exception):
    """The bytes are not those of a whole .npz file."""


class Archive:
    """The arrays of an open .npz file."""

    def __init__(self, file: IO[bytes]) -> None:
        with _parsing():
            self._zip = zipfile.ZipFile(file)
        self.names = {name[:-4] for name in self._zip.namelist() if name.endswith(".npy")}

    def header(self, name: str) -> tuple[tuple[int, ...], np.dtype[Any]]:
        """An array's shape and dtype, which fit its length in the file and the limit on size."""
        if name not in self.names:
            raise ParamError(f"it has no array '{name}'")
        with _parsing():
            with self._zip.open(f"{name}.npy") as member:
                start = io.BytesIO(member.read(_MAX_HEADER_BYTES))
            first = _NPY.read_magic(start) == (1, 0)
            read = _NPY.read_array_header_1_0 if first else _NPY.read_array_header_2_0
            shape, _, dtype = read(start)
        if dtype.hasobject:
            raise ParamError(f"{name} is of Python objects. Object arrays are never loaded")
        stored = self._zip.getinfo(f"{name}.npy").file_size - start.tell()
        # The checksum is compared only once an array has been read to the end of its member.
        if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize != stored:
            raise _DamageError(f"{name} has the shape {checks.show(shape)}, but {stored:,} bytes")
        checks.tensor_size(name, stored)
        return shape, dtype

    def array(self, name: str, most_bytes: int = checks.MAX_TENSOR_BYTES) -> Array:
        shape, dtype = self.header(name)
        if (nbytes := math.prod(shape) * dtype.itemsize) > most_bytes:
            raise ParamError(f"{name} takes {nbytes:,} bytes; the limit is {most_bytes:,}")
        with _parsing(), self._zip.open(f"{name}.npy") as member:
            array: Array = _NPY.read_array(member)
        return array


@contextmanager
def opened(what: str, path: FilePath) -> Iterator[Archive]:
    """The archive at `path`. A ParamError in the block gets the path in front."""
    with reading(what, path, regular=True) as file:
        try:
            yield Archive(file)
        except ParamError as error:
            raise ParamError(f"{path}: {error}") from error
        except _DamageError as error:
            raise ParamError(f"{path} is cut off, damaged or not an .npz file: {error}") from error


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python's parser warns of a damaged header's text.
            yield
    except MemoryError:
        raise
    except Exception as error:  # zipfile, its codecs and NumPy's parser raise a dozen kinds.
        raise _DamageError(str(error) or type(error).__name__) from error
