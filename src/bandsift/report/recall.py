"""Read a scene as a saved selection read it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bandsift.cube import Cube
from bandsift.errors import BandsiftError
from bandsift.io import open_cube
from bandsift.report.command import IN_MEMORY
from bandsift.scenes import is_path
from bandsift.selection import Selection

_FOR_ANY_SCENE = ("range_nm", "exclude_nm", "min_spacing_nm", "pixels", "screen")


def recalled_options(chosen: Selection, scenes: Sequence[Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The selection's options under those given anew. Another scene takes no mask, reference or band number."""
    recorded = dict(chosen.options)
    if {_stem(_name(scene)) for scene in scenes} != set(map(_stem, chosen.source_names)):
        recorded = {name: value for name, value in recorded.items() if name in _FOR_ANY_SCENE}
    if "wavelengths" in recorded:
        recorded["wavelengths"] = chosen.source.wavelengths
    options = recorded | {name: value for name, value in given.items() if value is not None}
    for name, value in options.items():
        if isinstance(value, str) and value == IN_MEMORY:
            raise BandsiftError(f"The selection was made with {name}= from memory, which is not saved. Give it again.")
    return options


def _name(scene: Any) -> str:
    return Path(scene).name if is_path(scene) else scene.name if isinstance(scene, Cube) else open_cube(scene).name


def _stem(name: str) -> str:
    """The same for a header and for its data file."""
    return Path(name.removesuffix(".hdr").removesuffix(".HDR")).stem
