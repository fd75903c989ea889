from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandsift import BandsiftError
from bandsift.evaluation.splits import Split


def grid(rows, columns):
    row, column = np.divmod(np.arange(rows * columns), columns)
    return SimpleNamespace(row=row, column=column)


@given(sizes=st.lists(st.integers(1, 60), min_size=1, max_size=6), share=st.floats(0.01, 0.99))
def test_a_random_split_takes_its_share_of_each_class_and_leaves_each_on_both_sides(sizes, share):
    sizes = np.array([5, *sizes])
    classes = np.repeat(np.arange(len(sizes)), sizes)
    for train in Split(train_share=share, runs=2).draw(grid(len(classes), 1), classes):
        wanted = np.clip(share * sizes, 1, np.maximum(1, sizes - 1))
        assert np.abs(np.bincount(classes[train]) - wanted).max() <= 0.5


@given(seed=st.integers(0, 1000), size=st.integers(2, 6))
def test_no_block_holds_both_training_and_test_pixels(seed, size):
    pixels = grid(40, 37)
    classes = np.random.default_rng(seed).integers(0, 4, (5, 5))[pixels.row // 8, pixels.column // 8]
    (train,) = Split(kind="blocks", block_size=size, runs=1, seed=seed).draw(pixels, classes)
    blocks = list(zip(pixels.row // size, pixels.column // size, strict=True))
    assert not {blocks[i] for i in np.flatnonzero(train)} & {blocks[i] for i in np.flatnonzero(~train)}
    assert set(classes[train]) == set(classes)
    assert train.mean() == pytest.approx(0.7, abs=0.1)


def test_runs_differ_and_a_seed_repeats_them():
    pixels, classes = grid(10, 10), np.arange(100) % 2
    first, again, other = (Split(runs=2, seed=seed).draw(pixels, classes) for seed in (3, 3, 9))
    np.testing.assert_array_equal(first, again)
    assert (first[0] != first[1]).any()
    assert (first[0] != other[0]).any()


def test_the_usual_block_size_gives_about_a_hundred_blocks():
    assert "spatial blocks of 20 x 20 pixels" in str(Split(kind="blocks").sized_for(grid(100, 400)))


def test_one_block_for_the_whole_scene_is_refused():
    with pytest.raises(BandsiftError, match="smaller block size"):
        Split(kind="blocks", block_size=50).draw(grid(10, 10), np.arange(100) % 2)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"kind": "block"}, "Did you mean 'blocks'"),
        ({"train_share": 70}, "between 0 and 1"),
        ({"train_share": float("nan")}, "between 0 and 1"),
        ({"runs": 0}, "runs=0"),
        ({"runs": 2.5}, "whole number"),
        ({"seed": -1}, "seed=-1"),
        ({"block_size": 8}, "--split blocks"),
        ({"kind": "blocks", "block_size": 1}, "block_size=1"),
    ],
)
def test_an_impossible_split_is_named(keywords, cause):
    with pytest.raises(BandsiftError, match=cause):
        Split(**keywords)
