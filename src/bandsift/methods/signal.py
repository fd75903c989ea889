"""Tell signal from noise in each band, and measure how much signal a list of bands loses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandsift.arrays import Floats, Indices
from bandsift.methods.trace import TraceObjective
from bandsift.statistics import BandStatistics

NEIGHBOURS = 8
NOISE_FACTOR = 3.0
NOISE_FLOOR = 0.001
_RIDGE = 1e-6


def masked_error(statistics: BandStatistics, neighbours: int = NEIGHBOURS) -> Floats:
    """The share of each band's variance that is left when it is masked and rebuilt from the bands on either side.

    A band's own copies are masked with it, or noise that is stored twice would look clean.
    """
    count = len(statistics)
    reach = max(1, min(neighbours, statistics.count // 6))  # Few pixels would be fitted exactly by many neighbours.
    bands = np.arange(count)[:, None]
    window = bands + np.r_[-reach:0, 1 : reach + 1]
    present = (window >= 0) & (window < count)
    window = window.clip(0, count - 1)
    present &= statistics.original[window] != statistics.original[bands]
    among = statistics.correlation.take(window[:, :, None] * count + window[:, None, :])
    among *= present[:, :, None] & present[:, None, :]
    np.einsum("ijj->ij", among)[...] = 1 + _RIDGE
    towards = statistics.correlation[bands, window] * present
    explained = np.einsum("ij,ij->i", towards, np.linalg.solve(among, towards[..., None])[..., 0])
    error: Floats = (1 + _RIDGE - explained).clip(_RIDGE, 1)
    return error


@dataclass(frozen=True, eq=False)
class Signal:
    """Standardised bands, each charged with its noise. All figures are shares of a band's variance."""

    correlation: Floats
    noise: Floats
    """The masked error of each band."""

    @classmethod
    def of(cls, statistics: BandStatistics) -> "Signal":
        return cls(statistics.correlation, masked_error(statistics))

    @cached_property
    def charge(self) -> Floats:
        """More than the masked error, since neighbouring bands share part of their noise."""
        return NOISE_FACTOR * self.noise + NOISE_FLOOR

    @cached_property
    def objective(self) -> TraceObjective:
        """How much of every band, in units of its noise, the chosen bands rebuild when they are noisy themselves."""
        targets = self.correlation / np.sqrt(self.charge)[:, None]
        return TraceObjective(self.correlation + np.diag(self.charge), targets.T @ targets)

    @cached_property
    def total(self) -> float:
        """The objective of all bands together."""
        # With C = T + D: T C⁻¹ T = T - D + D C⁻¹ D.
        precision = np.linalg.inv(self.objective.covariance).diagonal()
        return float(np.sum(1 / self.charge - 1 + self.charge * precision))

    def lost(self, chosen: Indices) -> float:
        """The share of the signal that these bands cannot rebuild."""
        if len(chosen) == len(self.noise):
            return 0.0
        return max(0.0, 1 - self.objective.value(chosen) / self.total)

    def added(self, ordered: Indices) -> Floats:
        """The share of the signal that each band adds to those before it."""
        square = np.ix_(ordered, ordered)
        whiten = np.linalg.inv(np.linalg.cholesky(self.objective.covariance[square]))
        added: Floats = np.einsum("ij,ij->i", whiten @ self.objective.relevance[square], whiten) / self.total
        return added
