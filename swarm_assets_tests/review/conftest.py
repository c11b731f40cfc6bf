import shutil

import pytest
from PIL import Image

from swarm_assets.plates.simulate import Growth, Look, draw_plate
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.drawn import drawn_plate
from swarm_assets_tests.review.page import Page


@pytest.fixture(scope="session")
def trial(tmp_path_factory, swarm):
    """The experiment `trial`: a.png, b.png and c&lt;.png are swarms, and z.png is doubtful."""
    folder = DataFolder(tmp_path_factory.mktemp("review") / "data").prepare()
    source = folder.scans / "trial"
    source.mkdir()
    scans = {
        "a.png": drawn_plate()[0],
        "b.png": draw_plate(seed=1),
        "c&lt;.png": draw_plate(seed=2),
        "z.png": draw_plate(Growth(edges_cm=(), spot_radius_cm=0), Look(ordinary_colonies=60)),
    }
    for name, scan in scans.items():
        Image.fromarray(scan.image).save(source / name, compress_level=1)
    swarm(folder, "measure", source, "--dpi", 160, "--model", "classical")
    return folder


@pytest.fixture
def lab(trial, tmp_path):
    """A copy of `trial` to change."""
    return DataFolder(shutil.copytree(trial.root, tmp_path / "data"))


@pytest.fixture
def page(lab):
    return Page(lab)
