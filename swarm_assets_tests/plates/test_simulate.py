import math

import numpy as np
import pytest

from swarm_assets.plates.simulate import Growth, Look, Schedule, draw_bed, draw_plate
from swarm_assets.plates.simulate.variety import random_plate


def test_truth_matches_the_formula_and_the_picture():
    scan = draw_plate(Growth(edges_cm=(1.0, 2.0), offset_cm=(0.8, -0.5)), Look(noise=0))
    assert scan.truth.colony_area_cm2 == pytest.approx(math.pi * 2.0**2, rel=0.002)
    assert scan.truth.ring_widths_cm == pytest.approx([0.77, 1.0], abs=1e-4)
    blue = scan.image[..., 2]
    assert (blue[scan.truth.colony] < 200).mean() > 0.995


def test_a_bed_lists_its_dishes_in_reading_order_and_skips_empty_places():
    scan = draw_bed([Growth(), None, Growth(), Growth()], Look(dpi=50))
    height, width = scan.image.shape[:2]
    quarters = [(t.dish.x_px > width / 2, t.dish.y_px > height / 2) for t in scan.truths]
    assert quarters == [(False, False), (False, True), (True, True)]


def test_the_front_waits_then_swarms_then_rests():
    schedule = Schedule(lag_h=4, period_h=4, speed_cm_per_h=0.2)
    fronts = [schedule.growth_at(hours).edges_cm[-1:] for hours in (3, 5, 6, 8, 10)]
    assert fronts[0] == ()
    assert np.ravel(fronts[1:]) == pytest.approx([0.63, 1.03, 1.03, 1.83])


@pytest.mark.parametrize("seed", range(4))
def test_random_plates_repeat_with_their_seed(seed):
    first, second = (
        draw_plate(*random_plate(np.random.default_rng(seed)), seed=seed) for _ in range(2)
    )
    assert np.array_equal(first.image, second.image)
