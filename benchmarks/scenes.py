"""Scenes of any size and band count, mixed from the bundled scene's real spectra."""

import numpy as np

import bandsift

AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
COLUMNS = 1000
_STRIP = 125


def wavelengths(bands):
    return np.linspace(400, 2500, bands).round(2)


def strips(rows, bands=200, columns=COLUMNS, seed=0):
    """(top row, int16 values): shifted copies of the scene, blended and relit, with fresh noise."""
    rng = np.random.default_rng(seed)
    real = bandsift.open("indian-pines").read().astype(np.float32)
    places = np.linspace(0, 199, bands)
    real = real @ np.maximum(0, 1 - np.abs(np.arange(200)[:, None] - places)).astype(np.float32)
    noise = rng.normal(0, 4, 2 * _STRIP * _STRIP * bands).astype(np.float32)
    for top in range(0, rows, _STRIP):
        strip = np.empty((min(_STRIP, rows - top), columns, bands), np.int16)
        for left in range(0, columns, _STRIP):
            tile = strip[:, left : left + _STRIP]
            one, other = (real[y:, x:][: len(tile), : tile.shape[1]] for y, x in rng.integers(0, 20, (2, 2)))
            share, light = rng.uniform(0.6, 1), rng.uniform(0.85, 1.15)
            values = one * (share * light) + other[::-1] * ((1 - share) * light)
            tile[:] = values + noise[rng.integers(tile.size) :][: tile.size].reshape(tile.shape)
        yield top, strip


def array(rows, columns, bands):
    return np.concatenate([strip for _, strip in strips(rows, bands, columns)])


def header(path, rows, interleave, bands=200):
    fields = {"samples": COLUMNS, "lines": rows, "bands": bands, "data type": 2, "interleave": interleave}
    fields |= {
        "byte order": 0,
        "wavelength units": "nm",
        "wavelength": f"{{{', '.join(map(str, wavelengths(bands)))}}}",
    }
    path.with_suffix(".hdr").write_text("ENVI\n" + "".join(f"{key} = {value}\n" for key, value in fields.items()))


def envi(folder, rows, interleave, seed=0):
    """The data file of a scene with 1,000 columns and 200 bands: 400 kB a row. It is kept for the next run."""
    path = folder / f"{rows}-{interleave}-{seed}.img"
    if not path.with_suffix(".hdr").exists():
        with path.open("wb") as file:
            for top, strip in strips(rows, seed=seed):
                _write_strip(file, rows, interleave, top, strip)
        header(path, rows, interleave)
    return path


def sparse(folder, rows, interleave):
    """A huge file that takes little disk: a strip of spectra in every 5,000 rows, and holes (zeros) between."""
    path = folder / f"{rows}-{interleave}-sparse.img"
    with path.open("wb") as file:
        file.truncate(rows * COLUMNS * 200 * 2)
        tops = range(0, rows - _STRIP, 5000)
        for top, (_, strip) in zip(tops, strips(len(tops) * _STRIP), strict=True):
            _write_strip(file, rows, interleave, top, strip)
    header(path, rows, interleave)
    return path


def _write_strip(file, rows, interleave, top, strip):
    laid_out = np.ascontiguousarray(strip.transpose(AXES[interleave]))
    planes = laid_out if interleave == "bsq" else [laid_out]
    for number, plane in enumerate(planes):
        file.seek((number * rows + top) * plane[0].nbytes)
        file.write(plane)


def geotiff(folder, rows, name, **layout):
    import rasterio

    path = folder / f"{rows}-{name}.tif"
    if not path.exists():
        place = {"crs": "EPSG:32616", "transform": rasterio.Affine(20, 0, 5e5, 0, -20, 4.5e6)}
        with rasterio.open(path, "w", "GTiff", COLUMNS, rows, 200, dtype="int16", **place, **layout) as file:
            file.write(array(rows, COLUMNS, 200).transpose(2, 0, 1))
    return path


def hdf5(folder, rows, name, **layout):
    import h5py

    path = folder / f"{rows}-{name}.h5"
    if not path.exists():
        with h5py.File(path, "w") as file:
            file.create_dataset("reflectance", data=array(rows, COLUMNS, 200), **layout)
            file["wavelengths"] = wavelengths(200)
    return path
