"""Survey one scene or many, as the user's options describe them."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bandsift import batch
from bandsift.arrays import Array
from bandsift.bands import Bands
from bandsift.cube import Cube
from bandsift.errors import BandsiftError
from bandsift.io import Source
from bandsift.labels import Labels, read_layer
from bandsift.matching import difference
from bandsift.options import Options
from bandsift.region import Region
from bandsift.sample import SAMPLE_PIXELS, Sample
from bandsift.scenes import is_path, list_scenes, portable
from bandsift.survey import Survey, survey_cube

_MERGE_AT = 8  # Summaries held at once, so that memory does not grow with the archive.


def survey(source: Source, options: Options, scheduler: Any = None) -> Survey:
    """The survey of a scene, or the merged survey of a folder or list of scenes."""
    scenes = list_scenes(source)
    if len(scenes) == 1 and scheduler is None:
        with options.opened(scenes[0]) as cube:
            return survey_open(cube, options)
    names = [str(scene) if is_path(scene) else f"scene {place}" for place, scene in enumerate(scenes, 1)]
    scenes, options = [portable(scene) for scene in scenes], options.portable()
    with batch.connected(scheduler) as client:
        # Headers first: a stray file should be refused now, not after an hour of reading.
        described = list(batch.run(partial(_bands_of, options), scenes, client, "Checking scenes"))
        _refuse(names, _mismatches(names, described))
        summarise = partial(summary, options, len(scenes))
        parts: list[Survey] = []
        errors = []
        for attempt in batch.run(summarise, scenes, client, "Reading scenes"):
            errors.append(attempt.error)
            if attempt.result:
                parts = [*parts, attempt.result] if len(parts) < _MERGE_AT else [Survey.merge(parts), attempt.result]
    _refuse(names, errors)
    return Survey.merge(parts) if len(parts) > 1 else parts[0]


def survey_open(cube: Cube, options: Options) -> Survey:
    """The survey of a cube that `options` has already opened."""
    mask, files = (None, ()) if options.mask is None else read_layer(cube, options.mask, "mask")
    kept = np.zeros(len(cube.bands), bool)
    kept[[*options.required(cube.bands), *cube.bands.indices_of(options.keep_band_numbers)]] = True
    found = survey_cube(
        cube,
        Region.of(cube.pixels.shape[:2], options.window, mask),
        all_pixels=options.pixels == "all",
        screen=options.screen,
        kept=kept,
        excluded=options.excluded(cube.bands),
    )
    return replace(found, files=(*found.files, *files))


def labelled_sample(cube: Cube, labels: Labels, whole: Survey, options: Options) -> tuple[Sample, Array]:
    """The labelled pixels that are valid in every live band of `whole`, and their classes. Very many are sampled."""
    mask = labels.values > 0
    if options.mask is not None:
        mask &= np.nan_to_num(read_layer(cube, options.mask, "mask")[0]) != 0
    (top, bottom), (left, right) = options.window or ((0, None), (0, None))
    if not mask[top:bottom, left:right].any():
        raise BandsiftError("No labelled pixel lies inside the mask or window. Widen it, or give other labels.")
    live = np.isin(np.arange(len(cube.bands)), whole.live)
    region = Region.of(cube.pixels.shape[:2], options.window, mask)
    found = survey_cube(cube, region, all_pixels=False, screen=options.screen, kept=live, excluded=whole.dropped)
    sample = found.statistics.sample
    return sample, labels.values[sample.row, sample.column]


def _bands_of(options: Options, scene: Source) -> Bands:
    with options.opened(scene) as cube:
        return cube.bands


def summary(options: Options, scene_count: int, scene: Source) -> Survey:
    """All that crosses the network for one scene: its survey, with only its likely share of the merged sample."""
    sample_size = max(100, 2 * SAMPLE_PIXELS // scene_count)
    with options.opened(scene) as cube:
        found = survey_open(cube, options)
    return replace(found, statistics=replace(found.statistics, sample=found.statistics.sample.thinned(sample_size)))


def _mismatches(names: list[str], described: list[batch.Attempt[Bands]]) -> list[str | None]:
    """Why each scene cannot be merged with the commonest kind, if it cannot."""
    kinds = [
        (len(bands), bands.wavelengths is None or bands.wavelengths.round().tobytes())
        if (bands := one.result)
        else None
        for one in described
    ]
    if not any(kinds):
        return [one.error for one in described]
    usual = kinds.index(Counter(filter(None, kinds)).most_common(1)[0][0])
    reference = described[usual].result
    assert reference is not None
    causes = (one.result and difference(reference, one.result) for one in described)
    return [
        f"Its bands do not match those of {names[usual]}: {cause}." if cause else one.error
        for one, cause in zip(described, causes, strict=True)
    ]


def _refuse(names: list[str], errors: list[str | None]) -> None:
    if faults := [f"  {name}: {error}" for name, error in zip(names, errors, strict=True) if error]:
        heading = f"{len(faults)} of the {len(names)} scenes cannot be used. Leave them out, or repair them."
        raise BandsiftError("\n".join([heading, *faults]))
