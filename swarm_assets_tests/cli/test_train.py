"""Every recipe from scans to the registry, at toy size. The tests build on one data folder."""

import json
import shutil
import sys

import numpy as np
import pytest
from PIL import Image
from skimage.io import imread

from swarm_assets.defs.resources import Workers
from swarm_assets.defs.training.finetune import run_recipe
from swarm_assets.defs.training.networks import FineTuneConfig
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.segmenters import find_plate_model
from swarm_assets.measuring.stages import list_plates
from swarm_assets.plates import polar_masks
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.simulate import Growth, Look, draw_plate
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.registry import Registry
from swarm_assets.training.ground_truth import load_pair
from swarm_assets.training.promotion import Promotion
from swarm_assets_tests.store.test_registry import load_with_mlflow

TOY_UNET = "--encoder resnet18 --weights none --size 64 --learning-rate 0.003"
PLATES = 6


@pytest.fixture(scope="module")
def lab(tmp_path_factory, swarm):
    """Six measured plates, and the truth about each."""
    folder = DataFolder(tmp_path_factory.mktemp("lab")).prepare()
    scans, truths = folder.scans / "toy", {}
    scans.mkdir()
    for seed in range(PLATES):
        edges_cm = tuple(np.array([0.9, 1.8, 2.7]) * (0.85 + 0.05 * seed))
        growth = Growth(edges_cm, film_density=0.2, terrace_fade=0, texture=0.03)
        scan = draw_plate(growth, Look(dpi=110), seed=seed)
        Image.fromarray(scan.image).save(scans / f"{seed}.png")
        truths[f"{seed}.png"] = scan.truth
    swarm(folder, "measure", scans, "--model", "classical")
    return folder, truths


@pytest.fixture(scope="module")
def first_cycle(lab, swarm):
    folder, _ = lab
    return swarm(folder, "train", "ring_unet", *TOY_UNET.split(), "--batch-size", 1, "--epochs", 6)


@pytest.fixture(scope="module")
def corrected(lab, first_cycle):
    folder, truths = lab
    for stored in plates(folder):
        plate = stored.plate()
        correction = Correction().accepting(plate, truths[stored.file].segmentation(plate))
        Corrections(folder).save(stored.correction_key, correction, label=stored.file)
    return folder


def plates(folder):
    return list_plates(folder, load_experiment(folder, "toy"))


def logged(folder, label):
    registry = Registry(folder.mlflow)
    version = registry.find(label)
    curve = registry.client.get_metric_history(version.run_id, "training_loss")
    return version, registry.client.get_run(version.run_id).data, [point.value for point in curve]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plate_net", "at least 3 plates of one colony, corrected, and there are 0"),
        ("colony_patch_cnn --cycle 2", "with corrected colony masks, and there are 0"),
        ("plate_net --scse", "plate_net does not take --scse"),
        ("ring_unet --cycle 3", "--cycle: Input should be less than or equal to 2"),
        ("ring_unet --cycle 2 --weights absent.safetensors", "no such file"),
    ],
)
def test_what_cannot_be_trained_is_explained(folder, swarm, lab, arguments, message):
    (folder.scans / "one").mkdir()
    (folder.scans / "one" / "0.png").write_bytes((lab[0].scans / "toy" / "0.png").read_bytes())
    (folder.experiments / "one.toml").write_text('source = "scans/one"\nmodel = "classical"')
    assert message in swarm(folder, "train", *arguments.split(), exit_code=1).output


def test_a_scan_replaced_since_measuring_is_not_silently_left_out(folder, swarm, lab):
    (scans := folder.scans / "one").mkdir()
    shutil.copy(lab[0].scans / "toy" / "0.png", scans)
    swarm(folder, "measure", scans, "--model", "classical")
    shutil.copy(lab[0].scans / "toy" / "1.png", scans / "0.png")
    shutil.rmtree(folder.derived)
    assert "changed since they were measured" in swarm(folder, "suggest", exit_code=1).output


def test_without_the_extra_the_line_to_type_is_given(folder, swarm, monkeypatch):
    monkeypatch.setitem(sys.modules, "timm", None)
    output = swarm(folder, "train", "plate_net", exit_code=1).output
    assert '-m pip install "swarm_assets[train]"' in output


def test_the_ring_unet_learns_from_automatic_labels_and_is_recorded(lab, first_cycle):
    version, run, losses = logged(lab[0], "ring_unet:1")
    assert "3 for training, 1 for validation, 2 for test" in first_cycle.output
    assert losses[-1] < 0.8 * losses[0]
    assert {"seed", "data_fingerprint", "encoder"} <= run.params.keys()
    assert {"validation_loss", "test_dice", "test_iou"} <= run.metrics.keys()
    assert {path.suffix for path in version.folder.iterdir()} == {"", ".onnx", ".safetensors"}
    assert imread(version.folder.parent / "example_1.jpg").shape[1] > 700
    assert "a comparison needs 2 held-out corrected plates" in first_cycle.output
    assert Registry(lab[0].mlflow).default("plates") is None


