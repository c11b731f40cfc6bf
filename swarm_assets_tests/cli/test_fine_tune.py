"""The default fine-tuning, at toy size, on dishes of several colonies and dishes with rings."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import map_coordinates

from swarm_assets.defs.training.finetune import fine_tune
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.stages import list_plates
from swarm_assets.models import plate_net
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.plate import VIEW_SIZE, Inoculum
from swarm_assets.plates.score import dish_boundary_f1
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.plates.simulate.scene import draw_scene
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.registry import Registry
from swarm_assets_tests.plates.drawing import blank_plate, colonies_at
from swarm_assets_tests.scanned import drawn, save_scans
from swarm_assets_tests.store.test_registry import load_with_mlflow


def true_colonies(plate, scene):
    places_px = plate.dish.to_scan(np.indices((VIEW_SIZE, VIEW_SIZE)).T)
    labels = map_coordinates(scene.colony_labels, [places_px[..., 1], places_px[..., 0]], order=0)
    return Segmentation.of_parts(
        Colony(number, Inoculum(each.centre_px.real, each.centre_px.imag, 0), labels == number)
        for number, each in enumerate(scene.colonies, 1)
    )


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, swarm):
    """Four plates with rings and four of three spots, all redrawn, and the outcome of training."""
    folder = DataFolder(tmp_path_factory.mktemp("tuned")).prepare()
    source = save_scans(folder.scans / "mixed", 4)
    spots = {"layout": "close", "vessel": "round", "culture": "spots", "colony_count": 3}
    scenes = [draw_scene(seed, **spots) for seed in range(4)]
    for number, scene in enumerate(scenes):
        Image.fromarray(scene.image).save(source / f"spots {number}.png")
    swarm(folder, "measure", source, "--model", "growth_net")
    for stored in list_plates(folder, load_experiment(folder, "mixed")):
        plate, number = stored.plate(), int(stored.file[6])
        if stored.file.startswith("spots"):
            correction = Correction().with_growth(plate, true_colonies(plate, scenes[number]))
        else:
            truth = drawn(number).truth.segmentation(plate)
            correction = Correction().with_growth(plate, truth)
            correction = correction.with_boundaries(plate, truth.boundaries_px)
        Corrections(folder).save(stored.correction_key, correction, label=stored.file)
    return folder, fine_tune(folder.root, epochs=1, steps=1)


def test_every_kind_of_dish_is_learned_from_and_so_are_redrawn_rings(tuned):
    folder, promotion = tuned
    assert (promotion.model, promotion.held_out_plates) == ("growth_net:1", 2)
    assert 0.3 < promotion.after["colony_dice"] != promotion.before["colony_dice"]
    files = Registry(folder.mlflow).find("growth_net:1").folder
    training = json.loads((files.parent / "plates.json").read_bytes())["training"]
    assert {plate_id.split()[0] for plate_id in training} == {"mixed/plate", "mixed/spots"}
    assert (files / "plate_net.onnx").read_bytes() != plate_net.BUNDLED_ONNX.read_bytes()


def test_it_measures_the_same_through_mlflow(tuned, swarm):
    folder, _ = tuned
    (source := folder.scans / "new").mkdir()
    Image.fromarray(drawn(4).image).save(source / "a.png")
    swarm(folder, "models", "promote", "growth_net:1")
    swarm(folder, "measure", source)
    (row,) = select(folder, "plates", experiment="new", model="growth_net:1")
    found = load_with_mlflow(folder.mlflow, "models:/growth_net@default").predict(drawn(4).image)
    for column in ("dish_x_px", "colony_area_px", "colony_count", "ring_count"):
        assert found[column] == pytest.approx([row[column]], rel=0.002)


def test_a_polar_network_learns_from_single_colonies_and_is_judged_on_all(tuned, swarm):
    folder, _ = tuned
    output = swarm(folder, "train", "plate_net", "--epochs", 1, "--steps", 1).output
    files = Registry(folder.mlflow).find("plate_net:1").folder
    assert "spots" not in (files.parent / "plates.json").read_text()
    assert "on 2 held-out corrected plates" in output


def test_rings_are_scored_about_each_colony_s_own_centre():
    plate = blank_plate()
    bare = colonies_at(plate, [(400, 600, 120), (800, 600, 120)])
    ring_px = np.full((1, bare.boundaries_px.shape[1]), 80.0)
    left, right = (replace(part, boundaries_px=ring_px) for part in bare.parts)
    both, half = Segmentation.of_parts([left, right]), Segmentation.of_parts([left, bare.parts[1]])
    assert [dish_boundary_f1(plate, found, both) for found in (both, half, bare)] == pytest.approx(
        [1, 2 / 3, 0]
    )
