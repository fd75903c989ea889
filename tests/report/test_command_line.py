import re

import numpy as np
import pytest

import bandsift
from tests.scenes import counts_scene, save_envi


@pytest.fixture
def folder(run, tmp_path):
    save_envi(tmp_path / "scene", counts_scene())
    bandsift.select("scene.hdr", 3, range_nm=(450, 800), screen=False).save("bands.json")
    return tmp_path


def command_on(page):
    return re.search("<pre><code>(.*)</code>", page.read_text(encoding="utf-8"))[1]


@pytest.mark.parametrize(
    "arguments",
    [
        "report scene.hdr --selection bands.json",
        "report bands.json scene.img",
        "select scene.hdr -k 3 --range-nm 450-800 --no-screen --report report.html",
    ],
)
def test_every_way_in_keeps_the_options(arguments, run, folder):
    assert "Wrote report.html" in run(*arguments.split()).stderr
    assert command_on(folder / "report.html").endswith("--range-nm 450-800 --no-screen")
    assert "made from other data" not in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("scene.hdr -o scene.hdr --overwrite", "is an input"),
        ("scene.hdr -o old.html", "exists"),
        ("scene.hdr -o nowhere/page.html", "does not exist"),
        ("scene.hdr -o page.pdf", "End the name in .html"),
        ("bands.json", "Give a scene"),
        ("scene.hdr --selection bands.json -k 4", "k=4 does not fit"),
        ("scene.hdr --selection bands.json --method even", "does not fit"),
        ("scene.hdr --own-labels", "comes with no labels"),
        ("scene.hdr --own-labels --labels labels.npy", "only one"),
        ("scene.hdr --method supervised", "no labels"),
        ("scene.hdr --compare-with ocf", "needs labels"),
    ],
)
def test_refusals_leave_nothing_behind(arguments, cause, run, folder):
    (folder / "old.html").write_text("mine")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cause in run("report", *arguments.split(), fails=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_selection_is_never_replaced(run, folder):
    (folder / "bands.json").rename("bands")
    assert "is an input" in run("report", "scene.hdr", "--selection", "bands", "-o", "bands", "--overwrite", fails=True)


@pytest.mark.parametrize(("flags", "labelled"), [((), False), (("--own-labels", "--compare-with", "random"), True)])
def test_the_bundled_labels_are_used_only_when_asked_for(flags, labelled, run, tmp_path):
    run("report", "indian-pines", "-k", 4, "--window", "10:40,10:40", "--range-nm", "400-800", *flags)
    assert ("Corn-notill" in (tmp_path / "report.html").read_text(encoding="utf-8")) == labelled


@pytest.mark.parametrize(("shape", "k"), [((9, 7, 1), 1), ((1, 30, 3), 3), ((3, 5), 2)])
def test_the_smallest_data_still_gets_a_page(shape, k, run, tmp_path):
    np.save("tiny.npy", np.random.default_rng(0).random(shape))
    assert "Warning" not in run("report", "tiny.npy", "-k", k).stderr
    assert f"-k {k}" in command_on(tmp_path / "report.html")
