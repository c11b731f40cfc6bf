"""One contract for both built-in segmenters, from picture to numbers."""

import cv2
import numpy as np
import pytest

from swarm_assets.models.plate_net.predict import load_segmenter
from swarm_assets.plates import classical
from swarm_assets.plates.features import measure
from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.segmentation import NOT_A_SWARM
from swarm_assets.plates.simulate import Growth, Look, draw_plate

ON_BLACK = Look(agar_rgb=(60, 60, 55), background=10, colony_rgb=(190, 190, 170))
WAVY = Growth(waviness=0.08, fringe_cm=0.03, lopsidedness=0.25, offset_cm=(0.3, -0.2))


@pytest.fixture(scope="module", params=["classical", "plate_net"])
def segment(request):
    return classical.segment if request.param == "classical" else load_segmenter()


def measured(segment, image):
    (plate,) = find_plates(np.ascontiguousarray(image))
    found = segment(plate)
    return plate, found, measure(plate, found)


@pytest.mark.parametrize(
    ("growth", "look"),
    [
        (Growth(), Look()),
        (WAVY, Look(dpi=400, jpeg_quality=85)),
        (Growth(edges_cm=(0.9, 1.9), offset_cm=(0.8, -0.5)), Look(agar_rgb=(190, 70, 60))),
        (Growth(edges_cm=tuple(np.arange(0.7, 3.6, 0.4))), Look(uneven_light=0.01, dust=20)),
        (WAVY, ON_BLACK),
    ],
    ids=["plain", "wavy", "red agar", "eight rings", "on black"],
)
def test_area_and_widths_are_within_two_percent_of_the_truth(segment, growth, look):
    scan = draw_plate(growth, look, seed=3)
    _, _, features = measured(segment, scan.image)
    px_per_cm = scan.truth.px_per_cm
    area_cm2 = features.colony_area_px / px_per_cm**2
    assert area_cm2 == pytest.approx(scan.truth.colony_area_cm2, rel=0.02)
    widths_cm = [ring.mean_width_px / px_per_cm for ring in features.rings]
    assert widths_cm == pytest.approx(scan.truth.ring_widths_cm, rel=0.02)


def test_an_empty_plate_has_no_area(segment):
    image = draw_plate(Growth(edges_cm=(), spot_radius_cm=0), Look(dust=10)).image
    _, _, features = measured(segment, image)
    assert (features.colony_area_px, features.ring_count) == (0, 0)


def test_a_colony_without_rings_has_none(segment):
    scan = draw_plate(Growth(edges_cm=(2.0,), terrace_density=0, film_density=0.1))
    _, _, features = measured(segment, scan.image)
    assert features.ring_count == 0
    area_cm2 = features.colony_area_px / scan.truth.px_per_cm**2
    assert area_cm2 == pytest.approx(np.pi * 2.0**2, rel=0.02)


def test_a_last_terrace_that_runs_into_the_rim_covers_the_plate(segment):
    growth = Growth(edges_cm=(0.8, 1.8, 3, 4.2), terrace_density=0.15, terrace_fade=0)
    _, found, features = measured(segment, draw_plate(growth).image)
    assert features.coverage > 0.98
    assert len(found.boundaries_px) == 3


def test_ordinary_colonies_are_not_a_swarm(segment):
    image = draw_plate(Growth(edges_cm=(), spot_radius_cm=0), Look(ordinary_colonies=80)).image
    _, found, features = measured(segment, image)
    assert NOT_A_SWARM in found.flags
    assert not found.countable
    assert features.colony_area_px == 0


def _rotated(image):
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 37, 1)
    return cv2.warpAffine(
        image, turn, (width, height), flags=cv2.INTER_CUBIC, borderValue=(255, 255, 255)
    )


CHANGES = {
    "rotated": _rotated,
    "mirrored": lambda image: image[:, ::-1],
    "enlarged": lambda image: cv2.resize(
        image, None, fx=2.4, fy=2.4, interpolation=cv2.INTER_CUBIC
    ),
    "grey": lambda image: np.dstack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)] * 3),
    "red agar": lambda image: (image * [0.85, 0.35, 0.3]).astype(np.uint8),
}


@pytest.mark.parametrize(
    "name",
    [
        "copAflgM_10mM_Cu_20221015_01.jpg",
        "copAflgM_10_mM_CU_20221014_01.jpg",
        "copAGFP_0mM_Cu_20221015_01.jpg",
    ],
)
def test_a_real_plate_measures_the_same_however_it_is_shown(segment, shared_data, name):
    def numbers(image):
        plate, _, features = measured(segment, image)
        radius_px = plate.dish.outer_radius_px
        widths = [ring.mean_width_px / radius_px for ring in features.rings if ring.complete]
        return [features.colony_area_px / radius_px**2, *widths]

    path = shared_data / "plates" / "copper" / f"low_res_{name}"
    original = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    expected = numbers(original)
    for label, change in CHANGES.items():
        assert numbers(change(original)) == pytest.approx(expected, rel=0.03), label
