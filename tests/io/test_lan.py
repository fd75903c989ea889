import contextlib
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandsift.errors import BandsiftError
from bandsift.io import open_cube
from tests.io.rasters import gdal, values


def write_lan(path, array, order="<", magic=b"HEAD74"):
    rows, columns, bands = array.shape
    header = bytearray(magic.ljust(128, b"\0"))
    struct.pack_into(f"{order}2h", header, 6, 0 if array.itemsize == 1 else 2, bands)
    struct.pack_into(order + ("2f" if magic == b"HEADER" else "2i"), header, 16, columns, rows)
    struct.pack_into(f"{order}4f", header, 112, 1000, 2000, 30, 20)
    path.write_bytes(header + array.transpose(0, 2, 1).astype(array.dtype.newbyteorder(order)).tobytes())
    return path


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("magic", [b"HEAD74", b"HEADER"])
@pytest.mark.parametrize(("bands", "kind"), [(3, "i2"), (256, "i2"), (256, "u1")])
def test_byte_order_is_found_from_the_size(tmp_path, order, magic, bands, kind):
    array = values((5, 4, bands), kind)
    np.testing.assert_array_equal(open_cube(write_lan(tmp_path / "x.lan", array, order, magic)).read(), array)


def test_agrees_with_gdal(tmp_path):
    cube = open_cube(write_lan(tmp_path / "x.lan", values()))
    assert cube.georeference.transform == (985, 30, 0, 2010, 0, -20)
    with gdal(tmp_path / "x.lan") as dataset:
        np.testing.assert_array_equal(cube.read(), dataset.read().transpose(1, 2, 0))
        assert cube.georeference.transform == dataset.transform.to_gdal()


@given(place=st.integers(0, 24), damage=st.binary(max_size=8), length=st.integers(100, 400))
def test_any_header_gives_a_cube_or_our_error(tmp_path_factory, place, damage, length):
    path = write_lan(tmp_path_factory.mktemp("fuzz") / "x.lan", values())
    whole = path.read_bytes()
    path.write_bytes((whole[:place] + damage + whole[place + len(damage) :])[:length])
    with contextlib.suppress(BandsiftError):
        assert open_cube(path).read().nbytes <= length - 128
