"""The default model on real pictures, through the command that users run."""

import json
import subprocess
import sys

import pytest
import tifffile

from swarm_assets.store.database import select


def test_copper_agrees_with_its_reference(swarm, folder, shared_data):
    """A guard against regressions: the bundled weights were trained on these plates."""
    plates = shared_data / "plates"
    swarm(folder, "measure", plates / "copper", "--dish-mm", 92)
    scorer = shared_data.parent / "tools" / "score_plates.py"
    command = [sys.executable, scorer, folder.database, plates / "copper_reference"]
    score = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (score["centres_found"], score["covered_plates_right"]) == (1, 1)
    assert score["boundary_f1"] > 0.98
    assert score["colony_dice"] > 0.95
    assert score["area_error_median"] < 0.03


def test_the_glow_of_a_branched_colony_is_not_growth(swarm, folder, shared_data):
    labs = shared_data / "plates" / "other_labs"
    swarm(folder, "measure", labs / "fingered")
    rows = select(folder, "plates", experiment="fingered")
    assert len(rows) == 9
    for row in rows:
        masks = tifffile.imread(labs / "fingered_masks" / row["file"].replace(".tif", " seg.tif"))
        assert row["colony_area_px"] == pytest.approx((masks[row["frame"]] == 255).sum(), rel=0.12)
