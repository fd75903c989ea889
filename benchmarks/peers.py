"""What people run today, each as a whole command: python -m benchmarks.peers NAME FILE [ROWS INTERLEAVE]."""

import sys
from pathlib import Path

import numpy as np


def _covariance(blocks):
    """The usual recipe, from (pixels, bands) blocks."""
    count = total = products = 0
    for block in blocks:
        values = block.astype(np.float64)
        count, total, products = count + len(values), total + values.sum(axis=0), products + values.T @ values
    return products / count - np.outer(total, total) / count**2


def blockwise(path, rows, interleave):
    """Blocks of 16 rows, the fastest size here, each used in the file's own order."""
    rows = int(rows)
    shape = {"bsq": (200, rows, 1000), "bil": (rows, 200, 1000), "bip": (rows, 1000, 200)}[interleave]
    cube = np.memmap(path, np.int16, "r", shape=shape)
    block = {
        "bsq": lambda top: cube[:, top : top + 16].reshape(200, -1).T,
        "bil": lambda top: cube[top : top + 16].transpose(1, 0, 2).reshape(200, -1).T,
        "bip": lambda top: cube[top : top + 16].reshape(-1, 200),
    }[interleave]
    _covariance(map(block, range(0, rows, 16)))


def spectral_python(path):
    import spectral

    spectral.calc_stats(spectral.envi.open(Path(path).with_suffix(".hdr"), path).open_memmap())


def library(path):
    """The same covariance over a GeoTIFF or HDF5 file, read by its own library in whole tiles."""
    if path.endswith(".tif"):
        import rasterio

        with rasterio.open(path) as file:
            step = max(16, file.block_shapes[0][0])
            windows = (((top, min(top + step, file.height)), (0, file.width)) for top in range(0, file.height, step))
            _covariance(file.read(window=window).reshape(file.count, -1).T for window in windows)
    else:
        import h5py

        with h5py.File(path) as file:
            cube = file["reflectance"]
            step = cube.chunks[0]
            _covariance(cube[top : top + step].reshape(-1, cube.shape[2]) for top in range(0, len(cube), step))


def command(name, *arguments):
    return [sys.executable, "-m", "benchmarks.peers", name, *arguments]


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
