"""How far a choice of bands can be trusted."""

from bandsift.trust.assess import alternatives, stability, stability_of
from bandsift.trust.result import SpectralRegion, Stability

__all__ = ["SpectralRegion", "Stability", "alternatives", "stability", "stability_of"]