def test_a_skeleton_edited_in_imagej_becomes_the_label(lab, first_cycle, swarm):
    folder, _ = lab
    listed = swarm(folder, "suggest", "--count", 4, "--imagej").output
    assert "held out for testing" in listed
    path, *others = sorted(folder.corrections.rglob("*_boundaries.png"))
    assert len(others) == 3

    edited = np.zeros(polar_masks.MASK_SHAPE, np.uint8)
    edited[850] = 1
    Image.fromarray(edited).save(path)
    (stored,) = (plate for plate in plates(folder) if plate.correction)
    assert set(np.nonzero(load_pair("boundaries", stored)[1])[0]) == {850}
    assert stored.plate_id not in swarm(folder, "suggest").output


def test_one_of_the_paper_s_networks_loads_with_mlflow(lab, first_cycle):
    stored = plates(lab[0])[1]
    found = load_with_mlflow(lab[0].mlflow, "models:/ring_unet/1").predict(stored.pixels())
    own = find_plate_model(lab[0].mlflow, "ring_unet:1").segmenter()(stored.machine_plate())
    assert own.colony.any() and np.array_equal(found["colony"], [own.colony])


def test_the_second_cycle_starts_afresh_on_the_same_splits(corrected, swarm):
    arguments = [*TOY_UNET.split(), "--batch-size", 1, "--cycle", 2, "--epochs", 1]
    output = swarm(corrected, "train", "ring_unet", *arguments).output
    first, first_run, first_losses = logged(corrected, "ring_unet:1")
    second, second_run, second_losses = logged(corrected, "ring_unet:2")
    assert second_losses[0] == pytest.approx(first_losses[0], abs=0.08)
    assert first_run.params["data_fingerprint"] != second_run.params["data_fingerprint"]
    splits = (json.loads((v.folder.parent / "plates.json").read_bytes()) for v in (first, second))
    assert len({frozenset(each["test"]) for each in splits}) == 1
    assert "ring_unet:2 did not beat" in output


def test_the_patch_cnn_learns_the_colony(corrected, swarm):
    arguments = ["--cycle", 2, "--epochs", 1, "--patch-share", 0.2]
    swarm(corrected, "train", "colony_patch_cnn", *arguments)
    _, run, _ = logged(corrected, "colony_patch_cnn")
    assert min(run.metrics[f"test_{f}_dice"] for f in ("majority", "average", "learned")) > 0.9
    assert run.metrics["test_colony_dice"] > 0.85


def test_a_better_model_becomes_the_default_and_moves_no_experiment(corrected, swarm):
    assert "will use ring_unet:1" in swarm(corrected, "models", "promote", "ring_unet:1").output
    config = FineTuneConfig(epochs=1, steps=2)
    promotion = Promotion(
        **run_recipe(corrected, "plate_net", config, Workers(count=0))["against the default"]
    )
    assert (promotion.promoted, promotion.compared_with) == (True, "ring_unet:1")
    assert promotion.after["boundary_f1"] > promotion.before["boundary_f1"]
    assert find_plate_model(corrected.mlflow).name == promotion.model == "plate_net:1"
    assert load_experiment(corrected, "toy").model == "classical"

    swarm(corrected, "measure", corrected.scans / "toy", "--model", promotion.model)
    assert {row["model"] for row in select(corrected, "plates")} == {"plate_net:1"}
    listed = swarm(corrected, "models").output.splitlines()
    (default,) = (line.split() for line in listed if " yes " in line)
    assert (default[0], default[-1]) == ("plate_net:1", "toy")
    assert "will use ring_unet:1" in swarm(corrected, "models", "rollback").output


@pytest.mark.parametrize(
    ("study", "options", "first_cells"),
    [
        ("learning_curve", "--plates 99", ["3,False", "3,True"]),
        (
            "encoder_study",
            "--patch-share 0.02",
            [
                *(f"colony_patch_cnn,{f} fusion" for f in ("majority", "average", "learned")),
                *(f"ring_unet,resnet18{extra}" for extra in (" + augmentation", "", " + scSE")),
            ],
        ),
    ],
)
def test_a_study_writes_its_table_and_plot(corrected, swarm, study, options, first_cells):
    swarm(corrected, "train", study, *TOY_UNET.split(), "--epochs", 1, *options.split())
    header, *rows = (corrected.reports / f"{study}.csv").read_text().splitlines()
    assert header.endswith("accuracy,precision,recall,dice,iou")
    assert [",".join(row.split(",")[:2]) for row in rows] == first_cells
    assert imread(corrected.reports / f"{study}.png").shape[1] > 500


def test_a_study_cannot_test_on_the_only_experiment(corrected, swarm):
    arguments = ["learning_curve", *TOY_UNET.split(), "--test-on", "toy"]
    output = swarm(corrected, "train", *arguments, exit_code=1).output
    assert f"0 for training, 0 for validation, {PLATES} for test" in output
