"""Uncompressed arrays on disk, in any interleave.

Reads go into buffers of a bounded size, since the pages of a lasting memory map would count as memory in use.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from bandsift.arrays import Array, Indices
from bandsift.cube import Cube
from bandsift.errors import BandsiftError
from bandsift.io.writing import row_blocks
from bandsift.pixels import Pixels

Axes = tuple[int, int, int]
"""Which of (rows, columns, bands) each axis of the file holds, slowest first."""
INTERLEAVES: dict[str, Axes] = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}

_BATCH_BYTES = 1 << 20  # Stays in the processor's cache between the read and the picking.


class RawPixels(Pixels):
    """A file seen as planes of lines, where a line is a run of values along its fastest axis."""

    def __init__(self, path: Path, shape: tuple[int, int, int], dtype: np.dtype[Any], axes: Axes, offset: int) -> None:
        self.shape, self.dtype = shape, dtype.newbyteorder("=")
        self._path, self._axes, self._offset, self._swapped = path.absolute(), axes, offset, not dtype.isnative
        needed, size = offset + math.prod(shape) * dtype.itemsize, path.stat().st_size
        self.surplus_bytes = size - needed
        if size < needed:
            raise BandsiftError(
                f"{path} is cut short: it has {size} bytes, but {' x '.join(map(str, shape))} values of "
                f"{self.dtype} need {needed} bytes. Copy or download it again, or correct its header."
            )

    def read(self, rows: slice, columns: slice, bands: Indices | None = None) -> Array:
        return self._pick(np.arange(rows.start, rows.stop), np.arange(columns.start, columns.stop), bands)

    def gather(self, rows: Indices, columns: Indices) -> Array:
        return self._pick(rows, columns, None)

    def _pick(self, rows: Indices, columns: Indices, bands: Indices | None) -> Array:
        wanted = (rows, columns, np.arange(self.shape[2]) if bands is None else bands)
        planes, lines, places = (np.asarray(wanted[axis], np.int64) for axis in self._axes)
        found = np.empty((len(planes), len(lines), len(places)), self.dtype)
        if found.size:
            starts = (planes[:, None] * self.shape[self._axes[1]] + lines).ravel() * self.shape[self._axes[2]]
            with self._opened() as file:
                self._fill(file, starts, places, found.reshape(-1, len(places)))
        if self._swapped:
            found.byteswap(inplace=True)
        return found.transpose(np.argsort(self._axes))

    def _fill(self, file: FileIO, starts: Indices, places: Indices, found: Array) -> None:
        length = self.shape[self._axes[2]]
        if len(places) == length and (np.diff(places) == 1).all():
            self._read_lines(file, starts, found)
            return
        step = max(1, _BATCH_BYTES // (length * self.dtype.itemsize))
        scratch = np.empty((min(step, len(starts)), length), self.dtype)
        for first in range(0, len(starts), step):
            batch = starts[first : first + step]
            self._read_lines(file, batch, scratch[: len(batch)])
            np.take(scratch[: len(batch)], places, axis=1, out=found[first : first + step], mode="wrap")

    def _read_lines(self, file: FileIO, starts: Indices, into: Array) -> None:
        """Fill each row of `into` from its start, with one read for lines that follow each other in the file."""
        firsts = np.concatenate([[0], np.flatnonzero(np.diff(starts) != into.shape[1]) + 1])
        edges = (np.append(firsts, len(starts)) * into.strides[0]).tolist()
        buffer = into.data.cast("B")
        offsets = (starts[firsts] * into.itemsize + self._offset).tolist()
        for offset, begin, end in zip(offsets, edges, edges[1:], strict=False):
            file.seek(offset)
            while begin < end:
                if not (count := file.readinto(buffer[begin:end])):
                    raise BandsiftError(f"{self._path} shrank while it was being read. Run again once it is whole.")
                begin += count

    @contextmanager
    def _opened(self) -> Iterator[FileIO]:
        """A handle for one call alone, so that threads share no file position."""
        try:
            with FileIO(self._path) as file:
                yield file
        except OSError as error:
            raise BandsiftError(f"Could not read {self._path}: {error.strerror}. Check the file.") from error


def write_raw(cube: Cube, file: BinaryIO, interleave: str, dtype: np.dtype[Any]) -> None:
    """Stream a cube's values into an open file, from its present position."""
    axes, start = INTERLEAVES[interleave], file.tell()
    height, width, _ = cube.pixels.shape
    for rows, block in row_blocks(cube, lambda block: np.ascontiguousarray(block.transpose(axes), dtype)):
        if interleave != "bsq":
            file.write(block.data)
            continue
        for band, plane in enumerate(block):
            file.seek(start + (band * height + rows.start) * width * dtype.itemsize)
            file.write(plane.data)
