"""What every writer shares."""

from collections.abc import Callable, Collection, Iterator

from bandsift.arrays import Array
from bandsift.cube import Cube
from bandsift.errors import notify
from bandsift.parallel import ordered_map
from bandsift.progress import track


def row_blocks(cube: Cube, prepare: Callable[[Array], Array] | None = None) -> Iterator[tuple[slice, Array]]:
    """Each run of whole rows with its (rows, columns, bands) values, top first, read ahead and with progress.

    `prepare` runs on the reading threads: it is the place to transpose or convert.
    """

    def read(window: tuple[slice, slice]) -> tuple[slice, Array]:
        block = cube.pixels.read(*window)
        return window[0], prepare(block) if prepare else block

    windows = list(cube.pixels.windows(whole_rows=True))
    return track(ordered_map(read, windows), f"Writing {cube.name}", len(windows))


def report_losses(cube: Cube, format_name: str, kept: Collection[str] = ()) -> None:
    """Name all that the cube has and the format cannot hold. `kept` lists what it can, by the keys below."""
    bands, swath = cube.bands, cube.swath
    facts = {
        "wavelengths": bands.wavelengths is not None,
        "band widths": bands.fwhm is not None,
        "bad-band flags": bands.good is not None and not bands.good.all(),
        "band names": bands.names is not None,
        "source band numbers": bands.source_numbers is not None,
        "scale and offset": bands.scale is not None or bands.offset is not None,
        "other per-band lists": bool(bands.extra),
        "nodata value": cube.nodata is not None,
        "georeference": cube.georeference is not None,
        "metadata": bool(cube.metadata),
        "latitude and longitude": swath is not None and swath.positions is not None,
        "descriptive columns": bool(cube.columns),
        "lookup table": swath is not None and swath.lookup is not None,
        "quality flags": cube.quality is not None,
    }
    if lost := [fact for fact, present in facts.items() if present and fact not in kept]:
        notify(f"The {format_name} output cannot hold the source's {', '.join(lost)}.")


DESCRIPTION = (
    "wavelengths",
    "band widths",
    "bad-band flags",
    "band names",
    "source band numbers",
    "scale and offset",
    "other per-band lists",
    "nodata value",
    "georeference",
    "metadata",
    "latitude and longitude",
)
"""What any format with room for metadata keeps."""
