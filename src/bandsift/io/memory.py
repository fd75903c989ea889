"""Cubes from Python objects, and results handed back as the same kind of object.

Other packages' objects are known by the module of their class, so none of those packages is imported here.
"""

from pathlib import Path
from typing import Any

import numpy as np

from bandsift.arrays import Array
from bandsift.bands import Bands
from bandsift.cube import Cube
from bandsift.errors import BandsiftError
from bandsift.pixels import ArrayPixels


def from_object(obj: Any) -> Cube:
    """A cube over an array with bands last."""
    array = _as_array(obj)
    files = (Path(obj.filename),) if isinstance(obj, np.memmap) and obj.filename else ()
    pixels = ArrayPixels(array if array.ndim == 3 else array[:, None, :])
    return Cube(pixels=pixels, bands=Bands(count=array.shape[-1]), is_table=array.ndim == 2, files=files)


def _as_array(obj: Any) -> Array:
    try:
        array = np.asarray(obj)
    except ValueError as error:
        raise BandsiftError("The spectra differ in length. Give every spectrum the same bands.") from error
    if array.ndim not in (2, 3):
        raise BandsiftError(
            f"Expected (rows, columns, bands) or (samples, bands), but the {type(obj).__name__} has shape {array.shape}."
        )
    return array
