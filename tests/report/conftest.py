import numpy as np
import pytest

from bandsift.report import gather_evidence
from tests.scenes import mixed_scene


@pytest.fixture(scope="package")
def nm():
    """48 wavelengths with a gap from 640 to 900 nm."""
    return np.r_[400 + 10.0 * np.arange(25), 900 + 10.0 * np.arange(23)]


@pytest.fixture(scope="package")
def scene():
    """Band number 11 is dead."""
    values = mixed_scene()
    values[..., 10] = 0.5
    return values


@pytest.fixture(scope="package")
def classes(scene):
    """Three classes by brightness, and an unlabelled top row."""
    labels = 1 + np.digitize(scene[..., 20], np.quantile(scene[..., 20], (0.3, 0.6)))
    labels[0] = 0
    return labels


@pytest.fixture(scope="package")
def evidence(scene, nm, classes):
    return gather_evidence(scene, 4, wavelengths=nm, labels=classes)
