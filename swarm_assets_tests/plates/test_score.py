import numpy as np
import pytest

from swarm_assets.plates.plate import POLAR_ANGLES, Dish, Inoculum, Plate
from swarm_assets.plates.score import boundary_f1, mean_scores, pixel_scores


def test_pixel_scores_count_the_foreground():
    found, truth = np.arange(10) < 2, (np.arange(10) >= 1) & (np.arange(10) < 5)
    expected = {"accuracy": 0.6, "precision": 0.5, "recall": 0.25, "dice": 1 / 3, "iou": 0.2}
    assert pixel_scores(found, truth) == pytest.approx(expected)


def test_an_empty_mask_is_right_only_about_an_empty_plate():
    empty = np.zeros(4, bool)
    assert set(pixel_scores(empty, empty).values()) == {1}
    assert set(pixel_scores(empty, ~empty).values()) == {0}


@pytest.mark.parametrize(
    ("found_px", "expected"), [([104, 196], 1), ([100], 2 / 3), ([106, 200], 0.5), ([], 0)]
)
def test_boundaries_match_within_half_a_millimetre(found_px, expected):
    blank = np.zeros((0, 0), np.uint8)
    plate = Plate(Dish(0, 0, 460, 0, 0, 430), Inoculum(0, 0, 20), blank, blank, 0, 0)
    found, truth = (np.outer(radii, np.ones(POLAR_ANGLES)) for radii in (found_px, [100, 200]))
    assert boundary_f1(plate, found, truth) == pytest.approx(expected)


def test_a_score_is_averaged_over_the_plates_that_have_it():
    assert mean_scores([{"a": 1, "b": 0}, {"a": 0}]) == {"a": 0.5, "b": 0}
