"""Labelled scenes with one difficulty each, as a second test bed beside real ones."""

import numpy as np

SIDE, FIELD, BANDS, CLASSES, COVERS = 72, 6, 100, 9, 3
AXIS = np.linspace(0, 1, BANDS)
RECIPES = {
    "mixed materials": {"mixing": 0.45},
    "rare classes": {"rarity": 0.65},
    "narrow features": {"feature_widths": (0.008, 0.02)},
    "correlated noise": {"noise_width": 0.007},
    "noise grows with signal": {"shot": 1.0},
    "stripes": {"stripes": 0.02},
}


def scene(name, seed=0):
    """A cube and its labels, counted from 1."""
    return _fields(np.random.default_rng([seed, list(RECIPES).index(name)]), **RECIPES[name])


def _fields(rng, mixing=0.15, rarity=1.0, feature_widths=(0.02, 0.08), noise_width=0.0, shot=0.0, stripes=0.0):
    """Square fields of classes. A few kinds of cover differ plainly, and the classes of one cover faintly."""
    covers = 0.3 + 0.07 * _bumps(rng, COVERS, 6, (0.05, 0.25)).clip(-3, 3)
    classes = covers[np.arange(CLASSES) % COVERS] + 0.008 * _bumps(rng, CLASSES, 4, feature_widths)
    shares = rarity ** np.arange(CLASSES)
    count = (SIDE // FIELD) ** 2
    fields = np.r_[np.arange(CLASSES), rng.choice(CLASSES, count - CLASSES, p=shares / shares.sum())]
    labels = rng.permutation(fields).reshape(SIDE // FIELD, -1).repeat(FIELD, axis=0).repeat(FIELD, axis=1)

    foreign = mixing * rng.random((SIDE, SIDE, 1))
    cube = (1 - foreign) * classes[labels] + foreign * rng.dirichlet(np.ones(CLASSES), (SIDE, SIDE)) @ classes
    cube += 0.003 * rng.standard_normal((SIDE, SIDE, 8)) @ _bumps(rng, 8, 2, (0.05, 0.2))
    cube *= rng.lognormal(0, 0.06, (SIDE, SIDE, 1))

    noise = rng.standard_normal(cube.shape)
    if noise_width:
        blur = np.exp(-0.5 * ((AXIS - AXIS[:, None]) / noise_width) ** 2)
        noise = noise @ (blur / np.linalg.norm(blur, axis=0))
    poor_regions = np.r_[0, 1, rng.uniform(0.3, 0.8, 2)][:, None]  # The sensor's ends, and two absorption bands.
    level = 0.0015 * (1 + 8 * np.exp(-0.5 * ((AXIS - poor_regions) / 0.025) ** 2).sum(axis=0))
    cube += level * (cube.clip(0) / cube.mean()) ** shot * noise
    cube += stripes * rng.standard_normal((SIDE, BANDS)) * (rng.random(BANDS) < 0.15)
    return cube, labels + 1


def _bumps(rng, count, each, widths):
    """Curves that are each a sum of a few bell shapes of either sign."""
    shape = (count, each, 1)
    bells = np.exp(-0.5 * ((AXIS - rng.random(shape)) / rng.uniform(*widths, shape)) ** 2)
    return (rng.standard_normal(shape) * bells).sum(axis=1)
