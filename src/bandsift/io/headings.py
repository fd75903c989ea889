"""Tell bands from descriptive columns by their headings, in a CSV file or a data frame."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bandsift.arrays import Floats, Indices
from bandsift.bands import Bands
from bandsift.io.text_table import NUMBER
from bandsift.io.units import spectral_axis

_UNIT = r"nm|[uµμ]m|nanomet\w+|micromet\w+|microns?|cm-1|cm\^-1|1/cm"
_HEADING = re.compile(rf"([^\W\d][^\d]{{0,30}}?)??[ _.(-]*({NUMBER})[ _(\[]*({_UNIT})?[)\]]?", re.IGNORECASE)
_NAMED_HEADING = re.compile(rf".{{1,80}}[(\[]()({NUMBER}) ?({_UNIT})[)\]]", re.IGNORECASE)
_UNIT_WORD = re.compile(rf"(?<![a-z])({_UNIT}|wavenumber)", re.IGNORECASE)
_BAND_WORD = re.compile(r"(source.)?(b|bands?|ch|chan|channels?)(.?(no\.?|nr|num|number|index|id|#))?", re.IGNORECASE)
_WAVELENGTH_WORD = re.compile(
    r".*(wave.?length|wave.?number|lambda|λ).*|(band.?)?(wl|wvl|wv|wav|wave|cwl?|nm|[uµμ]m|cent(er|re)s?)([\W_].*)?",
    re.IGNORECASE,
)
_WIDTH_WORD = re.compile(r".*(fwhm|width).*|resolution.*", re.IGNORECASE)
_DESCRIPTIVE_WORD = re.compile(
    r"|unnamed.*|.*[ _]id|(id|fid|index|no|name|sample|spectrum|plot|site|label|class|target|group|rep|replicate|x|y"
    r"|row|col|column|lat|lon|latitude|longitude|easting|northing|time|date|year)(e?s)?([ _](name|no|number))?",
    re.IGNORECASE,
)


def names_wavelength(heading: str) -> bool:
    return bool(_WAVELENGTH_WORD.fullmatch(heading[:100])) and not names_width(heading)


def names_width(heading: str) -> bool:
    return bool(_WIDTH_WORD.fullmatch(heading[:100]))


def names_band(heading: str) -> bool:
    return bool(_BAND_WORD.fullmatch(heading))


def names_description(heading: str) -> bool:
    return bool(_DESCRIPTIVE_WORD.fullmatch(heading[:100]))


def unit_in(heading: str) -> str | None:
    """The unit in a heading such as `Wavelength (µm)`."""
    found = _UNIT_WORD.search(heading)
    return found[1] if found else None


def parse_heading(heading: str) -> tuple[str, float, str] | None:
    """The prefix, number and unit of a heading such as `450`, `X450.5`, `450 nm` or `Band_7`."""
    found = _HEADING.fullmatch(heading[:100]) or _NAMED_HEADING.fullmatch(heading)
    if found is None or not np.isfinite(number := float(found[2].replace(",", "."))):
        return None
    return (found[1] or "").lower(), number, (found[3] or "").lower()


def is_ordered(values: Floats) -> bool:
    """Whether values rise or fall throughout, but for the few steps back where two detectors overlap."""
    steps = np.diff(values)
    return bool(np.isfinite(values).all() and max((steps > 0).sum(), (steps < 0).sum()) >= 0.9 * len(steps))


def is_count(values: Floats) -> bool:
    """Whether these look like band or sample numbers: no list of wavelengths has small whole numbers alone."""
    return bool((values == np.round(values)).all() and values.min() < 100)


def band_columns(headings: Sequence[str], numeric: Sequence[bool]) -> tuple[Indices, Bands] | None:
    """The columns that are bands, given which columns hold numbers; None if there is none."""
    families: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for column, heading in enumerate(headings):
        if (parsed := parse_heading(heading)) and (numeric[column] or not parsed[0]):
            families[parsed[0], parsed[2]][column] = parsed[1]
    named = [column for column, heading in enumerate(headings) if numeric[column] and not names_description(heading)]
    if families:
        (prefix, unit), family = max(families.items(), key=lambda item: (len(item[1]), not item[0][0]))
        # One heading that ends in a digit, among many that do not, is just a name.
        if len(family) > 2 or not prefix or names_band(prefix) or 2 * len(family) > len(named):
            columns = np.array(list(family))
            return columns, _numbered([headings[i] for i in columns], np.array(list(family.values())), prefix, unit)
    if not named:
        return None
    return np.array(named), Bands(count=len(named), names=tuple(headings[i] for i in named))


def _numbered(headings: list[str], numbers: Floats, prefix: str, unit: str) -> Bands:
    count = len(numbers)
    whole = bool((numbers == np.round(numbers)).all())
    if not unit and (is_count(numbers) or (whole and names_band(prefix))):
        return Bands(count=count, names=tuple(headings) if prefix else None)
    return Bands(count=count, **spectral_axis(numbers, None, unit or unit_in(prefix)))
