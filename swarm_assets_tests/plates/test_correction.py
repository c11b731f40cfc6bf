import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from swarm_assets.plates.correction import (
    Correction,
    correct_plate,
    correct_segmentation,
    in_order,
)
from swarm_assets.plates.features import measure
from swarm_assets.plates.plate import ANGLES_RAD, POLAR_ANGLES
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets_tests.drawn import EDGES_CM, drawn_plate, radii_cm

SCAN, PLATE, TRUTH = drawn_plate()
PX_PER_CM = SCAN.truth.px_per_cm
WRONG = Segmentation(np.zeros_like(TRUTH.colony), np.empty((0, POLAR_ANGLES)), ("unsure",), 0.9)


def disc(radius_cm):
    x, y = PLATE.dish.to_view(PLATE.centre_px)
    rows, columns = np.indices(PLATE.agar.shape)
    return np.hypot(columns - x, rows - y) <= radius_cm * PX_PER_CM / PLATE.dish.px_per_view_pixel


def test_an_empty_correction_changes_nothing():
    assert correct_plate(PLATE, Correction(), pytest.fail) is PLATE
    assert correct_segmentation(PLATE, WRONG, Correction()) is WRONG


def test_a_mask_with_holes_islands_and_specks_comes_back_exactly():
    noise = np.random.default_rng(0).normal(size=PLATE.agar.shape)
    mask = (cv2.GaussianBlur(noise, (0, 0), 2) > 0) & PLATE.agar
    correction = Correction().with_colony(PLATE, mask)
    assert np.array_equal(correct_segmentation(PLATE, WRONG, correction).colony, mask)


def test_boundaries_come_back_with_their_gaps():
    radii_px = TRUTH.boundaries_px.copy()
    radii_px[1, 100:200] = radii_px[2, :50] = radii_px[2, 700:] = radii_px[3, 1:] = np.nan
    correction = Correction().with_boundaries(PLATE, radii_px)
    np.testing.assert_allclose(
        correct_segmentation(PLATE, WRONG, correction).boundaries_px, radii_px
    )


def test_lines_and_area_stay_on_the_scan_when_the_centre_and_dish_move():
    shift_px = 15.0
    correction = replace(
        Correction().with_colony(PLATE, TRUTH.colony).with_boundaries(PLATE, TRUTH.boundaries_px),
        inoculum=replace(PLATE.inoculum, x_px=PLATE.inoculum.x_px + shift_px),
        dish=replace(PLATE.dish, x_px=PLATE.dish.x_px + 7.3, outer_radius_px=300.0),
    )
    moved = correct_plate(PLATE, correction, lambda: SCAN.image)
    result = correct_segmentation(moved, WRONG, correction)

    radius_px = EDGES_CM[1] * PX_PER_CM
    expected_px = np.sqrt(radius_px**2 - (shift_px * np.sin(ANGLES_RAD)) ** 2)
    expected_px -= shift_px * np.cos(ANGLES_RAD)
    np.testing.assert_allclose(result.boundaries_px[1], expected_px, atol=0.2)
    area_cm2 = measure(moved, result).colony_area_px / PX_PER_CM**2
    assert area_cm2 == pytest.approx(math.pi * 3.0**2, rel=0.005)


def test_a_covered_plate_stays_covered_when_its_rim_is_refitted():
    wider = replace(PLATE.dish, agar_radius_px=PLATE.dish.agar_radius_px + 3)
    correction = replace(Correction().with_colony(PLATE, PLATE.agar), dish=wider)
    plate = correct_plate(PLATE, correction, lambda: SCAN.image)
    assert measure(plate, correct_segmentation(plate, WRONG, correction)).coverage == 1


@pytest.mark.parametrize(
    ("radius_cm", "expected_cm"), [(3.3, (0.7, 1.5, 2.3, 3.3)), (2.0, (0.7, 1.5, 2.0))]
)
def test_the_front_follows_a_corrected_outline(radius_cm, expected_cm):
    result = correct_segmentation(PLATE, TRUTH, Correction().with_colony(PLATE, disc(radius_cm)))
    assert radii_cm(result) == pytest.approx(expected_cm, abs=0.01)


def test_accepting_keeps_the_answer_under_a_new_model_without_calling_it_changed():
    accepted = Correction().accepting(PLATE, TRUTH)
    doubtful = replace(PLATE, dish=replace(PLATE.dish, flags=("cut off",)))
    plate = correct_plate(doubtful, accepted, pytest.fail)
    result = correct_segmentation(plate, WRONG, accepted)

    assert radii_cm(result) == pytest.approx(EDGES_CM, abs=0.01)
    assert (plate.dish.flags, result.flags, accepted.changed) == ((), (), ())
    assert accepted.reopened().is_empty


def test_reopening_keeps_what_was_drawn():
    reopened = Correction().with_colony(PLATE, disc(2)).accepting(PLATE, TRUTH).reopened()
    assert (reopened.changed, reopened.boundaries) == (("colony",), None)


def test_a_part_ring_on_the_slow_side_is_ordered_by_its_neighbours():
    inner = 100 + 60 * np.cos(ANGLES_RAD)
    outer = np.where(np.cos(ANGLES_RAD) < -0.8, inner + 20, np.nan)
    np.testing.assert_array_equal(in_order(np.array([outer, inner])), [inner, outer])
