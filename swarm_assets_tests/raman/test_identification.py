from pathlib import Path

import numpy as np
import pytest

from swarm_assets.models.raman.model import load_model
from swarm_assets.raman import identification
from swarm_assets.raman.datasets import dataset_of
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.spectra.quality import FLAT
from swarm_assets.spectra.read import read_spectra
from swarm_assets.spectra.simulate import Variety, draw_culture, write_columns

STORED = Path(__file__).parents[1] / "models" / "raman" / "format_1" / "blend.safetensors"


@pytest.mark.parametrize(("part_files", "workers"), [(100, 0), (3, 2)])
def test_each_of_many_small_files_gets_the_answer_that_it_would_alone(
    folder, tmp_path, monkeypatch, part_files, workers
):
    monkeypatch.setattr(identification, "PART_FILES", part_files)
    model, source = load_model(STORED), tmp_path / "cells"
    paths = [source / f"cell {number}.csv" for number in range(20)]
    for number, path in enumerate(paths):
        axis = model.preprocessing.wavenumbers + (number in (8, 9))
        cells = draw_culture(number % 3, number, 1, axis, Variety(noise=0.01)) * (number != 5)
        write_columns(path, *((axis[:20], cells[:, :20]) if number == 13 else (axis, cells)))

    inventory = take_inventory(folder, dataset_of(folder, source))
    found = identification.identify(inventory, model, "stored:1", workers)
    assert list(found.results.rejected) == [paths.pop(13).name]
    rows = found.results.spectra.to_dicts()
    assert [row["file"] for row in rows] == [path.name for path in paths]
    assert rows[5]["refused"] == FLAT
    for row in rows:
        alone, (refused,) = model.preprocessing.apply(read_spectra(source / row["file"]))
        assert row["refused"] == (refused or None)
        if refused:
            continue
        assert row["confidence"] == pytest.approx(model.probabilities(alone).max(), abs=1e-4)
        np.testing.assert_allclose(found.means[row["sample_code"]], alone.finished[0], atol=1e-3)
