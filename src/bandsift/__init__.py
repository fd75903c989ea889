"""Choose the few hyperspectral bands worth keeping, without labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bandsift.version import __version__

if TYPE_CHECKING:
    from bandsift.compression import encode, restore
    from bandsift.cube import Cube
    from bandsift.curve import LossCurve, loss_curve
    from bandsift.errors import BandsiftError, BandsiftWarning
    from bandsift.estimator import BandSelector
    from bandsift.evaluation import compare, evaluate, reproduce
    from bandsift.filters import FilterSet, score_filters, select_filters
    from bandsift.io import open_cube as open
    from bandsift.options import Options
    from bandsift.pipeline import apply, select
    from bandsift.report import write_report
    from bandsift.selection import Selection
    from bandsift.trust import stability

# Loaded on first use: scikit-learn alone takes longer to import than a selection takes to make.
_HOMES = {
    "open": "io:open_cube",
    "select": "pipeline:select",
    "apply": "pipeline:apply",
    "loss_curve": "curve:loss_curve",
    "encode": "compression:encode",
    "restore": "compression:restore",
    "evaluate": "evaluation:evaluate",
    "compare": "evaluation:compare",
    "reproduce": "evaluation:reproduce",
    "FilterSet": "filters:FilterSet",
    "select_filters": "filters:select_filters",
    "score_filters": "filters:score_filters",
    "stability": "trust:stability",
    "write_report": "report:write_report",
    "Cube": "cube:Cube",
    "Selection": "selection:Selection",
    "LossCurve": "curve:LossCurve",
    "Options": "options:Options",
    "BandSelector": "estimator:BandSelector",
    "BandsiftError": "errors:BandsiftError",
    "BandsiftWarning": "errors:BandsiftWarning",
}

__all__ = [
    "BandSelector",
    "BandsiftError",
    "BandsiftWarning",
    "Cube",
    "FilterSet",
    "LossCurve",
    "Options",
    "Selection",
    "__version__",
    "apply",
    "compare",
    "encode",
    "evaluate",
    "loss_curve",
    "open",
    "reproduce",
    "restore",
    "score_filters",
    "select",
    "select_filters",
    "stability",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bandsift' has no attribute {name!r}")
    module, attribute = _HOMES[name].split(":")
    return getattr(import_module(f"bandsift.{module}"), attribute)


def __dir__() -> list[str]:
    return list(__all__)
