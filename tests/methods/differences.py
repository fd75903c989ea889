"""Gradients by finite differences."""

import numpy as np


def slopes(function, arrays, step=1e-6):
    """Central differences in every entry of every array."""
    found = [np.empty_like(array) for array in arrays]
    for array, slope in zip(arrays, found, strict=True):
        for place, value in np.ndenumerate(array.copy()):
            array[place] = value + step
            above = function()
            array[place] = value - step
            slope[place] = (above - function()) / (2 * step)
            array[place] = value
    return found
