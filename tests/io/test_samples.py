"""Real files from many programs, against values that other readers gave."""

import json

import numpy as np
import pytest
import spectral

from bandsift.io import open_cube, write_cube
from tests.io.rasters import gdal

pytestmark = pytest.mark.filterwarnings("ignore::bandsift.errors.BandsiftWarning")


@pytest.fixture(scope="module", params=range(25))
def sample(request, shared):
    expected = json.loads((shared / "formats/samples.json").read_text())[request.param]
    with open_cube(shared / "formats" / expected["path"]) as cube:
        yield cube, expected


def test_opens_with_the_listed_values(sample):
    cube, expected = sample
    assert (list(cube.shape), cube.dtype, cube.nodata) == (expected["shape"], expected["dtype"], expected["nodata"])
    assert cube.read()[tuple(expected["probe"]["index"])] == expected["probe"]["value"]
    if expected["first_wavelength_nm"] is not None:
        ends = [expected["first_wavelength_nm"], expected["last_wavelength_nm"]]
        np.testing.assert_allclose(cube.wavelengths[[0, -1]], ends, atol=1e-4)
    elif not expected.get("wavelength_unit_unknown"):
        assert cube.wavelengths is None
    if "bad_bands" in expected:
        assert np.count_nonzero(~cube.bands.good) == expected["bad_bands"]
    if "scale_divisor" in expected:
        np.testing.assert_allclose(cube.bands.scale, 1 / expected["scale_divisor"])


def test_a_subset_reads_the_same_in_spectral_python(sample, tmp_path):
    subset = sample[0].take(np.unique([0, len(sample[0].bands) // 2]))
    write_cube(subset, tmp_path / "y.hdr")
    other = spectral.envi.open(tmp_path / "y.hdr")
    np.testing.assert_array_equal(other.spectra if subset.is_table else other.open_memmap(), subset.read())
    assert other.bands.centers == (None if subset.wavelengths is None else subset.wavelengths.tolist())
    assert open_cube(tmp_path / "y.hdr").bands.to_dict() == subset.bands.to_dict()


def test_a_subset_reads_the_same_in_gdal(sample, tmp_path):
    subset = sample[0].take(np.unique([0, len(sample[0].bands) // 2]))
    for name in ["y.tif"] if subset.is_table else ["y.tif", "y.img"]:
        write_cube(subset, tmp_path / name)
        with gdal(tmp_path / name) as other:
            np.testing.assert_array_equal(other.read().transpose(1, 2, 0).reshape(subset.shape), subset.read())
            assert other.nodata == pytest.approx(subset.nodata)
            if subset.wavelengths is not None:
                assert [float(other.tags(band)["wavelength"]) for band in other.indexes] == subset.wavelengths.tolist()
            if subset.georeference and subset.georeference.transform:
                np.testing.assert_allclose(other.transform.to_gdal(), subset.georeference.transform)
        assert open_cube(tmp_path / name).bands.to_dict() == subset.bands.to_dict()
