"""One value for each pixel of a cube, such as class labels or a mask."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bandsift.arrays import Array
from bandsift.cube import Cube
from bandsift.errors import BandsiftError
from bandsift.georeference import Georeference
from bandsift.io import open_cube
from bandsift.io.variables import Variable, listing, named, only
from bandsift.outputs import PathLike

GRID_TOLERANCE = 0.1  # Pixels, at any corner.


def read_layer(path: PathLike, variable: str | None = None, *, grid: Cube) -> tuple[Array, tuple[Path, ...]]:
    """Values shaped like `grid` without its bands, with nodata and NaN as 0, and the files that were read."""
    file, shape = Path(path), grid.shape[:-1]
    files: tuple[Path, ...] = (file,)
    if file.suffix.lower() in (".mat", ".npz", ".npy") and file.is_file():
        values = _read_array(file, variable, shape)
    else:
        with open_cube(file, variable=variable) as layer:
            if len(layer.bands) != 1 and not layer.is_table:
                raise BandsiftError(f"{file} has {len(layer.bands)} bands. Give a raster with one band.")
            _check_size(layer.shape if layer.is_table else layer.shape[:2], shape, str(file))
            _check_grid(layer, grid)
            values, files = layer.read(), layer.files
            values = np.where(layer.missing(values), 0, values)
    if values.dtype.kind not in "biuf":
        raise BandsiftError(f"{file} holds {values.dtype} values. Save whole numbers, with 0 for none.")
    values = values.astype(np.uint8) if values.dtype.kind == "b" else np.where(np.isfinite(values), values, 0)
    return values.reshape(shape), files


def _read_array(path: Path, name: str | None, shape: tuple[int, ...]) -> Array:
    if path.suffix.lower() == ".npz":
        from bandsift.io import npz

        return _pick(npz.variables(path), name, shape, path)
    if path.suffix.lower() == ".npy":
        try:
            array = np.lib.format.open_memmap(path, mode="r")
        except (ValueError, OSError) as error:
            raise BandsiftError(f"Could not read {path}: {error}. Save it again with numpy.save.") from error
        _check_size(array.shape, shape, str(path))
        return np.array(array)
    from bandsift.io import mat

    if not mat.is_v73(path):
        return _pick(mat.v5_variables(path), name, shape, path)
    from bandsift.io import hdf5

    with hdf5.opened(path) as file, file:
        return _pick(mat.v73_variables(hdf5.catalogue(file)), name, shape, path)


def _pick(variables: Sequence[Variable], name: str | None, shape: tuple[int, ...], path: Path) -> Array:
    if name is not None:
        chosen = named(variables, name, str(path))
        _check_size(chosen.shape, shape, f"{chosen.name} in {path}")
        return chosen.load()
    fitting = [one for one in variables if one.is_numeric and _fits(one.shape, shape)]
    if not fitting:
        raise BandsiftError(
            f"{path} has no array of the scene's size, {_size(shape)}. It holds: {listing(variables)}. "
            "Give the file that belongs to this scene."
        )
    return only(fitting, str(path), "arrays of the scene's size", "its variable name").load()


def _fits(found: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    return [size for size in found if size != 1] == [size for size in shape if size != 1]


def _size(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))


def _check_size(found: tuple[int, ...], shape: tuple[int, ...], what: str) -> None:
    if not _fits(found, shape):
        way_out = "Transpose it" if _fits(found[::-1], shape) else "Give one on the scene's own grid"
        raise BandsiftError(f"{what} is {_size(found)}, but the scene is {_size(shape)}. {way_out}.")


def _check_grid(layer: Cube, scene: Cube) -> None:
    ours, theirs = layer.georeference or Georeference(), scene.georeference or Georeference()
    if ours.transform is None or theirs.transform is None:
        return
    rows, columns = scene.pixels.shape[:2]
    corners = np.array([[1, 1, 1, 1], [0, columns, 0, columns], [0, 0, rows, rows]])
    first, second = np.reshape(ours.transform, (2, 3)), np.reshape(theirs.transform, (2, 3))
    pixel = np.hypot(*second[:, 1:]).min()
    if np.hypot(*((first - second) @ corners)).max() > GRID_TOLERANCE * pixel or not _same_system(ours.crs, theirs.crs):
        raise BandsiftError(
            f"{layer.name} lies on another map grid than {scene.name}. Resample it to the scene's grid, "
            "for example with gdalwarp -r near."
        )


def _same_system(first: str | None, second: str | None) -> bool:
    if not first or not second or first == second:
        return True
    from bandsift.io.crs import epsg_code, parse

    # ENVI's dialect of WKT names the same system in other words.
    code = epsg_code(first)
    return bool(parse(first) == parse(second)) or (code is not None and code == epsg_code(second))
