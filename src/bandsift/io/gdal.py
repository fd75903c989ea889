"""GeoTIFF, and any other local raster that GDAL opens."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from bandsift.bands import Bands
from bandsift.cube import Cube
from bandsift.errors import BandsiftError
from bandsift.georeference import ControlPoint, Georeference
from bandsift.io import envi, formats, geotiff_blocks, partners
from bandsift.io.envi_header import is_envi
from bandsift.io.gdal_pixels import SAFE_OPTIONS, GdalMask, GdalPixels
from bandsift.io.gdal_tags import describe
from bandsift.io.swath_file import with_positions
from bandsift.pixels import Pixels

# Services and catalogues reach beyond local files. GDAL's ENVI driver would turn a cut file's missing part into zeros.
_SERVICES = {"WCS", "WMS", "WMTS", "HTTP", "PLMOSAIC", "EEDAI", "DAAS", "NGW", "OGCAPI", "PostGISRaster", "GeoRaster"}
_UNUSED_DRIVERS = _SERVICES | {"STACIT", "STACTA", "GTI", "GDALG", "KMLSUPEROVERLAY", "MAP", "MRF", "DERIVED", "ENVI"}
_MAX_VRT_DEPTH = 8


def read(path: Path, variable: str | None) -> Cube:
    cube, positions_name = _read(_image_of(path) if partners.is_header(path) else path)
    return with_positions(cube, path, positions_name, lambda positions: _read(positions)[0])


def _image_of(header: Path) -> Path:
    if not (found := partners.tiff_of(header) or next(iter(partners.data_files_of(header)), None)):
        raise BandsiftError(f"{header} is not an ENVI header, which starts with ENVI, and has no image beside it.")
    return found


def _read(path: Path) -> tuple[Cube, str | None]:
    _check_sources_are_local(path)
    with _opened(path) as dataset:
        if not dataset.count or len(set(dataset.dtypes)) > 1 or "complex" in dataset.dtypes[0]:
            raise BandsiftError(
                f"{path} does not hold one stack of bands of one real type. Make one with gdal_translate."
            )
        Bands(count=dataset.count)  # Refuses too many bands before any tag is read.
        decoded = GdalPixels(path, dataset)
        pixels = _whole_pixels(path, decoded, dataset.driver)
        header = partners.header_of(path)
        headers = [header] if header and partners.tiff_of(header) == path and is_envi(header) else []
        bands, metadata = describe(dataset, envi.header_fields(headers[0]) if headers else {}, str(path))
        cube = Cube(
            pixels=pixels,
            bands=bands,
            name=path.name,
            format="GeoTIFF" if dataset.driver == "GTiff" else f"{dataset.driver} (GDAL)",
            files=tuple(dict.fromkeys([path, *_side_files(path, dataset), *headers])),
            nodata=dataset.nodata,
            georeference=_georeference(dataset),
            metadata=metadata,
            quality=GdalMask(decoded) if dataset.mask_flag_enums[0] == [MaskFlags.per_dataset] else None,
        )
        return cube, dataset.tags(ns="GEOLOCATION").get("X_DATASET")


def _side_files(path: Path, dataset: Any) -> list[Path]:
    return [file for file in map(Path, dataset.files) if file != path.absolute()]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with rasterio.Env(**SAFE_OPTIONS) as gdal, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        drivers = [driver for driver in gdal.drivers() if driver not in _UNUSED_DRIVERS]
        try:
            with rasterio.DatasetReader(str(path.absolute()), driver=drivers) as dataset:
                yield dataset
        except (RasterioError, UnicodeError) as error:
            raise BandsiftError(_why_unreadable(path, error)) from error


def _why_unreadable(path: Path, error: Exception) -> str:
    if path.suffix.lower() not in ("", *partners.DATA_SUFFIXES):
        return f"{path} is damaged, or in no format that bandsift or GDAL reads ({error}). See docs/formats.md."
    if header := partners.header_of(path):
        return f"{header} does not start with the line ENVI, and GDAL cannot use it either ({error}). Correct it."
    return f"{path} has no header. If it is ENVI data, put {path.stem}.hdr in the same folder."


def _check_sources_are_local(path: Path, depth: int = 0) -> None:
    """GDAL opens whatever a virtual raster names, so look at the names first."""
    with path.open("rb") as file:
        if b"<VRTDataset" not in file.read(1024):
            return
    try:
        elements = list(ElementTree.parse(path).iter())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise BandsiftError(f"{path} is not valid XML ({error}). Build it again with gdalbuildvrt.") from error
    is_raw = any(element.get("subClass") == "VRTRawRasterBand" for element in elements)
    for element in elements:
        if element.tag.lower().endswith(("sourcefilename", "sourcedataset")):
            name = element.text or ""
            is_relative = any(key.lower() == "relativetovrt" and on != "0" for key, on in element.attrib.items())
            source = path.parent / name if is_relative else Path(name)
            if "://" in name or not source.is_file() or depth >= _MAX_VRT_DEPTH:
                raise BandsiftError(
                    f"{path} refers to {name}, which is not a local image. Download it, or mend the path."
                )
            _check_sources_are_local(source, depth + 1)
            if formats.plain_format(source) is formats.ENVI:
                envi.read(source, None)  # Refuses a cut file.
            elif not is_raw:
                with _opened(source):
                    pass


def _whole_pixels(path: Path, decoded: GdalPixels, driver: str) -> Pixels:
    """The fastest way to the values, once it is known that the file is not cut short."""
    if driver == "GTiff":
        directory = geotiff_blocks.read_directory(path)
        return geotiff_blocks.plain_pixels(path, directory, decoded.shape, decoded.dtype) or decoded
    rows, columns, count = decoded.shape
    decoded.read(slice(rows - 1, rows), slice(columns - 1, columns), np.array([count - 1]))
    return decoded


def _georeference(dataset: Any) -> Georeference | None:
    points, points_crs = dataset.gcps
    transform = dataset.transform.to_gdal()
    has_grid = not dataset.transform.is_identity and np.isfinite(transform).all()
    crs, rpcs = dataset.crs or points_crs, dataset.tags(ns="RPC") if dataset.rpcs else {}
    if not (has_grid or crs or points or rpcs):
        return None
    return Georeference(
        transform=transform if has_grid else None,
        crs=crs.to_wkt() if crs else None,
        control_points=tuple(ControlPoint(row=p.row, column=p.col, x=p.x, y=p.y, z=p.z or 0.0) for p in points),
        rpcs=rpcs,
    )
