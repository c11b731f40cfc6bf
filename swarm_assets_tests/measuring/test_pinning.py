"""An experiment keeps its model, with that model's dishes and files."""

import numpy as np
import pytest

from swarm_assets.errors import UserError
from swarm_assets.measuring import segmenters
from swarm_assets.measuring.options import settle_experiment
from swarm_assets.measuring.segmenters import BUILT_IN_DEFAULT, advice_about, find_plate_model
from swarm_assets.measuring.stages import list_plates
from swarm_assets.models.growth_net.predict import load_model
from swarm_assets.plates import flatten
from swarm_assets_tests.scanned import drawn, save_scans


def test_each_model_finds_its_own_dishes_and_the_growth_map_is_cached_exactly(folder):
    source = save_scans(folder.scans / "lab", 1)
    for name, find_plates in (
        ("growth_net", load_model().find_plates),
        ("plate_net", flatten.find_plates),
    ):
        (stored,) = list_plates(folder, settle_experiment(folder, source, model=name))
        (plate,) = find_plates(drawn(0).image)
        assert stored.found == (plate.dish, plate.inoculum)
        assert np.array_equal(stored.plate().growth, plate.growth)


def test_a_new_release_leaves_a_pinned_model_as_it_was(folder, tmp_path, monkeypatch):
    pinned = find_plate_model(folder.mlflow)
    ((_, network),) = pinned.networks
    files = segmenters.BUNDLED[BUILT_IN_DEFAULT]
    kept = {path.read_bytes() for path in network.parent.iterdir()}
    assert kept == {path.read_bytes() for path in files}
    assert advice_about(pinned) == ""
    assert f"--model {BUILT_IN_DEFAULT}" in advice_about(
        find_plate_model(folder.mlflow, "classical")
    )

    newer = tuple(tmp_path / path.name for path in files)
    for path in newer:
        path.write_bytes(b"other weights")
    monkeypatch.setitem(segmenters.BUNDLED, BUILT_IN_DEFAULT, newer)
    assert find_plate_model(folder.mlflow, pinned.name) == pinned
    assert find_plate_model(folder.mlflow).identity != pinned.identity
    assert "newer" in advice_about(pinned)
    network.unlink()
    with pytest.raises(UserError, match="came with another release"):
        find_plate_model(folder.mlflow, pinned.name)
