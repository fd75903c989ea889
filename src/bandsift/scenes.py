"""Tell one scene from many, and give each of many an output of its own."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bandsift.cube import Cube
from bandsift.errors import BandsiftError
from bandsift.io import Source, find_scenes


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_many(source: Source) -> bool:
    """Whether it is a folder or a list of scenes, as opposed to one scene, which may be a nested list of numbers."""
    if isinstance(source, str | os.PathLike):
        return Path(source).is_dir()
    if not isinstance(source, list | tuple):
        return False
    return not source or any(is_path(item) or isinstance(item, Cube) or len(getattr(item, "shape", ())) > 1 for item in source)


def list_scenes(source: Source) -> list[Any]:
    """Every scene once: folders are searched, and a header and its data file are one scene."""
    if not is_many(source):
        return [source]
    scenes: dict[Any, Any] = {}
    for item in source if isinstance(source, list | tuple) else [source]:
        for scene in find_scenes(Path(item)) if is_path(item) and Path(item).is_dir() else [item]:
            scenes.setdefault(scene_identity(Path(scene)) if is_path(scene) else len(scenes), scene)
    if not scenes:
        raise BandsiftError(f"No scene was found in {source}. Give files, or a folder that holds some.")
    return list(scenes.values())


def scene_identity(path: Path) -> Path:
    return path.resolve()


def portable(source: Any) -> Any:
    """A path that means the same in another process's working folder; anything else as it is."""
    return Path(source).absolute() if is_path(source) and Path(source).exists() else source


def output_stems(scenes: Sequence[Path]) -> list[str]:
    """Each scene's own name, with a mark of its full path wherever two would share one, in any letter case."""
    import hashlib

    stems = [scene.stem if scene.suffix.lower() != ".hdr" else _header_stem(scene) for scene in scenes]
    uses = Counter(stem.casefold() for stem in stems)
    return [
        stem if uses[stem.casefold()] == 1 else f"{stem}-{hashlib.sha256(bytes(scene.resolve())).hexdigest()[:8]}"
        for scene, stem in zip(scenes, stems, strict=True)
    ]


def _header_stem(header: Path) -> str:
    return header.stem
