"""How much each band differs between spectra that look alike: a stand-in, without labels, for variation in a class."""

import numpy as np

from bandsift.arrays import Floats
from bandsift.statistics import BandStatistics

SPECTRA = 512
LOOKALIKES = 8
PATTERNS = 16
CLEAR = 10.0  # Patterns this many times stronger than the noise count alike in a distance; weaker ones count less.


def lookalike_scatter(statistics: BandStatistics, noise: Floats) -> Floats:
    """The share of each band's variance by which a spectrum differs from the mean of its nearest others."""
    sample = statistics.sample
    spectra = (sample.spectra(sample.spread(SPECTRA)) - statistics.mean) / statistics.deviation
    nearest = min(LOOKALIKES, len(spectra) // 8)
    if not nearest:
        return np.zeros(len(statistics))
    places = spectra @ _patterns(statistics.correlation, noise)
    distances = np.einsum("ij,ij->i", places, places) - 2 * places @ places.T  # Squared, but for a constant per row.
    np.fill_diagonal(distances, np.inf)
    # Weights fade to nothing at the first one left out, so that rounding cannot make the result jump.
    weights = np.partition(distances, nearest, axis=1)[:, nearest, None] + 1e-9 - distances
    np.maximum(weights, 0, out=weights)
    residuals = spectra - weights @ spectra / weights.sum(axis=1, keepdims=True)
    # A variance from absolute values, or a rare material, which has no lookalike, would count against its own bands.
    scatter: Floats = np.pi / 2 * np.abs(residuals).mean(axis=0) ** 2
    return scatter


def _patterns(correlation: Floats, noise: Floats) -> Floats:
    """(bands, patterns): the combinations of bands that stand out most from the noise, scaled to a common size."""
    scale = noise[:, None] ** -0.5
    strength = scale * correlation * scale.T
    runs = np.linspace(0, len(noise), min(PATTERNS, len(noise)), endpoint=False).astype(np.intp)
    basis = np.linalg.qr(np.add.reduceat(strength, runs, axis=1))[0]
    basis = np.linalg.qr(strength @ basis)[0]
    sizes, axes = np.linalg.eigh(basis.T @ strength @ basis)
    patterns: Floats = scale * (basis @ axes) / np.sqrt(sizes + CLEAR)
    return patterns
