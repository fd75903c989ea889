"""ENVI images and spectral libraries: a text header beside raw values."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bandsift.bands import Bands
from bandsift.cube import Cube
from bandsift.errors import BandsiftError, notify
from bandsift.io import envi_library, fields, partners
from bandsift.io.envi_header import MAX_HEADER_BYTES, format_header, format_items, format_text, read_header, text
from bandsift.io.envi_map import georeference_fields, read_georeference
from bandsift.io.raw import INTERLEAVES, RawPixels, write_raw
from bandsift.io.swath_file import positions_cube, with_positions
from bandsift.io.writing import DESCRIPTION, report_losses

_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_WIDENED = {"i1": "i2", "f2": "f4"}


def read(path: Path, variable: str | None) -> Cube:
    cube, header = _read(path)
    named = text(header.get(fields.POSITIONS_FILE, ""))
    return with_positions(cube, path, named, lambda positions: _read(positions)[0])


def header_fields(path: Path) -> dict[str, str]:
    return {fields.standard_key(key): value for key, value in read_header(path).items()}


def _read(path: Path) -> tuple[Cube, dict[str, str]]:
    if (header_path := path if partners.is_header(path) else partners.header_of(path)) is None:
        raise BandsiftError(f"{path} has no header. Put {path.stem}.hdr in the same folder.")
    header, name = header_fields(header_path), str(header_path)
    rows, columns, count = (_whole(header, key, name, least=1) for key in ("lines", "samples", "bands"))
    is_library = count == 1 and ("library" in header.get("file type", "").lower() or "spectra names" in header)
    if is_library:
        columns, count = 1, columns
    Bands(count=count)  # Refuses too many bands before any list is parsed.
    shape, dtype = (rows, columns, count), _dtype(header, name)
    interleave = "bip" if is_library or count == 1 else _interleave(header, name)
    offset = _whole(header, "header offset", name, default=0)
    _refuse_packing(header, name)
    data = _data_file(path, offset + math.prod(shape) * dtype.itemsize) if path == header_path else path
    pixels = RawPixels(data, shape, dtype, INTERLEAVES[interleave], offset)
    if pixels.surplus_bytes >= columns * count * dtype.itemsize:
        notify(f"{data} is {pixels.surplus_bytes} bytes longer than its header says. Check its size and data type.")
    lists, metadata = fields.split_fields(envi_library.band_fields(header) if is_library else header, count, name)
    unit = _word(header.get(fields.UNITS, ""))
    if fields.DIVISOR in metadata:
        metadata[fields.DIVISOR] = _word(metadata[fields.DIVISOR])
    cube = Cube(
        pixels=pixels,
        bands=fields.bands_from(lists, count, name, unit=unit, divisor=metadata.get(fields.DIVISOR)),
        name=path.name,
        format="ENVI spectral library" if is_library else f"ENVI {interleave.upper()}",
        files=(header_path, data),
        nodata=nodata_of(header, name),
        georeference=read_georeference(header, name),
        metadata=metadata,
    )
    return envi_library.as_table(cube, header) if is_library else cube, header


def _whole(header: Mapping[str, str], key: str, name: str, *, least: int = 0, default: int | None = None) -> int:
    if key not in header:
        if default is None:
            raise BandsiftError(f"{name} does not give {key!r}, which every ENVI header needs. Add it.")
        return default
    value = fields.number(_word(header[key]), key, name)
    if value != int(value) or not least <= value < 2**53:
        raise BandsiftError(f"{name}: {key!r} is {value:g}, but must be a whole number from {least} up. Correct it.")
    return int(value)


def _word(value: str) -> str:
    """A value of one word, without quotes or a comment after it."""
    return text(re.split("[;#]", value, maxsplit=1)[0]).strip("\"'")


def _dtype(header: Mapping[str, str], name: str) -> np.dtype[Any]:
    code, order = _whole(header, "data type", name), _whole(header, "byte order", name, default=0)
    if code not in _TYPES:
        kind = "complex" if code in (6, 9) else "unknown"
        raise BandsiftError(f"{name}: data type {code} is {kind}. bandsift reads real types: 1-5 and 12-15.")
    if order > 1:
        raise BandsiftError(f"{name}: 'byte order' is {order}. Set it to 0 (little-endian) or 1 (big-endian).")
    return np.dtype("<>"[order] + _TYPES[code])


def _interleave(header: Mapping[str, str], name: str) -> str:
    if (word := _word(header.get("interleave", "")).lower()) not in INTERLEAVES:
        raise BandsiftError(f"{name}: 'interleave' is {repr(word[:40]) if word else 'missing'}. Give bsq, bil or bip.")
    return word


def _refuse_packing(header: Mapping[str, str], name: str) -> None:
    for key in ("file compression", "major frame offsets", "minor frame offsets"):
        if re.search("[1-9]", header.get(key, "")):
            raise BandsiftError(
                f"{name} sets {key!r}, which bandsift does not read. Make a plain copy with gdal_translate -of ENVI."
            )


def nodata_of(header: Mapping[str, str], name: str) -> float | None:
    word = _word(header.get("data ignore value", "none")).lower()
    return None if word == "none" else fields.number(word, "data ignore value", name, finite=False)


def _data_file(header: Path, size: int) -> Path:
    found = partners.data_files_of(header) or [p for p in partners.namesakes(header) if p.stat().st_size == size]
    if not found:
        raise BandsiftError(
            f"{header} has no data file beside it. Put {header.stem} or {header.stem}.img (.dat, .raw, .bsq, .bil, "
            ".bip, .sli) in the same folder, or open the data file itself."
        )
    fitting = [path for path in found if path.stat().st_size == size] or found
    if len(fitting) > 1:
        raise BandsiftError(f"{header} could describe {' or '.join(p.name for p in fitting)}. Open the one you mean.")
    return fitting[0]


def write(cube: Cube, data: Path, header_path: Path) -> None:
    if data.suffix.lower() == ".sli" and not cube.is_table:
        raise BandsiftError(f"{cube.name} is an image, and .sli is for tables of spectra. Write .img instead.")
    report_losses(cube, "ENVI", (*DESCRIPTION, "descriptive columns"))
    kind = cube.dtype.str[1:]
    if kind not in _TYPES.values():
        kind = _WIDENED.get(kind, "f8")
        notify(f"ENVI has no {cube.dtype}, so the values are written as {np.dtype(kind)}.")
    interleave = data.suffix[1:].lower() if data.suffix[1:].lower() in INTERLEAVES else "bsq"
    header = _layout_fields(cube, kind, interleave) | _band_fields(cube)
    if cube.georeference:
        header |= georeference_fields(cube.georeference)
    if positions := positions_cube(cube):
        side, side_header = partners.positions_files(data)
        write(positions, side, side_header)
        header[fields.POSITIONS_FILE] = format_text(side.name)
    if cube.is_table:
        header = envi_library.library_fields(cube, header)
    content = format_header(header | _scene_fields(cube, header)).encode(errors="replace")
    if len(content) > MAX_HEADER_BYTES:
        raise BandsiftError(f"{cube.name} has more text than an ENVI header may hold. Write a table as .csv instead.")
    header_path.write_bytes(content)
    with data.open("wb") as file:
        write_raw(cube, file, "bip" if cube.is_table else interleave, np.dtype("<" + kind))


def _layout_fields(cube: Cube, kind: str, interleave: str) -> dict[str, str]:
    rows, columns, count = cube.pixels.shape
    layout = {
        "samples": columns,
        "lines": rows,
        "bands": count,
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": next(code for code, known in _TYPES.items() if known == kind),
        "interleave": interleave,
        "byte order": 0,
    }
    if cube.nodata is not None:
        layout["data ignore value"] = repr(float(cube.nodata)).removesuffix(".0")
    return {key: str(value) for key, value in layout.items()}


def _band_fields(cube: Cube) -> dict[str, str]:
    lists, unit = fields.band_lists(cube.bands)
    header = {fields.UNITS: format_text(unit)} if unit else {}
    header |= {key: format_items(values) for key, values in lists.items()}
    # GDAL reads only gains and Spectral Python only the factor, so each source keeps the form that it had.
    if divisor := fields.true_divisor(cube):
        return header | {fields.DIVISOR: format_text(divisor)}
    for key, values in (("data gain values", cube.bands.scale), ("data offset values", cube.bands.offset)):
        if values is not None:
            header[key] = format_items(values.tolist())
    return header


def _scene_fields(cube: Cube, taken: Mapping[str, str]) -> dict[str, str]:
    header = {}
    for key, words in fields.scene_facts(cube).items():
        value = format_text(words, braces=key == "description")
        if fields.could_pass_for_list(key, value, len(cube.bands)):
            value = format_items([words]).strip("{} \n")
        header[f"scene {key}" if key.lower() in taken else key] = value
    return header
