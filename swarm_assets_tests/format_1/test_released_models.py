"""Versions that release 0.1.0 registered are MLflow models, once any command has been run."""

import numpy as np
import pytest
from PIL import Image

from swarm_assets.store.database import select
from swarm_assets_tests.store.test_registry import load_with_mlflow


@pytest.fixture(scope="module")
def migrated(unpack, swarm):
    swarm(folder := unpack(), "sql", "select 1")
    return folder


@pytest.mark.parametrize("uri", ["models:/plate_net/1", "models:/plate_net@default"])
def test_a_plate_model_predicts_as_the_product_does(migrated, uri):
    model = load_with_mlflow(migrated.mlflow, uri)
    found = model.predict(np.array(Image.open(migrated.scans / "strains" / "mutant 2-2.jpg")))
    assert list(found) == model.metadata.get_output_schema().input_names()
    # Measured with the bundled weights, from which two steps of fine-tuning hardly move.
    (row,) = select(migrated, "plates", file="mutant 2-2.jpg")
    for column in ("dish_x_px", "dish_outer_radius_px", "colony_area_px", "ring_count"):
        assert found[column] == pytest.approx([row[column]], rel=0.01)
    assert len(model.predict(np.zeros((200, 200, 3), np.uint8))["flags"]) == 0


@pytest.mark.parametrize("uri", ["models:/library-blend/1", "models:/library-blend@default"])
def test_a_raman_model_predicts_as_the_product_does(migrated, uri):
    model = load_with_mlflow(migrated.mlflow, uri)
    path = migrated.spectra / "unknowns" / "sample of B.csv"
    axis, *spectra = np.loadtxt(path, delimiter=",", skiprows=1).T
    found = model.predict({"wavenumbers": axis, "intensities": np.array(spectra)})
    assert set(found) == set(model.metadata.get_output_schema().input_names())
    rows = select(migrated, "spectrum_predictions", file=path.name)
    assert list(found["predicted"]) == [row["predicted"] for row in rows]
    assert found["confidence"] == pytest.approx([row["confidence"] for row in rows], abs=1e-3)
