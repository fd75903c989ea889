import numpy as np
import pytest

from tests.scenes import mixed_scene


@pytest.fixture
def scene():
    """A cube, and labels with gaps in their numbering. The classes differ only at index 20."""
    cube = mixed_scene(rows=24, columns=24, bands=32)
    labels = np.random.default_rng(0).choice([0, 2, 5, 9], (24, 24))
    cube[..., 20] += 0.1 * np.searchsorted([0, 2, 5, 9], labels)
    return cube, labels
